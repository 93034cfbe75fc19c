"""Train the grammar that `--parser pcfg` ships with.

python experiments/train_pcfg.py
"""

from actr_parse.data.corpora.treebanks import load_treebank
from actr_parse.parsing.pcfg.grammar import save_grammar
from actr_parse.parsing.pcfg.parser import SHIPPED
from actr_parse.parsing.pcfg.training import train_grammar

if __name__ == "__main__":
    treebank = load_treebank("ptb-sample:train")
    save_grammar(train_grammar(treebank.trees), SHIPPED, treebank.hashes.values())
