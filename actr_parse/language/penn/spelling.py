"""One spelling and one tag set for the tokens of every treebank: those of the Penn Treebank."""

import html
import re
from functools import lru_cache

from actr_parse.trees.node import EMPTY, Node, category

UNDIRECTED_QUOTE = '"'
CODED_BRACKET = "CODE"

_TAGS = {
    "-LSB-": "-LRB-", "-RSB-": "-RRB-", "-LCB-": "-LRB-", "-RCB-": "-RRB-", "NFP": ":",
    "ADD": "NN", "GW": "NN", "AFX": "JJ", "BES": "VBZ", "HVS": "VBZ", "PRO$": "PRP$",
    "'": UNDIRECTED_QUOTE,
}  # fmt: skip
_WORDS = {
    "(": "-LRB-", ")": "-RRB-", "[": "-LRB-", "]": "-RRB-", "{": "-LCB-", "}": "-RCB-",
    "-LSB-": "-LRB-", "-RSB-": "-RRB-",
    "—": "--", "–": "--", "…": "...",
}  # fmt: skip
_ESCAPES = {"RSQUO": "'", "’": "'", "\\/": "/", "\\*": "*"}
_SINGLE_QUOTES = {"`", "'", "‘"}
_MARKUP_TAGS = {
    "CODE",
    "ID",
    "SU",
    "XX",
}  # mark-up, trees' names, ends of spoken units, broken-off words
_EMPTY_TAG = re.compile(r"-NONE\b|NONE-?$", re.IGNORECASE)  # -NONE-ABAR-WH- too
_GAP = re.compile(r"(\*(?:T|PRO|ICH|EXP|RNR|PPA|NOT|U|\?)(?![A-Z])|\*(?!\*)|0)\*?-?(\d*)")


def quote(word: str, opening: bool) -> Node:
    """A quotation mark as the Penn Treebank writes it."""
    tag = "``" if opening else "''"
    return Node(tag, (), tag[0] if word in _SINGLE_QUOTES else tag)


def _gap(word: str) -> Node | None:
    """Only `*T*` keeps its index, which ties it to a wh-phrase or a topic."""
    match = _GAP.fullmatch(word)
    if match is None:  # MASC files rows of asterisks as empty elements
        return None if word.startswith("**") else Node(EMPTY, (), word)
    kind, index = match.groups()
    kind = {"*PRO": "*", "*": "*", "0": "0"}.get(kind, kind + "*")
    return Node(EMPTY, (), f"{kind}-{index}" if kind == "*T*" and index else kind)


def _respelt(word: str, tag: str) -> str:
    for escape, character in _ESCAPES.items():
        word = word.replace(escape, character)
    if "&#" in word:
        word = html.unescape(word).replace("’", "'")
    if tag in ("SYM", "ADD"):
        word = word.replace("$$", "/")
    if tag == "POS" and word[0] in "?,":  # an apostrophe lost to a change of encoding
        word = "'" + word[1:]
    if tag == ".":
        word = word.rstrip("\\") or word
    return _WORDS.get(word, word)


@lru_cache(maxsize=2**17)
def penn_token(tag: str, word: str) -> Node | None:
    """A token in Penn's spelling, or None for mark-up.

    Hyphens, undirected quotes and MASC's coded brackets depend on their neighbours, and keep
    their tags for `normalise` to settle.
    """
    if _EMPTY_TAG.match(tag):
        return _gap(word)
    if tag == CODED_BRACKET and word in ("-LRB-", "-RRB-"):
        return Node(tag, (), word)
    if tag in _MARKUP_TAGS:
        return None
    word = _respelt(word, tag)
    tag = _TAGS.get(category(tag), category(tag))
    if tag in ("``", "''"):
        return quote(word, tag == "``")
    if tag in (",", ":", "HYPH") and word == "?":  # a dash lost to a change of encoding
        return Node(":", (), "--")
    if (tag in (",", ".") and word in (";", ":", "-", "--")) or (tag, word) == (",", "..."):
        tag = ":"
    return Node("-LRB-" if tag == "(" else "-RRB-" if tag == ")" else tag, (), word)
