"""From a treebank to a memory of prototypes: one table of chunks for each kind of step."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from actr_parse.arrays import Floats, Ints
from actr_parse.memory.consolidation import Consolidation, Uses, consolidate, with_cue_fixed
from actr_parse.memory.matching import ready
from actr_parse.memory.prototypes import PrototypeTable, Vectors, in_bytes
from actr_parse.memory.provenance import Provenance
from actr_parse.memory.store import Memory
from actr_parse.memory.table import Symbols
from actr_parse.parsing.left_corner import lexicon
from actr_parse.parsing.left_corner.derivations import Derivations, derive, label_symbols, step_uses
from actr_parse.parsing.left_corner.prepared import SYSTEM
from actr_parse.parsing.left_corner.prototypes import tags as tagging
from actr_parse.parsing.left_corner.prototypes.prepared import LAYOUT
from actr_parse.parsing.left_corner.prototypes.vocabulary import (
    Vocabulary,
    first_vectors,
    word_classes,
    word_vectors,
)
from actr_parse.transitions.left_corner import state
from actr_parse.transitions.left_corner.binarise import PARTIAL
from actr_parse.transitions.left_corner.grammar import make_grammar, related_labels
from actr_parse.transitions.left_corner.steps import Steps
from actr_parse.trees.node import category

if TYPE_CHECKING:
    from actr_parse.data.corpora.treebanks import Treebank

# Each step's cues that take labels, the first two being its focus, then those that take words.
CUES = {
    "tag": "goal left parent first before_left left_head_tag above top awaited_below last_tag "
    "quoting filler | left_head above_head last_word",
    "word": "tag goal parent left left_head_tag last_tag above | left_head above_head last_word",
    "gap": "tag_class tag filler goal left above phrase top | lemma left_head",
    "chain": "tag bottom goal parent left last_tag gap filler | word left_head",
    "top": "done goal done_head_tag done_last done_before_last done_size tag left before_left "
    "parent above awaited_below filler gap quoting | done_head word left_head",
    "bottom": "parent left first before_left left_head_tag above awaited_below top gap filler "
    "done_size tag quoting | left_head word above_head",
}
LABEL_DIMENSIONS = 16
LEXICON_SIZE = 0.02  # the odds that a word comes from the lexicon at large, whatever the context
_CORPUS = "corpus"
_RARE_USES = 4  # the lexicon's chunks learn from about so many uses of each word
_COMMON_WORDS = 30_000
_NO_LEMMAS = np.zeros((3, 0), np.int32)  # vectors take the place of the exemplars' verb classes


def harvest(treebank: "Treebank", jobs: int | None = 1) -> Memory:
    derivations = derive(treebank.trees, jobs)
    return learn(derivations, treebank.corpora, Provenance.of(treebank), Consolidation())


def learn(
    derivations: Derivations,
    corpora: Sequence[str],
    provenance: Provenance,
    settings: Consolidation,
) -> Memory:
    """`corpora` names each sentence's corpus.

    Corpora differ in how they annotate, so the corpus is a cue while chunks are consolidated. It
    is then fixed at the first, whose conventions the parser thus follows.
    """
    sentences = derivations.sentences
    tokens = Counter(step.word.lower() for steps in sentences for step in steps)
    symbols = label_symbols(derivations)
    labels = len(symbols)
    for name in sorted({*lexicon.OPENINGS, *tagging.spelling_values(tokens)}):
        symbols.add(name)
    corpus_of = np.array([symbols.add(f"({corpus})") for corpus in corpora], np.int32)
    label_vectors = np.random.default_rng(0).normal(0, 0.3, (len(symbols) + 1, LABEL_DIMENSIONS))
    label_vectors[-1] = 0
    kinds = _kinds(symbols.names[:labels], len(label_vectors))
    vocabulary = Vocabulary.of(tokens, symbols)
    vectors = Vectors(label_vectors.astype(np.float32), first_vectors(symbols, sentences))

    numbered = _numbered(sentences, vocabulary)
    taken = np.concatenate(numbered)
    words = taken[:, state.WORD_STEP]
    grammar = make_grammar(symbols.names[:labels], derivations.heads, _NO_LEMMAS)
    cues = {name: text.replace("|", "").split() for name, text in CUES.items()}
    uses = {}
    for name, found in step_uses(numbered, cues, grammar, symbols).items():
        label_cues, word_cues = (part.split() for part in CUES[name].split("|"))
        uses[name] = Uses(
            (*label_cues, _CORPUS, *word_cues),
            len(word_cues),
            np.insert(found.values, len(label_cues), corpus_of[found.sources], axis=1),
            *(found.outcomes, tuple(found.outcome_names), kinds[name], found.always),
            attests=name != "word",
        )
    tags = uses["tag"] = uses["tag"]._replace(always=range(len(uses["tag"].outcome_names)))
    class_words = word_classes(vectors.words, np.bincount(words, minlength=len(vectors.words)))
    predicted, classes = np.unique(class_words[words], return_inverse=True)
    names = tuple(symbols.names[word] for word in predicted)
    uses["word"] = uses["word"]._replace(
        outcomes=classes.astype(np.int32), outcome_names=names, most_chunks=1
    )
    uses["lexicon"] = _lexical_uses(sentences, tokens, tags, vocabulary, len(label_vectors))
    uses["capitals"] = _capital_uses(sentences, taken, symbols, kinds["word"])

    tables = consolidate(uses, vectors, settings)
    for name in CUES:
        tables[name] = with_cue_fixed(tables[name], vectors, _CORPUS, corpus_of[0])
    pairs, counts = np.unique(np.column_stack([words, tags.outcomes]), axis=0, return_counts=True)
    word_tags = tagging.WordTags(*np.vstack([pairs.T, counts]).astype(np.int32))
    class_of = np.where(np.isin(class_words, predicted), predicted.searchsorted(class_words), -1)
    word_bytes, word_units = in_bytes(vectors.words)
    arrays: dict[str, np.ndarray] = {
        "lemma_uses": _NO_LEMMAS,
        "label_vectors": vectors.labels,
        "word_vectors": word_bytes,
        "word_units": word_units,
        "is_word": vocabulary.is_word,
        "word_tags": np.array(word_tags),
        "word_classes": class_of.astype(np.int32),
        "class_masses": _class_masses(tables, vectors, vocabulary, word_tags, class_of),
    }
    meta = {"layout": LAYOUT, "labels": labels, "heads": list(map(list, derivations.heads))}
    meta["lexicon_size"] = LEXICON_SIZE
    return Memory(SYSTEM, symbols, {}, provenance, meta, arrays, tables)


def _numbered(sentences: list[list[Steps]], vocabulary: Vocabulary) -> list[Ints]:
    label, word = vocabulary.symbols.find, cache(vocabulary.symbol)
    finders: tuple[Callable[[str], int], ...] = (label, word, label, label, label, label, word)
    return [
        np.array(
            [[find(name) for find, name in zip(finders, s.names, strict=True)] for s in steps],
            np.int32,
        )
        for steps in sentences
    ]


def _kinds(labels: list[str], size: int) -> dict[str, Ints]:
    """For each step, the values of its first two cues that may share a block: VP and S+VP, say."""

    def kind(label: str) -> str:
        _, inner, _, word_class, _ = related_labels(label)
        if label.endswith("-PASSIVE"):
            return label
        return PARTIAL * label.startswith(PARTIAL) + (word_class if inner == label else inner)

    def numbered(names: list[str]) -> np.ndarray:
        return np.unique([*names, *[""] * (size - len(names))], return_inverse=True)[1]

    kinds = [kind(label) for label in labels]
    own, coarse, none = numbered(labels), numbered(kinds), numbered([])
    plain = numbered([kind if kind.endswith("-PASSIVE") else category(kind) for kind in kinds])
    pairs = {
        "tag": (coarse, plain),
        "word": (own, none),
        "gap": (none, none),
        "chain": (coarse, none),
        "top": (coarse, plain),
        "bottom": (plain, plain),
    }
    return {name: np.array(pair, np.int32) for name, pair in pairs.items()}


def _lexical_uses(
    sentences: list[list[Steps]],
    tokens: Counter[str],
    tags: Uses,
    vocabulary: Vocabulary,
    size: int,
) -> Uses:
    """A word's tag from its spelling. A common word's own uses settle it, so rare ones count."""
    words = [step.word.lower() for steps in sentences for step in steps]
    chances = [_RARE_USES / tokens[word] for word in words]
    rare = np.flatnonzero(np.random.default_rng(0).random(len(words)) < chances)
    queries = {word: tagging.lexical_query(word, vocabulary, size - 1) for word in tokens}
    return tags._replace(
        cues=tagging.CUES,
        word_cues=1,
        values=np.array([queries[words[n]] for n in rare], np.int32),
        outcomes=tags.outcomes[rare],
        attests=False,
        kinds=np.zeros((2, size), np.int32),
    )


def _capital_uses(sentences: list[list[Steps]], taken: Ints, symbols: Symbols, kinds: Ints) -> Uses:
    """A word's capitals from its tag."""
    cases, openings = [], []
    for steps in sentences:
        tokens = tuple(step.word for step in steps)
        cases += [lexicon.CASES.index(lexicon.capitals(token)) for token in tokens]
        openings += [symbols.find(lexicon.opens(tokens, place)) for place in range(len(tokens))]
    values = np.column_stack([taken[:, state.TAG_STEP], openings, taken[:, state.WORD_STEP]])
    return Uses(
        *(lexicon.CAPITAL_CUES, 1, values.astype(np.int32), np.array(cases), lexicon.CASES),
        *(kinds, range(len(lexicon.CASES)), 2),
    )


def _class_masses(
    tables: Mapping[str, PrototypeTable], vectors: Vectors, vocabulary: Vocabulary,
    word_tags: tagging.WordTags, class_of: np.ndarray,
) -> Floats:  # fmt: skip
    """[tag, class]: its share of running English. The last class holds the words that have none."""
    tags = tables["tag"].outcome_names
    uses = np.zeros((len(class_of), len(tags)))
    uses[word_tags.words, word_tags.tags] = word_tags.counts
    joint = uses / uses.sum()
    english = list(islice(word_vectors().rows, min(_COMMON_WORDS, 1000 + 4 * len(word_tags.words))))
    queries = [tagging.lexical_query(word, vocabulary, len(vectors.labels) - 1) for word in english]
    recalled = tagging.recalled_tags(ready(tables["lexicon"], vectors), queries, len(tags))
    for word, shares in zip(english, recalled, strict=True):
        symbol = vocabulary.symbol(word)
        own = tagging.tag_shares(word, shares, uses[symbol], tags)
        joint[symbol] = lexicon.frequency(word, {}) * own
    masses = np.zeros((len(tables["word"].outcome_names) + 1, len(tags)))
    np.add.at(masses, class_of, joint)
    return masses.T.copy()
