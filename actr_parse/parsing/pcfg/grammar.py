"""A binary PCFG whose symbols are split into latent subtypes, and its file."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray
from scipy import sparse

from actr_parse.arrays import Floats, Longs
from actr_parse.errors import InputError
from actr_parse.files import StrPath, atomic_file
from actr_parse.transitions.left_corner.binarise import part_of_speech

FORMAT = "actr-parse pcfg 1"
RARE_COUNT = 5  # words this rare show how unknown words behave
TAG_PRIOR = 0.5  # pseudo-counts with which a word's spelling weighs against its own uses
SUBTYPE_PRIOR = 2.0

_SUFFIXES = re.compile(r"..(ing|ion|ity|ous|ive|est|ed|ly|er|al|ic|le|ss|s|y|e|t|n)$")
_INDICES = ("sizes", "rules", "entries")
_WEIGHTS = ("rule_probabilities", "root", "entry_counts")


def signature(word: str) -> str:
    """The class of spellings that stands in for an unknown word."""
    if any(character.isdigit() for character in word):
        return "number" + "+letters" * any(map(str.isalpha, word)) + "+hyphen" * ("-" in word)
    if not any(map(str.isalpha, word)):
        return "symbol"
    suffix = _SUFFIXES.search(word.lower())
    case = "upper" if word.isupper() else "capital" if word[0].isupper() else "lower"
    return case + "+hyphen" * ("-" in word) + (f"+{suffix[1]}" if suffix else "")


@dataclass(frozen=True)
class Pcfg:
    """Symbols are the phrases, then the preterminals; symbol s has `sizes[s]` subtypes.

    `rules` holds (parent, left, right), sorted by left child, and `rule_probabilities` the
    subtypes' P(left, right | parent), padded with zeros. `entries` holds each (word, preterminal)
    that was seen, and `entry_counts` its expected uses under each subtype.
    """

    phrases: tuple[str, ...]
    preterminals: tuple[str, ...]
    words: tuple[str, ...]
    sizes: Longs
    rules: Longs
    rule_probabilities: Floats
    root: Floats
    entries: Longs
    entry_counts: Floats

    @property
    def labels(self) -> tuple[str, ...]:
        return self.phrases + self.preterminals

    @cached_property
    def offsets(self) -> Longs:
        """Where each symbol's subtypes start, when all are laid end to end."""
        return np.concatenate([[0], np.cumsum(self.sizes)])

    @cached_property
    def lexicon(self) -> "SubtypeLexicon":
        return SubtypeLexicon(self)

    def flatten(self, by_symbol: Floats) -> Floats:
        return by_symbol[np.arange(by_symbol.shape[1]) < self.sizes[:, None]]

    def left_descendants(self) -> Floats:
        """How often each subtype (column) is expected down the left edge below a subtype (row)."""
        total = self.offsets[-1]
        step = np.zeros((total, total))
        for (parent, left, _), block in zip(self.rules, self.rule_probabilities, strict=True):
            rows, columns = (slice(*self.offsets[s : s + 2]) for s in (parent, left))
            step[rows, columns] += block.sum(axis=2)[: self.sizes[parent], : self.sizes[left]]
        n = self.offsets[len(self.phrases)]  # nothing lies below a preterminal
        step[:n] = np.linalg.solve(np.eye(n) - step[:n, :n], step[:n])
        return step


