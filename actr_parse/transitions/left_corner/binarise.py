"""Binary trees for the left-corner system, and the way back.

A unary chain becomes one label (`S+VP`, `NP+PRP`), and the nodes that binarisation adds are
marked (`@NP`), so the original tree can always be restored.
"""

from collections.abc import Callable, Sequence

from actr_parse.trees.node import ROOT, Node

CHAIN = "+"
PARTIAL = "@"

Pivot = Callable[[str, Sequence[str]], int]


def to_the_left(label: str, child_labels: Sequence[str]) -> int:
    """Jin & Schuler's binarisation: (((a b) c) d)."""
    return 0


def to_the_right(label: str, child_labels: Sequence[str]) -> int:
    """(a (b (c d)))."""
    return len(child_labels) - 1


def binarise(tree: Node, pivot: Pivot = to_the_left) -> Node:
    """Each phrase grows from the child that `pivot` picks: first rightwards, then leftwards.

    `trees.heads.head_index` as the pivot gives head-outward binarisation. A root with one child
    is dropped, since `restore` puts it back.
    """
    if tree.label == ROOT and len(tree.children) == 1:
        tree = tree.children[0]
    return _binarise(tree, pivot)


def _binarise(tree: Node, pivot: Pivot) -> Node:
    if not tree.children:
        return tree
    children = [_binarise(child, pivot) for child in tree.children]
    if len(children) == 1:
        return children[0]._replace(label=tree.label + CHAIN + children[0].label)
    start = pivot(tree.label, [child.label for child in tree.children])
    grown = children[start]
    for child in children[start + 1 :]:
        grown = Node(PARTIAL + tree.label, (grown, child))
    for child in reversed(children[:start]):
        grown = Node(PARTIAL + tree.label, (child, grown))
    return grown._replace(label=tree.label)


def restore(binary: Node) -> Node:
    """The inverse of `binarise`: a tree under `ROOT`, whatever labels a parser chose."""
    # A loop, not recursion: the binary tree of a long sentence is as deep as the sentence is long.
    done: list[list[Node]] = []
    waiting = [(binary, False)]
    while waiting:
        node, opened = waiting.pop()
        if node.children and not opened:
            waiting.append((node, True))
            waiting.extend((child, False) for child in reversed(node.children))
            continue
        first = len(done) - len(node.children)
        nodes = [child for part in done[first:] for child in part]
        del done[first:]
        labels = node.label.split(CHAIN)
        if node.word is not None:
            nodes = [Node(labels.pop(), word=node.word)]
        for label in reversed(labels):
            if not nodes or (not label.startswith(PARTIAL) and label != ROOT):
                nodes = [Node(label, tuple(nodes))]
        done.append(nodes)
    return Node(ROOT, tuple(done[0]))


def part_of_speech(preterminal: str) -> str:
    """The tag at the foot of a collapsed chain: `PRP` for `NP+PRP`."""
    return preterminal.rpartition(CHAIN)[2]
