"""Rejoin the hyphenated words that newer treebanks split, as readers and Penn see them."""

from actr_parse.trees.node import EMPTY, Node, category, leaves

HYPHEN = "HYPH"
_LONGEST_PART = 3  # words in "New York City-based"; a hyphen beside more is a dash


def _is_word(leaf: Node) -> bool:
    return leaf.label not in (EMPTY, HYPHEN) and any(map(str.isalnum, leaf.word or ""))


def _is_hyphen(node: Node) -> bool:
    return node.label == HYPHEN and node.word == "-"


def _compound(parts: list[Node], modifier: bool) -> Node:
    """Penn tags a compound as an adjective before a noun, and otherwise as its last part."""
    tag = parts[-1].label
    if modifier and not tag.startswith(("NNP", "CD", "JJ")):
        tag = "JJ"
    elif parts[0].label.startswith("NN") and tag in ("IN", "RP", "RB"):
        tag = "NN"
    return Node(tag, (), "".join(part.word or "" for part in parts))


def _is_one_word(parts: list[Node]) -> bool:
    return (
        len(parts) % 2 == 1
        and len(parts) > 1
        and all(map(_is_word, parts[::2]))
        and all(map(_is_hyphen, parts[1::2]))
    )


def _short_words(node: Node) -> list[Node]:
    parts = leaves(node)
    return parts if len(parts) <= _LONGEST_PART and all(map(_is_word, parts)) else []


def join_hyphens(tree: Node) -> Node:
    """`(NML (NN half) (HYPH -) (NN hour))` becomes `(JJ half-hour)`; other hyphens are dashes."""
    if tree.word is not None:
        return tree
    kind = category(tree.label)
    in_noun_phrase = kind in ("NP", "NML", "NX", "WHNP")
    pending = []
    for place, child in enumerate(tree.children, 1):
        parts = leaves(child) if in_noun_phrase and category(child.label) != "NP" else []
        if _is_one_word(parts):
            pending.append(_compound(parts, modifier=place < len(tree.children)))
        else:
            pending.append(join_hyphens(child))
    pending.reverse()

    done: list[Node] = []
    while pending:
        child = pending.pop()
        between = _is_hyphen(child) and done and pending
        if between and (left := _short_words(done[-1])) and (right := _short_words(pending[-1])):
            pending.pop()
            before_noun = bool(pending) and pending[-1].label.startswith(("NN", "JJ"))
            modifier = kind == "ADJP" or (in_noun_phrase and before_noun)
            done[-1:] = [*left[:-1], _compound([left[-1], child, right[0]], modifier), *right[1:]]
        else:
            done.append(child._replace(label=":") if child.label == HYPHEN else child)
    return Node(tree.label, tuple(done))
