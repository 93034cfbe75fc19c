"""Train the grammar that `--parser pcfg` ships with.

python experiments/train_pcfg.py
"""

from actr_parse.analysis.rivals.pcfg import SHIPPED
from actr_parse.analysis.rivals.pcfg_grammar import save_grammar
from actr_parse.analysis.rivals.pcfg_training import train_grammar
from actr_parse.data.treebanks import load_treebank

if __name__ == "__main__":
    treebank = load_treebank("ptb-sample:train")
    save_grammar(train_grammar(treebank.trees), SHIPPED, treebank.hashes.values())
