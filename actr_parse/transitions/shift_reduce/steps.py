"""Trees as shift-reduce steps, and back (Dotlačil & de Haan 2021, section 3.1).

A phrase of more than two children is built from parts labelled `@X`. An empty element is a gap
that the parser postulates. Indices are no part of a step's name: `-i` marks a filler and its gap.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from actr_parse.language.heads import head_index
from actr_parse.trees.node import EMPTY, ROOT, Node, category

SHIFT, UNARY, BINARY, GAP = "shift", "reduce_unary", "reduce_binary", "postulate_gap"
PART = "@"
LINKED = "i"
MAX_GAPS = 2  # between two shifts
MAX_UNARY = 4  # reductions in a row


class Step(NamedTuple):
    """`head` is the side, `left` or `right`, from which a binary reduction takes its head.

    `link` is a filler's or a gap's index in a treebank, `LINKED` in a retrieved step, or empty.
    """

    action: str
    label: str = ""
    head: str = ""
    link: str = ""

    @property
    def name(self) -> str:
        label = f"{self.label}-{LINKED}" if self.link else self.label
        return " ".join(filter(None, (self.action, label, self.head)))

    @classmethod
    def named(cls, name: str) -> "Step":
        action, label, head = [*name.split(" "), "", ""][:3]
        plain = label.removesuffix(f"-{LINKED}")
        return cls(action, plain, head, LINKED if plain != label else "")


_SHIFT = Step(SHIFT)


@lru_cache(maxsize=2**14)
def _step(action: str, label: str, head: str = "") -> Step:
    plain, _, index = label.rpartition("-")
    indexed = plain and index.isdigit()
    return Step(action, plain, head, index) if indexed else Step(action, label, head)


@lru_cache(maxsize=2**16)
def _reductions(
    label: str, children: tuple[str, ...], outward: bool
) -> tuple[tuple[Step, ...], ...]:
    """The steps that follow each child of a phrase."""
    last = len(children) - 1
    if last == 0:
        return ((_step(UNARY, label),),)
    head = head_index(label, children)
    pivot = head if outward else last
    # The pivot takes the children on its left, nearest first, and then those on its right.
    sides = [
        "left" if place == (head if place <= head else place + head_index(label, children[place:]))
        else "right"
        for place in range(pivot - 1, -1, -1)
    ] + ["left"] * (last - pivot)  # fmt: skip
    labels = [PART + category(label)] * (last - 1) + [label]
    steps = [_step(BINARY, *step) for step in zip(labels, sides, strict=True)]
    return ((),) * pivot + (tuple(steps[:pivot]), *((step,) for step in steps[pivot:]))


def oracle(tree: Node, outward: bool = False) -> list[Step]:
    """The steps that build a normalised tree, binarised to the right or `outward` from heads."""
    steps: list[Step] = []

    def visit(phrase: Node) -> None:
        labels = tuple([child.label for child in phrase.children])
        following = _reductions(phrase.label, labels, outward)
        for child, after in zip(phrase.children, following, strict=True):
            if child.word is None:
                visit(child)
            else:
                steps.append(_step(GAP, child.word) if child.label == EMPTY else _SHIFT)
            steps.extend(after)

    visit(tree)
    return steps


def fillers(steps: Sequence[Step]) -> dict[int, int]:
    """For each gap with an earlier filler, by their places among an oracle's steps, that filler."""
    built: dict[str, int] = {}
    links = {}
    for place, step in enumerate(steps):
        if step.link and step.action != GAP:
            built[step.link] = place
        elif step.link in built:
            links[place] = built[step.link]
    return links


def as_remembered(steps: Sequence[Step]) -> list[Step]:
    """An oracle's steps with `LINKED` on each filler and its last gap, and no other indices."""
    last_gaps = {filler: gap for gap, filler in fillers(steps).items()}
    linked = {*last_gaps, *last_gaps.values()}
    return [
        step._replace(link=LINKED if place in linked else "") if step.link else step
        for place, step in enumerate(steps)
    ]


def limit_passed(steps: Iterable[Step]) -> str | None:
    """Why the parser could not take these steps, if it could not."""
    gaps = unary = 0
    for step in steps:
        action = step.action
        gaps = 0 if action == SHIFT else gaps + (action == GAP)
        unary = unary + 1 if action == UNARY else 0
        if gaps > MAX_GAPS:
            return f"more than {MAX_GAPS} gaps between two words"
        if unary > MAX_UNARY:
            return f"a unary chain more than {MAX_UNARY} deep"
    return None


def build_stack(steps: Iterable[Step], tagged: Iterable[tuple[str, str]]) -> list[Node]:
    """The trees that the steps leave on the stack. Shifts take (word, tag) from `tagged`."""
    stack: list[Node] = []
    words, numbers = iter(tagged), count(1)
    carried: list[str] = []
    for action, label, _, index in steps:
        if index == LINKED and action == GAP:
            index = carried.pop()
        elif index == LINKED:
            carried.append(index := str(next(numbers)))
        if index:
            label = f"{label}-{index}"
        if action == SHIFT:
            word, tag = next(words)
            stack.append(Node(tag, (), word))
        elif action == GAP:
            stack.append(Node(EMPTY, (), label))
        elif action == UNARY:
            stack[-1] = Node(label, _whole(stack[-1]))
        else:
            right = stack.pop()
            stack[-1] = Node(label, _whole(stack[-1]) + _whole(right))
    return stack


def _whole(tree: Node) -> tuple[Node, ...]:
    return tree.children if tree.word is None and tree.label[0] == PART else (tree,)


def build_tree(steps: Iterable[Step], tagged: Iterable[tuple[str, str]]) -> Node:
    """The inverse of `oracle`. If the steps stop short, their fragments are joined under a root."""
    stack = build_stack(steps, tagged)
    if len(stack) == 1 and stack[0].label == ROOT:
        return stack[0]
    return Node(ROOT, tuple(child for tree in stack for child in _whole(tree)))
