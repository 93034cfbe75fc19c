"""One annotation for every treebank: that of the Penn Treebank and of Natural Stories."""

import re
from collections.abc import Iterator
from functools import lru_cache

from actr_parse.language.penn.hyphens import HYPHEN, join_hyphens
from actr_parse.language.penn.spelling import CODED_BRACKET, UNDIRECTED_QUOTE, penn_token, quote
from actr_parse.trees.node import EMPTY, ROOT, Node, bottom_up, category, leaves

_ROOTS = {"", ROOT, "TOP"}
_DEBRIS = {"EDITED", "CODE", "REF"}  # false starts, mark-up, citations and speakers' names
_NEWER_FUNCTION_TAGS = {"IMP", "UNF", "ETC", "SEZ"}
_RENAMED = {"EQUA": "X", "XXX": "X"}
_INSIDE_NOUN_PHRASE = {"NML", "JJP"}
_TAGS_OVER_PHRASES = {"NN", "NNS", "CD", "JJ", "SYM", "LS", "NFP", "POS", "UH", "WP", "XX", "."}
_MAY_BE_EMPTY = {"NP", "PP", "VP", "ADJP", "ADVP", "S", "SBAR"}
_OLD_TO = {Node("IN", (), word): Node("TO", (), word) for word in ("to", "To", "TO")}


@lru_cache(maxsize=4096)
def _phrase_label(label: str) -> str:
    """The category, its function tags, and an index only on a wh-phrase or a topic."""
    kind = category(label)
    marks = [mark for mark in re.sub(r"=\d+", "", label).split("-")[1:] if mark]
    tags = [mark for mark in marks if not mark.isdigit() and mark not in _NEWER_FUNCTION_TAGS]
    index = [mark for mark in marks if mark.isdigit() and (kind.startswith("WH") or "TPC" in tags)]
    return "-".join([_RENAMED.get(kind, kind), *dict.fromkeys(tags), *index[:1]])


@lru_cache(maxsize=2**17)
def _is_untagged_gap(leaf: Node) -> bool:
    """Some treebanks write `(NP *T*-1)` and `(WHNP 0)`."""
    is_phrase = category(leaf.label).removeprefix("WH") in _MAY_BE_EMPTY
    return is_phrase and bool(re.fullmatch(r"\*([A-Za-z?]+\*)?(-\d+)?|0", leaf.word or ""))


def _cleaned(node: Node, seen: set[str]) -> list[Node]:
    """The children of a phrase without debris. Adds the labels that it keeps to `seen`."""
    kept: list[Node] = []
    after_debris = False
    for child in node.children:
        if child.word is not None and _is_untagged_gap(child):
            child = Node(child.label, (Node(EMPTY, (), child.word),))
        if child.word is not None:
            token = penn_token(child.label, child.word)
            if token and not (after_debris and not kept and token.label == ":"):
                seen.add(token.label)
                kept.append(_OLD_TO.get(token, token) if token.label == "IN" else token)
        elif (kind := category(child.label)) in _DEBRIS:
            after_debris = True
        elif kind in _TAGS_OVER_PHRASES or kind in _ROOTS:
            kept += _cleaned(child, seen)
        elif children := _cleaned(child, seen):
            seen.add(kind)
            kept.append(Node(_phrase_label(child.label), tuple(children)))
    return _with_parentheticals(kept) if CODED_BRACKET in seen else kept


def _with_parentheticals(siblings: list[Node]) -> list[Node]:
    """MASC leaves brackets beside what they enclose; Penn puts them inside a PRN."""
    done: list[Node] = []
    start = None
    for node in siblings:
        if node.label != CODED_BRACKET:
            done.append(node)
        elif node.word == "-LRB-":
            start = len(done)
        else:
            if start is not None and (inner := done[start:]):
                if len(inner) == 1 and inner[0].label == "PRN":
                    inner = list(inner[0].children)
                opening, closing = (Node(side, (), side) for side in ("-LRB-", "-RRB-"))
                done[start:] = [Node("PRN", (opening, *inner, closing))]
            start = None
    return done


def _flat_noun_phrases(node: Node) -> list[Node]:
    """Penn leaves a noun's modifiers flat, except (as NAC) one that holds a PP."""
    if node.word is not None:
        return [node]
    children = [part for child in node.children for part in _flat_noun_phrases(child)]
    if category(node.label) not in _INSIDE_NOUN_PHRASE:
        return [Node(node.label, tuple(children))]
    if any(category(child.label) == "PP" for child in children[1:]):
        return [Node("NAC", tuple(children))]
    return children


def _directed_quotes(tree: Node) -> Iterator[Node]:
    """The tree's leaves. An undirected quote closes if one is open or no word follows."""
    tokens = leaves(tree)
    last_word = max((i for i, leaf in enumerate(tokens) if leaf.label[0].isalpha()), default=0)
    is_open: dict[str | None, bool] = {}
    for place, leaf in enumerate(tokens):
        if leaf.label == UNDIRECTED_QUOTE:
            kind = quote(leaf.word or "", True).word
            is_open[kind] = not is_open.get(kind) and place < last_word
            yield quote(leaf.word or "", is_open[kind])
        else:
            yield leaf


def with_leaves(tree: Node, new: Iterator[Node]) -> Node:
    """The same phrases over other preterminals, taken from left to right."""
    if tree.word is not None:
        return next(new)
    return Node(tree.label, tuple([with_leaves(child, new) for child in tree.children]))


def normalise(tree: Node) -> Node | None:
    """The tree under a `ROOT` in Penn's conventions, or None if it holds nothing but debris.

    Function tags and gaps stay. Indices stay on wh-phrases, topics and `*T*`.
    """
    seen: set[str] = set()
    result = Node(ROOT, tuple(_cleaned(Node(ROOT, (tree,)), seen)))
    if HYPHEN in seen:
        result = join_hyphens(result)
    if seen & _INSIDE_NOUN_PHRASE:
        (result,) = _flat_noun_phrases(result)
    if UNDIRECTED_QUOTE in seen:
        result = with_leaves(result, _directed_quotes(result))
    return result if _has_token(result) else None


def _has_token(node: Node) -> bool:
    return any(map(_has_token, node.children)) if node.word is None else node.label != EMPTY


def bare(tree: Node) -> Node:
    """The tree without empty elements, phrases of nothing else, function tags or indices."""
    built: list[Node | None] = []
    for node in bottom_up(tree):
        if node.word is not None:
            built.append(None if node.label == EMPTY else node)
            continue
        start = len(built) - len(node.children)
        kept = tuple(filter(None, built[start:]))
        built[start:] = [Node(category(node.label), kept) if kept else None]
    return built[0] or Node(category(tree.label))
