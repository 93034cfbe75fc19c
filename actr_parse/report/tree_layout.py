"""Where the labels and branches of a partial parse go, for both the page and the figure."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from actr_parse.report.style import shortened
from actr_parse.trees.node import EMPTY, Node, bottom_up

_WORD_GAP, _TREE_GAP = 2.0, 1.5  # in characters
MAX_WORDS = 14
_ELLIPSIS = Node("", (), "…")


class Label(NamedTuple):
    """`kind` is phrase, tag, word, newest (the last word), gap or awaited."""

    x: float
    y: int
    text: str
    kind: str


class Edge(NamedTuple):
    x0: float
    y0: int
    x1: float
    y1: int
    kind: str


@dataclass
class Drawing:
    """x counts characters from the left, and y levels from the top."""

    labels: list[Label] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    width: float = 0.0
    height: int = 0


def lay_out(trees: Sequence[Node], max_words: int = MAX_WORDS, mark_newest: bool = True) -> Drawing:
    """The trees side by side, with all their words on the bottom line."""
    trees = _recent(trees, max_words)
    drawing = Drawing(height=max(map(_height, trees), default=0))
    for tree in trees:
        _place(tree, drawing, drawing.height - _height(tree))
        drawing.width += _TREE_GAP
    words = [i for i, label in enumerate(drawing.labels) if label.kind == "word"]
    if words and mark_newest:
        drawing.labels[words[-1]] = drawing.labels[words[-1]]._replace(kind="newest")
    return drawing


def _recent(trees: Sequence[Node], max_words: int) -> tuple[Node, ...]:
    """What lies over the last words. An ellipsis stands for each earlier part."""
    nodes = bottom_up(Node("", tuple(trees)))
    earlier = sum(node.word is not None for node in nodes) - max_words
    built: list[tuple[Node | None, bool]] = []  # what is left of a node, and whether it was cut
    for node in nodes:
        if not node.children:
            built.append((None, True) if earlier > 0 else (node, False))
            earlier -= node.word is not None
            continue
        start = len(built) - len(node.children)
        kept = [(child, cut) for child, cut in built[start:] if child]
        children = tuple(child for child, _ in kept)
        if len(children) < len(node.children):
            children = (_ELLIPSIS, *children)
        was_cut = any(cut for _, cut in built[start:])
        if node is nodes[-1]:
            return children
        if len(kept) == 1 and kept[0][1]:  # a long spine above the recent words says nothing
            built[start:] = kept
        else:
            built[start:] = [(Node(node.label, children) if kept else None, was_cut)]
    return ()


def _height(node: Node) -> int:
    return 1 + max(map(_height, node.children), default=0)


def _place(node: Node, drawing: Drawing, y: int) -> Label:
    if node.children:
        below = [_place(child, drawing, y + 1) for child in node.children]
        x, kind = (below[0].x + below[-1].x) / 2, "phrase"
    else:
        word = shortened(node.word or "")
        room = max(len(word), len(node.label)) + _WORD_GAP
        x, kind = drawing.width + room / 2, "awaited" if node.word is None else "tag"
        drawing.width += room
        below = []
        if node.word is not None:
            below = [Label(x, drawing.height, word, "gap" if node.label == EMPTY else "word")]
            drawing.labels += below
    drawing.edges += [Edge(x, y, child.x, child.y, child.kind) for child in below]
    drawing.labels.append(Label(x, y, node.label, kind))
    return drawing.labels[-1]
