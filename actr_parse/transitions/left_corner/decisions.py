"""The left-corner transition system of Jin & Schuler (2020, section 3).

The store holds fragments A/B: a top category A that lacks a bottom category B. Each word is
generated, and finishes a constituent: itself, or, if the last bottom was NULL, the whole deepest
fragment. That constituent is the left child of a new top (PJA-X) or of the bottom that was
awaited (PJA-NULL). Its right sister is a phrase (PJB-X) or a single word (PJB-NULL).

The rules of depth and legality use operators only, so they take numbers, numpy arrays and torch
tensors alike, and numba compiles each as it stands.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from actr_parse.transitions.left_corner.binarise import Pivot, binarise, restore, to_the_left
from actr_parse.trees.node import ROOT, Node

NULL = "NULL"
END = "T"  # the discourse-level bottom, predicted when the sentence is complete
MAX_DEPTH = 5

_Spine = list[tuple[str, Node]]  # from a fragment's top down: a label and its left child


class Decision(NamedTuple):
    """What happens at one word. `tag` includes the unary chain above it, as in `NP+PRP`."""

    word: str
    tag: str
    top: str
    bottom: str


def next_depth(depth: Any, last_bottom_null: Any, top_null: Any) -> Any:
    """Fragments in store after a top decision. A sentence starts at 0, its last bottom not NULL."""
    return depth + 1 - 1 * last_bottom_null - 1 * top_null


def top_allowed(new_depth: Any, words_left: Any, max_depth: Any) -> Any:
    """May a top decision lead to `new_depth`, with `words_left` words after this one?

    With `words_left` known these are the extended constraints (appendix B): each derivation that
    keeps them ends in a tree. A negative `words_left` means unknown, and leaves the depth bound.
    """
    can_finish = (new_depth <= words_left) & ((new_depth > 0) | (words_left == 0))
    return (new_depth <= max_depth) & ((words_left < 0) | can_finish)


def bottom_allowed(new_depth: Any, bottom_null: Any, bottom_end: Any, words_left: Any) -> Any:
    """May this bottom follow? END comes exactly at depth 0, and a phrase needs two words."""
    words_needed = new_depth + 1 - 1 * bottom_null
    can_finish = (words_left < 0) | bottom_end | (words_needed <= words_left)
    return (bottom_end == (new_depth == 0)) & can_finish


def can_continue(depth: Any) -> Any:
    """The basic constraint: a parse that has returned to depth 0 takes no further word."""
    return depth > 0


def depths(decisions: Iterable[Decision]) -> list[int]:
    """The depth after each word."""
    found, depth, last_bottom = [], 0, END
    for decision in decisions:
        depth = next_depth(depth, last_bottom == NULL, decision.top == NULL)
        last_bottom = decision.bottom
        found.append(depth)
    return found


def oracle(tree: Node, pivot: Pivot = to_the_left) -> list[Decision]:
    """The decisions that derive a tree without empty elements, one for each word."""
    return binary_oracle(binarise(tree, pivot))


def binary_oracle(binary: Node) -> list[Decision]:
    """Each gap between two words belongs to one binary node, which gives the top and bottom."""
    leaves: list[Node] = []
    steps: list[tuple[str, str]] = []
    above: list[tuple[Node, bool]] = []
    node, awaited = binary, False
    while True:
        while node.children:
            above.append((node, awaited))
            node, awaited = node.children[0], False
        leaves.append(node)
        if not above:
            break
        parent, parent_awaited = above.pop()
        node, awaited = parent.children[1], True
        steps.append(
            (NULL if parent_awaited else parent.label, node.label if node.children else NULL)
        )
    steps.append((NULL, END))
    return [
        Decision(leaf.word or "", leaf.label, top, bottom)
        for leaf, (top, bottom) in zip(leaves, steps, strict=True)
    ]


def build_tree(decisions: Sequence[Decision]) -> Node:
    """The tree over exactly these words. An unfinished derivation is closed where it stands."""
    return restore(build_binary(decisions))


def build_binary(decisions: Sequence[Decision]) -> Node:
    """The inverse of `binary_oracle`. Sentences that end early are joined under one root."""
    sentences, store, bottoms = _replay(decisions)
    rest: tuple[Node, ...] = ()
    while store:
        spine, bottom = store.pop(), bottoms.pop()
        label, left = spine.pop()
        rest = (_close(spine, Node(label, (left, Node(bottom, rest)) if rest else (left,))),)
    sentences.extend(rest)
    return sentences[0] if len(sentences) == 1 else Node(ROOT, tuple(sentences))


def fragments(decisions: Sequence[Decision]) -> list[Node]:
    """The store as binary trees, outermost first. Each ends in its bottom, a childless node."""
    sentences, store, bottoms = _replay(decisions)
    return sentences + [_close(s, Node(bottom)) for s, bottom in zip(store, bottoms, strict=True)]


def _replay(decisions: Sequence[Decision]) -> tuple[list[Node], list[_Spine], list[str]]:
    """The finished sentences, and each stored fragment's spine and bottom."""
    store: list[_Spine] = []
    bottoms: list[str] = []
    sentences: list[Node] = []
    for word, tag, top, bottom in decisions:
        finished = Node(tag, word=word)
        if store and bottoms[-1] == NULL:
            bottoms.pop()
            finished = _close(store.pop(), finished)
        if top != NULL:
            store.append([(top, finished)])
            bottoms.append(bottom)
        elif store:
            store[-1].append((bottoms[-1], finished))
            bottoms[-1] = bottom
        else:
            sentences.append(finished)
    return sentences, store, bottoms


def _close(spine: _Spine, last: Node) -> Node:
    for label, left in reversed(spine):
        last = Node(label, (left, last))
    return last
