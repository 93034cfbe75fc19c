"""The tree type used inside the package. Users get NLTK trees, which are slow to import."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from actr_parse.errors import InputError

MAX_NESTING = 200  # the deepest tree in the open treebanks is under a third of this
EMPTY = "-NONE-"
ROOT = "ROOT"


class Node(NamedTuple):
    """A phrase (with children) or a preterminal (with a word, and its tag as the label)."""

    label: str
    children: tuple["Node", ...] = ()
    word: str | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        # Worker processes send trees back; pickle's own way recurses, and fails on deep ones.
        return from_rows, (to_rows(self),)


def bottom_up(tree: Node) -> list[Node]:
    """Every node after its children. A parser's trees can outgrow Python's recursion limit."""
    found, pending = [], [tree]
    while pending:
        found.append(pending.pop())
        pending += found[-1].children
    return found[::-1]


def to_rows(tree: Node) -> list[tuple[str, int, str | None]]:
    """The tree laid flat: each node's label, number of children and word."""
    return [(node.label, len(node.children), node.word) for node in bottom_up(tree)]


def from_rows(rows: list[tuple[str, int, str | None]]) -> Node:
    built: list[Node] = []
    for label, size, word in rows:
        start = len(built) - size
        built[start:] = [Node(label, tuple(built[start:]), word)]
    return built[0]


@lru_cache(maxsize=4096)
def category(label: str) -> str:
    """A label without its function tags and indices: `NP-SBJ-1` gives `NP`; `-LRB-` stays."""
    return label if label.startswith("-") else re.split(r"[-=|]", label)[0]


def leaves(tree: Node) -> list[Node]:
    """The preterminals from left to right, empty elements included."""
    found, pending = [], [tree]
    while pending:
        node = pending.pop()
        if node.word is None:
            pending += node.children[::-1]
        else:
            found.append(node)
    return found


def tagged_words(tree: Node) -> list[tuple[str, str]]:
    """(word, tag) for each token. Empty elements are not tokens."""
    return [(leaf.word or "", leaf.label) for leaf in leaves(tree) if leaf.label != EMPTY]


def _escaped(text: str) -> str:
    return text.replace("(", "-LRB-").replace(")", "-RRB-")


def to_text(tree: Node) -> str:
    """Penn brackets on one line."""
    parts: list[str] = []
    pending: list[Node | None] = [tree]
    while pending:
        node = pending.pop()
        if node is None:
            parts.append(")")
        elif node.word is None:
            parts.append(f" ({node.label}")
            pending += (None, *node.children[::-1])
        else:
            parts.append(f" ({_escaped(node.label)} {_escaped(node.word)})")
    return "".join(parts)[1:]


def to_nltk(tree: Node) -> Any:
    """The same tree as an `nltk.Tree`."""
    from nltk.tree import Tree

    result = Tree(tree.label, [])
    pending = [(tree, result)]
    while pending:
        node, copy = pending.pop()
        if node.word is None:
            copy.extend(Tree(child.label, []) for child in node.children)
            pending += zip(node.children, copy, strict=True)
        else:
            copy.append(node.word)
    return result


def from_nltk(tree: Any) -> Node:
    """An `nltk.Tree`, each of whose words has a tag of its own, as a `Node`."""

    def convert(part: Any, depth: int) -> Node:
        if isinstance(part, str):
            raise InputError(f"NLTK tree: the word '{part}' has no tag of its own.")
        if depth > MAX_NESTING:
            raise InputError(f"NLTK tree: nested more than {MAX_NESTING} deep.")
        if len(part) == 1 and isinstance(part[0], str):
            return Node(str(part.label()), (), part[0])
        return Node(str(part.label()), tuple([convert(child, depth + 1) for child in part]))

    return convert(tree, 1)
