"""The left-corner system's decisions, numbered for the network."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from actr_parse.language.heads import head_index
from actr_parse.language.penn.normalise import bare
from actr_parse.transitions.left_corner.binarise import (
    Pivot,
    part_of_speech,
    to_the_left,
    to_the_right,
)
from actr_parse.transitions.left_corner.decisions import END, NULL, Decision, build_tree, oracle
from actr_parse.trees.node import Node

MAX_TOPS = 256
MAX_BOTTOMS = 96
NULL_ID, END_ID = 0, 1
CLOSING_TAGS = (".", ",", ":", "''", "-RRB-")

Step = tuple[int, int, int]
"""The tag, top and bottom decided at one word."""


def head_then_stop(label: str, child_labels: Sequence[str]) -> int:
    """Outwards from the head, but a phrase that ends in punctuation takes that last.

    Otherwise a fragment would wait for the full stop, and deepen the store all sentence long.
    """
    return 0 if child_labels[-1] in CLOSING_TAGS else head_index(label, child_labels)


PIVOTS: dict[str, Pivot] = {
    "head-then-stop": head_then_stop,
    "head": head_index,
    "left": to_the_left,
    "right": to_the_right,
}


def derive(tree: Node, binarisation: str) -> list[Decision]:
    return oracle(bare(tree), PIVOTS[binarisation])


def _top(decision: Decision) -> tuple[str, str]:
    return decision.tag.removesuffix(part_of_speech(decision.tag)), decision.top


@dataclass(frozen=True)
class Inventory:
    """The choices open to a parser.

    The part of speech is a soft decision, so the phrases that hold only this word (`NP+` above a
    pronoun) are decided with the top: each of `tops` is such a chain and a top category.
    """

    tags: Sequence[str]
    tops: Sequence[tuple[str, str]]
    bottoms: Sequence[str]

    @cached_property
    def _numbers(self) -> list[dict[object, int]]:
        return [
            {choice: number for number, choice in enumerate(choices)}
            for choices in (self.tags, self.tops, self.bottoms)
        ]

    def encode(self, derivation: Iterable[Decision]) -> list[Step] | None:
        """None if the derivation needs a decision that is not on offer."""
        tags, tops, bottoms = self._numbers
        try:
            return [
                (tags[part_of_speech(step.tag)], tops[_top(step)], bottoms[step.bottom])
                for step in derivation
            ]
        except KeyError:
            return None

    def decode(self, tokens: Sequence[str], steps: Iterable[Sequence[int]]) -> list[Decision]:
        return [
            Decision(token, self.tops[a][0] + self.tags[p], self.tops[a][1], self.bottoms[b])
            for token, (p, a, b) in zip(tokens, steps, strict=True)
        ]

    def tree(self, tokens: Sequence[str], steps: Iterable[Sequence[int]]) -> Node:
        return build_tree(self.decode(tokens, steps))


def build_inventory(derivations: Iterable[Sequence[Decision]]) -> Inventory:
    """The commonest decisions, with those that every sentence needs first."""
    steps = [step for derivation in derivations for step in derivation]
    tops = [top for top, _ in Counter(map(_top, steps)).most_common(MAX_TOPS)]
    bottoms = [b for b, _ in Counter(step.bottom for step in steps).most_common(MAX_BOTTOMS)]
    return Inventory(
        tags=sorted({part_of_speech(step.tag) for step in steps}),
        tops=list(dict.fromkeys([("", NULL), *tops])),
        bottoms=list(dict.fromkeys([NULL, END, *bottoms])),
    )
