"""Put the commonest empty elements back into trees that were annotated without any (GUM's).

Otherwise one construction would be two sets of parsing steps: with a gap in the Penn Treebank,
and without one here. Tokens do not change, nor do brackets but for the labels of wh-phrases.
"""

from collections.abc import Iterator
from itertools import count

from actr_parse.trees.node import EMPTY, Node, category, leaves

_PASSIVE_AUXILIARIES = {
    "be", "am", "is", "are", "was", "were", "been", "being", "'re", "'m",
    "get", "gets", "got", "gotten", "getting",
}  # fmt: skip
_SUBJECTS = {"NP", "S", "SBAR"}
_GAP_OF = {"WHNP": "NP", "WHADVP": "ADVP", "WHPP": "PP", "WHADJP": "ADJP"}


def restore_gaps(tree: Node) -> Node:
    """Add null subjects, null complementisers, the objects of passives, and wh-traces."""
    return _restored(tree, count(1), passive=False)


def _gap(label: str, element: str) -> Node:
    return Node(label, (Node(EMPTY, (), element),))


def _first(node: Node, *kinds: str) -> int | None:
    return next((i for i, c in enumerate(node.children) if category(c.label) in kinds), None)


def _inserted(node: Node, place: int, child: Node) -> Node:
    return Node(node.label, (*node.children[:place], child, *node.children[place:]))


def _replaced(node: Node, place: int, child: Node) -> Node:
    return Node(node.label, (*node.children[:place], child, *node.children[place + 1 :]))


def _missing_subject(clause: Node) -> int | None:
    """Where the subject belongs, if the clause has a verb phrase and no subject."""
    verb = _first(clause, "VP")
    if category(clause.label) != "S" or verb is None:
        return None
    before = [child.label for child in clause.children[:verb]]
    return None if any("-SBJ" in label or label in _SUBJECTS for label in before) else verb


def _restored(node: Node, indices: Iterator[int], passive: bool) -> Node:
    if node.word is not None:
        return node
    kind = category(node.label)
    if kind == "SBAR":
        node = _with_wh_trace(_with_wh_label(node), indices)
    if (place := _missing_subject(node)) is not None:
        node = _inserted(node, place, _gap("NP-SBJ", "*"))
    verbs = [(c.word or "").lower() for c in node.children if c.label.startswith("VB")]
    if kind == "VP" and passive and _first(node, "VP") is None:
        participle = _first(node, "VBN")
        if participle is not None:
            node = _inserted(node, participle + 1, _gap("NP", "*"))
    if verbs:
        passive = verbs[0] in _PASSIVE_AUXILIARIES
    elif kind != "VP":
        passive = kind == "NP"  # a reduced relative
    children = []
    for child in node.children:
        if kind == "NP" and _is_bare_clause(child) and _first(node, "NP") == 0:
            child = _inserted(child, 0, _gap("WHNP", "0"))
        children.append(_restored(child, indices, passive))
    node = Node(node.label, tuple(children))
    return _inserted(node, 0, Node(EMPTY, (), "0")) if _is_bare_clause(node) else node


def _is_bare_clause(node: Node) -> bool:
    return category(node.label) == "SBAR" and [category(c.label) for c in node.children] == ["S"]


def _with_wh_label(clause: Node) -> Node:
    """GUM often labels the phrase that opens a relative clause as if it had no wh-word."""
    first = clause.children[0]
    label = f"WH{category(first.label)}"
    has_wh_word = any(leaf.label.startswith("W") for leaf in leaves(first)[:3])
    if label in _GAP_OF and has_wh_word and _first(clause, "S") == 1:
        return _replaced(clause, 0, first._replace(label=label))
    return clause


def _with_wh_trace(clause: Node, indices: Iterator[int]) -> Node:
    filler, body = _first(clause, *_GAP_OF), _first(clause, "S")
    if filler is None or body is None or body < filler:
        return clause
    wh, sentence = clause.children[filler], clause.children[body]
    kind, index = _GAP_OF[category(wh.label)], next(indices)
    trace = f"*T*-{index}"
    subject, verb = _missing_subject(sentence), _first(sentence, "VP")
    if verb is None:
        return clause
    infinitive = _first(sentence.children[verb], "TO") is not None
    if kind == "NP" and subject is not None and not infinitive:
        sentence = _inserted(sentence, subject, _gap("NP-SBJ", trace))
    elif (with_gap := _with_gap(sentence, _gap(kind, trace))) is not None:
        sentence = with_gap
    else:
        return clause
    indexed = wh._replace(label=f"{wh.label}-{index}")
    return _replaced(_replaced(clause, filler, indexed), body, sentence)


def _with_gap(node: Node, gap: Node) -> Node | None:
    """An adjunct's gap ends the main verb's phrase. An object's follows the first verb or
    stranded preposition that lacks one; None if there is no such place."""
    below = _first(node, "VP")
    if below is None and gap.label == "NP" and category(node.label) == "VP":
        for place, child in enumerate(node.children):
            if category(child.label) == "PP" and len(child.children) == 1:
                return _replaced(node, place, _inserted(child, 1, gap))
        below = _first(node, "S")
    if below is not None:
        inner = _with_gap(node.children[below], gap)
        return None if inner is None else _replaced(node, below, inner)
    if category(node.label) != "VP":
        return None
    if gap.label != "NP":
        return _inserted(node, len(node.children), gap)
    verb = _first(node, "VB", "VBD", "VBG", "VBN", "VBP", "VBZ")
    if verb is None or any(child.label == "NP" for child in node.children):
        return None
    return _inserted(node, verb + 1, gap)
