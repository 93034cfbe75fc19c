"""What the left-corner steps need to know about labels and lemmas, as arrays by symbol."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from actr_parse.arrays import Ints
from actr_parse.transitions.left_corner import decisions as left_corner
from actr_parse.transitions.left_corner.binarise import CHAIN, PARTIAL
from actr_parse.transitions.left_corner.steps import ADVERBIAL, CLAUSES, SILENT_FILLER
from actr_parse.trees.node import category

# Every memory's first symbols. Small numbers name themselves, so a count can be a cue.
RESERVED = (
    *("", *map(str, range(1, 10)), left_corner.NULL, left_corner.END, "``", "''", "WHNP"),
    *("verb", "rare verb", "verb with clause"),
)
NULL, END, OPEN_QUOTE, CLOSE_QUOTE, SILENT_WH, VERB, _RARE_VERB, _CLAUSE_VERB = range(
    10, len(RESERVED)
)
_USES = (0, 8, 40, 200)
_RARE = 3  # uses under which a verb's complements are unknown
_CLAUSE_SHARE = 0.08
_COMMON = 0.0025  # the share of all words from which a verb is a class of its own
_CLASSES = {
    **dict.fromkeys(["VB", "VBD", "VBG", "VBN", "VBP", "VBZ"], "verb"),
    **dict.fromkeys(["NN", "NNS", "NNP", "NNPS"], "noun"),
    **dict.fromkeys(["JJ", "JJR", "JJS"], "adjective"),
    **dict.fromkeys(["RB", "RBR", "RBS"], "adverb"),
}


class Grammar(NamedTuple):
    """Facts about labels, by symbol. The last entry, −1, serves labels that memory lacks."""

    outer: Ints  # what the label is to its parent: S for S+VP
    inner: Ints  # what it is to its children: VP for S+VP and for @VP
    plain: Ints  # the outer category without marks
    word_class: Ints
    word_goal: Ints  # the goal when a single word is awaited in this phrase
    phrases: Ints  # how many phrases of the original tree it stands for
    clausal: NDArray[np.bool_]
    adverbial: NDArray[np.bool_]
    verbal: NDArray[np.bool_]
    connective: NDArray[np.bool_]  # punctuation or a conjunction
    fronted: NDArray[np.bool_]  # a wh-phrase
    takes_filler: NDArray[np.bool_]  # a clause that a wh-phrase can open
    silent_filler: NDArray[np.bool_]
    heads: NDArray[np.bool_]  # [phrase, child]: such a child is the head, if none was before
    use: Ints  # [lemma]: how often it was met, from 1 (seldom or never) to 4
    verb_class: Ints  # [lemma]


def related_labels(label: str) -> tuple[str, str, str, str, str]:
    """The names of `Grammar`'s first five facts."""
    outer, inner = label.partition(CHAIN)[0], label.rpartition(CHAIN)[2].lstrip(PARTIAL)
    plain = category(outer.lstrip(PARTIAL))
    return outer, inner, plain, _CLASSES.get(category(outer), outer), f"word in {inner}"


def count_lemmas(labels: Sequence[str], tags: Ints, bottoms: Ints, lemmas: Ints) -> np.ndarray:
    """[3, lemma]: its uses in all, as a verb, and as a verb that a finite clause follows."""
    verbs = [n for n, label in enumerate(labels) if label.startswith("VB")]
    clauses = [n for n, label in enumerate(labels) if related_labels(label)[0] == "SBAR"]
    verb = np.isin(tags, verbs)
    kinds = (np.ones(len(tags)), verb, verb & np.isin(bottoms, clauses))
    return np.array([np.bincount(lemmas, kind) for kind in kinds], np.int32)


def make_grammar(
    labels: Sequence[str], heads: Iterable[Sequence[str]], lemma_uses: np.ndarray
) -> Grammar:
    """`labels` are a memory's first symbols; `heads` are pairs of a phrase and a head child."""
    number = {label: place for place, label in enumerate(labels)}
    related = [[number.get(name, -1) for name in related_labels(label)] for label in labels]
    names = [*labels, "?"]
    head_pairs = np.zeros((len(names), len(names)), bool)
    for phrase, child in heads:
        head_pairs[number[phrase], number[child]] = True
    phrases = [0 if name[:1] in PARTIAL else name.count(CHAIN) + 1 for name in names]
    outer, inner, plain, word_class, word_goal = np.array([*related, [-1] * 5], np.int32).T.copy()
    uses, as_verb, with_clause = np.pad(lemma_uses, ((0, 0), (0, 1)))
    # The commonest verbs (be, have, say) are no guide to the others.
    verb_class = np.select(
        [
            as_verb >= max(_COMMON * uses.sum(), 50),
            as_verb < _RARE,
            with_clause >= _CLAUSE_SHARE * as_verb,
        ],
        [np.arange(len(uses)), _RARE_VERB, _CLAUSE_VERB],
        VERB,
    )
    return Grammar(
        *(outer, inner, plain, word_class, word_goal, np.array(phrases, np.int32)),
        clausal=np.array(
            [category(name.lstrip(PARTIAL).split(CHAIN)[0]) in CLAUSES for name in names]
        ),
        adverbial=np.array([ADVERBIAL in name for name in names]),
        verbal=np.array([name.startswith(("VB", "MD")) for name in names]),
        connective=np.array([name == "CC" or not name[:1].isalpha() for name in names]),
        fronted=np.array([name.startswith("WH") for name in names]),
        takes_filler=np.array([name.startswith("SBAR") for name in names]),
        silent_filler=np.array([SILENT_FILLER in name for name in names]),
        heads=head_pairs,
        use=np.digitize(uses, _USES).astype(np.int32),
        verb_class=verb_class.astype(np.int32),
    )