class SubtypeLexicon:
    """P(word | subtype), from a smoothed P(subtype | word) by Bayes' rule.

    Each signature is one more word, as common as the words seen once that have it. So every
    subtype's probabilities sum to 1 over the known words and the signatures.
    """

    def __init__(self, grammar: Pcfg) -> None:
        self._rows = {word: row for row, word in enumerate(grammar.words)}
        spellings = [signature(word) for word in grammar.words]
        self._signatures = {name: n for n, name in enumerate(dict.fromkeys(["other", *spellings]))}
        known, classes = len(self._rows), len(self._signatures)
        self._class = np.array([*map(self._signatures.get, spellings), *range(classes)])
        self._first = int(grammar.offsets[len(grammar.phrases)])
        entry, subtype = np.nonzero(grammar.entry_counts)
        word, symbol = grammar.entries[entry].T
        self._counts = sparse.csr_array(
            (
                grammar.entry_counts[entry, subtype],
                (word, grammar.offsets[symbol] + subtype - self._first),
            ),
            shape=(known + classes, grammar.offsets[-1] - self._first),
        )
        tags = np.unique([part_of_speech(p) for p in grammar.preterminals], return_inverse=True)[1]
        self._tag = np.repeat(tags, grammar.sizes[len(grammar.phrases) :])
        self._by_tag = np.eye(tags.max() + 1)[self._tag]

        self._uses = np.round(self._counts.sum(axis=1))
        rare = np.flatnonzero(self._uses <= RARE_COUNT)
        members = sparse.csr_array(
            (np.ones(len(rare)), (self._class[rare], rare)), shape=(classes, known + classes)
        )
        by_class = (members @ self._counts).toarray()
        overall = self._counts.sum(axis=0) + 1e-9
        unknown = (by_class.sum(axis=0) + 0.01 * overall) @ self._by_tag
        self._class_tags = _blend(by_class @ self._by_tag, unknown / unknown.sum(), 1.0)
        self._class_subtypes = self._within_tag(by_class, overall / self._tag_totals(overall), 3.0)
        self._uses[known:] = 1 + np.bincount(self._class[self._uses == 1], minlength=classes)
        blocks = np.array_split(np.arange(known + classes), 1 + known // 2000)
        self._totals = sum(self._uses[rows] @ self._subtype_shares(rows) for rows in blocks)

    def _tag_totals(self, counts: Floats) -> Floats:
        return (counts @ self._by_tag)[..., self._tag]

    def _within_tag(self, counts: Floats, prior: Floats, weight: float) -> Floats:
        return (counts + weight * prior) / (self._tag_totals(counts) + weight)

    def _subtype_shares(self, rows: Longs) -> Floats:
        """P(tag | word) × P(subtype | tag, word), each backed off to the word's signature."""
        counts, classes = self._counts[rows].toarray(), self._class[rows]
        tags = _blend(counts @ self._by_tag, self._class_tags[classes], TAG_PRIOR)
        subtypes = self._within_tag(counts, self._class_subtypes[classes], SUBTYPE_PRIOR)
        return tags[:, self._tag] * subtypes

    def row(self, word: str, first: bool) -> int:
        """A sentence's first word may be known without its capital."""
        for spelling in (word, word.lower() if first else word):
            if spelling in self._rows:
                return self._rows[spelling]
        return len(self._rows) + self._signatures.get(signature(word), 0)

    def emissions(self, rows: Longs) -> Floats:
        """A row for each word and a column for each subtype; those of phrases are 0."""
        joint = self._subtype_shares(rows) * self._uses[rows, None]
        return np.pad(joint / self._totals, ((0, 0), (self._first, 0)))


def _blend(counts: Floats, prior: Floats, weight: float) -> Floats:
    return (counts + weight * prior) / (counts.sum(axis=-1, keepdims=True) + weight)


def save_grammar(grammar: Pcfg, path: StrPath, hashes: Iterable[str] = ()) -> None:
    """Only the cells of subtypes that exist are kept, as half-precision logarithms.

    `hashes` are those of the files that it was trained on.
    """
    tensors = {name: getattr(grammar, name).astype(np.int32) for name in _INDICES}
    cells = _cells(grammar.sizes, grammar.rules, grammar.entries)
    for name in _WEIGHTS:
        tensors[name] = np.log(getattr(grammar, name)[cells[name]] + 1e-30).astype(np.float16)
    names = [grammar.phrases, grammar.preterminals, grammar.words]
    with atomic_file(path) as scratch:
        metadata = {"format": FORMAT, "names": json.dumps(names), "hashes": " ".join(hashes)}
        scratch.write_bytes(safetensors.numpy.save(tensors, metadata))


def load_grammar(path: StrPath) -> Pcfg:
    try:
        with safetensors.safe_open(path, "numpy") as stored:
            metadata = stored.metadata() or {}
            if metadata.get("format") != FORMAT:
                raise ValueError(f"its format is '{metadata.get('format')}', not '{FORMAT}'")
            arrays = {name: stored.get_tensor(name).astype(np.int64) for name in _INDICES}
            for name, cells in _cells(**arrays).items():
                arrays[name] = np.zeros(cells.shape)
                arrays[name][cells] = np.exp(stored.get_tensor(name).astype(float))
        phrases, preterminals, words = map(tuple, json.loads(metadata["names"]))
    except (OSError, ValueError, KeyError, IndexError, safetensors.SafetensorError) as error:
        raise InputError(f"{path}: not a grammar that this version can read: {error}.") from None
    arrays["rule_probabilities"] = per_parent(arrays["rule_probabilities"], arrays["rules"])
    arrays["root"] /= arrays["root"].sum()
    return Pcfg(phrases, preterminals, words, **arrays)


def training_hashes(path: StrPath) -> set[str]:
    load_grammar(path)  # refuses a damaged file
    with safetensors.safe_open(path, "numpy") as stored:
        return set(stored.metadata()["hashes"].split())


def per_parent(weights: Floats, rules: Longs) -> Floats:
    """Scaled so that the rules of each parent subtype sum to 1."""
    totals = np.zeros((rules.max() + 1, weights.shape[1]))
    np.add.at(totals, rules[:, 0], weights.sum(axis=(2, 3)))
    return weights / np.maximum(totals, 1e-300)[rules[:, 0], :, None, None]


def _cells(sizes: Longs, rules: Longs, entries: Longs) -> dict[str, NDArray[np.bool_]]:
    exists = np.arange(sizes.max()) < sizes[:, None]
    parent, left, right = exists[rules.T]
    return {
        "rule_probabilities": parent[:, :, None, None]
        & left[:, None, :, None]
        & right[:, None, None],
        "root": exists,
        "entry_counts": exists[entries[:, 1]],
    }
