"""Make the bundled memory `english`, in about three minutes on one core.

    python experiments/english_memory.py treebank_chunks/english.memory

It is `actr-parse harvest open` without two kinds of tree. Four of MASC's stories are kept for
development. And where a finite verb lacks a subject or a main clause, the sentence is diary style,
a slip of the tongue or an error of annotation, and would offer a way out of every garden path.
"""

import sys
from collections import Counter

from actr_parse.data.corpora.catalogue import corpus_path
from actr_parse.data.corpora.treebanks import load_treebank, without_cycle_collection
from actr_parse.language.doubts import FINITE_TAGS, omissions
from actr_parse.language.penn.normalise import bare
from actr_parse.memory.consolidation import Consolidation
from actr_parse.memory.provenance import Provenance
from actr_parse.memory.store import save_memory
from actr_parse.parsing.left_corner.derivations import derive
from actr_parse.parsing.left_corner.prototypes.harvest import learn
from actr_parse.trees.node import tagged_words

STORIES = ("easy_money", "cable_spool_fort", "The_Black_Willow", "captured_moments")


def development_stories():
    files = sorted(corpus_path("masc").rglob("*.mrg"))
    return load_treebank([path for path in files if any(name in path.name for name in STORIES)])


def why_left_out(tree, development):
    words = tuple(tagged_words(tree))
    if words in development:
        return "kept for development"
    if any(tag in FINITE_TAGS for _, tag in words) and omissions(bare(tree)):
        return "a finite verb lacks a subject or a main clause"
    return None


@without_cycle_collection()
def main(out):
    treebank = load_treebank("open")
    development = {tuple(tagged_words(tree)) for tree in development_stories().trees}
    reasons = [why_left_out(tree, development) for tree in treebank.trees]
    trees, corpora = (
        [entry for entry, reason in zip(part, reasons, strict=True) if not reason]
        for part in (treebank.trees, treebank.corpora)
    )
    provenance = Provenance.of(treebank, trees, Counter(filter(None, reasons)))
    memory = learn(derive(trees, 1), corpora, provenance, Consolidation())
    save_memory(memory, out)
    print(memory.summary)


if __name__ == "__main__":
    main(*sys.argv[1:])
