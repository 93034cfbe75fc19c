"""The tree type used inside the package. Users get NLTK trees, which are slow to import."""

from typing import NamedTuple


class Node(NamedTuple):
    """A phrase (with children) or a preterminal (with a word, and its tag as the label)."""

    label: str
    children: tuple["Node", ...] = ()
    word: str | None = None
