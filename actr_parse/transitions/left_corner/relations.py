"""Grammatical relations in a parse so far: each word's role, and each finite verb's subject.

They follow from the phrases that a word is in, finished or not, so they need no later word.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from actr_parse.language.doubts import FINITE_TAGS
from actr_parse.language.heads import head_index
from actr_parse.transitions.left_corner.binarise import CHAIN, PARTIAL
from actr_parse.transitions.left_corner.decisions import END, NULL
from actr_parse.transitions.left_corner.steps import ADVERBIAL, SILENT_FILLER, STOP, Steps
from actr_parse.trees.node import category

SUBJECT, OBJECT, OTHER = "subject", "object", "other"
_CLAUSES = {"S", "SQ", "SINV"}
_MAY_OPEN_A_CLAUSE = {*_CLAUSES, "SBAR", END, STOP}
_GOVERNORS = {"VP", "PP", "WHPP"}
_IN_NOUN_PHRASES = {"NP", "NX", "NAC", "ADJP", "QP"}


class Constituent(NamedTuple):
    label: str
    head: int  # its head word's place
    head_tag: str
    coordinated: bool = False


class _Open(NamedTuple):
    """A phrase that is not finished, and its left child if the present word is in the right one."""

    label: str
    left: Constituent | None


class _Fragment(NamedTuple):
    spine: tuple[_Open, ...]  # from its top down
    bottom: str


class Relations(NamedTuple):
    """Of the last word read. A finite verb in a relative clause has the antecedent as `subject`."""

    store: tuple[_Fragment, ...] = ()
    place: int = -1
    role: str = OTHER
    subject: Constituent | None = None


@lru_cache(maxsize=4096)
def _kind(label: str) -> str:
    return category(label.lstrip(PARTIAL).partition(CHAIN)[0])


@lru_cache(maxsize=2**14)
def _is_headed_on_the_left(label: str, left: str, right: str) -> bool:
    if PARTIAL in (left[:1], right[:1]):  # phrases grow outwards from their head
        return left[:1] == PARTIAL
    return head_index(_kind(label.rpartition(CHAIN)[2]), [_kind(left), _kind(right)]) == 0


def _closed(spine: tuple[_Open, ...], last: Constituent) -> Constituent:
    for label, left in reversed(spine):
        assert left is not None
        head = left if _is_headed_on_the_left(label, left.label, last.label) else last
        parts = (left, last)
        coordinated = any(
            p.label == "CC" or (p.coordinated and p.label[0] == PARTIAL) for p in parts
        )
        last = Constituent(label, head.head, head.head_tag, coordinated)
    return last


def after(before: Relations, steps: Steps) -> Relations:
    """The relations once one more word has taken its steps."""
    store, place = before.store, before.place + 1
    done = Constituent(steps.chain or steps.tag, place, steps.tag)
    around = [_Open(steps.chain, None)] if steps.chain else []
    if store and store[-1].bottom == NULL:
        around += reversed(store[-1].spine)
        store, done = store[:-1], _closed(store[-1].spine, done)
    if steps.top != NULL:
        around.append(_Open(steps.top, None))
    for fragment in reversed(store):
        around += (_Open(fragment.bottom, None), *reversed(fragment.spine))
    phrases = [*_one_by_one(around), _Open(END, None)]
    if steps.top != NULL:
        store = (*store, _Fragment((_Open(steps.top, done),), steps.bottom))
    elif store:
        spine = (*store[-1].spine, _Open(store[-1].bottom, done))
        store = (*store[:-1], _Fragment(spine, steps.bottom))
    subject = _subject(phrases) if steps.tag in FINITE_TAGS else None
    return Relations(store, place, _role(phrases), subject)


def relations(derivation: Iterable[Steps]) -> list[Relations]:
    found = [Relations()]
    for steps in derivation:
        found.append(after(found[-1], steps))
    return found[1:]


def _one_by_one(phrases: list[_Open]) -> Iterator[_Open]:
    """S+VP as VP and then S."""
    for phrase in phrases:
        if CHAIN in phrase.label:
            *outer, inner = phrase.label.split(CHAIN)
            yield _Open(inner, phrase.left)
            yield from (_Open(label, None) for label in reversed(outer))
        elif phrase.label != NULL:
            yield phrase


def _is_adjunct(label: str) -> bool:
    return "-TMP" in label or ADVERBIAL in label


def _role(phrases: list[_Open]) -> str:
    """That of the largest noun phrase that holds the word with no other kind of phrase between."""
    noun_phrase = None
    for phrase in phrases:
        kind = _kind(phrase.label)
        if kind not in _IN_NOUN_PHRASES:
            if noun_phrase is None or _is_adjunct(noun_phrase):
                return OTHER
            return (
                SUBJECT if kind in _MAY_OPEN_A_CLAUSE else OBJECT if kind in _GOVERNORS else OTHER
            )
        if "-POS" in phrase.label:
            return OTHER
        noun_phrase = phrase.label if kind == "NP" else noun_phrase
    return OTHER


def _subject(phrases: list[_Open]) -> Constituent | None:
    """The nearest noun phrase or clause to the left of the verb's phrase, within its clause."""
    outside = iter(phrases)
    for label, left in outside:
        if _kind(label) in _CLAUSES:
            if left and _kind(left.label) in ("NP", "S", "SBAR") and not _is_adjunct(left.label):
                return left
            if label[0] != PARTIAL:
                break
        elif _kind(label) != "VP":
            return None
    filler = None
    for label, left in outside:  # the subject is a gap
        if _kind(label) in ("SBAR", "SBARQ"):
            if left and left.label.startswith("WH"):
                filler = left
            elif SILENT_FILLER not in label and filler is None and label[0] != PARTIAL:
                return None
        elif _kind(label) == "NP" and left:
            return left
        elif _kind(label) != "NP":
            break
    return filler
