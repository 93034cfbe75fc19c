"""Make the bundled memory `english`, in about ten minutes on one core.

    python experiments/english_memory.py treebank_chunks/english.memory

It is `actr-parse harvest open` with more passes, and without the trees in which a finite verb lacks
a subject or a clause. Those are diary style, slips of the tongue and errors of annotation, and they
would offer a way out of every garden path.
"""

import sys
from itertools import compress

from actr_parse.data.corpora.treebanks import load_treebank, without_cycle_collection
from actr_parse.language.doubts import faults
from actr_parse.language.penn.normalise import bare
from actr_parse.memory.consolidation import Consolidation
from actr_parse.memory.provenance import Provenance
from actr_parse.memory.store import save_memory
from actr_parse.parsing.left_corner.derivations import derive
from actr_parse.parsing.left_corner.prototypes.harvest import learn


@without_cycle_collection()
def main(out):
    treebank = load_treebank("open")
    sound = [not faults(bare(tree)) for tree in treebank.trees]
    trees, corpora = (list(compress(part, sound)) for part in (treebank.trees, treebank.corpora))
    left_out = {"a finite verb lacks a subject or a clause": sound.count(False)}
    provenance = Provenance.of(treebank, trees, left_out)
    memory = learn(derive(trees, 1), corpora, provenance, Consolidation(epochs=10))
    save_memory(memory, out)
    print(memory.summary)


if __name__ == "__main__":
    main(*sys.argv[1:])
