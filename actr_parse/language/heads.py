"""Which child heads a phrase: a reconstruction of the head rules of Collins (1999)."""

from collections.abc import Sequence
from functools import lru_cache

from actr_parse.trees.node import EMPTY, category

_LEFT, _RIGHT = True, False  # the side from which the search starts

# For each category in turn, the first child of that category is the head.
_PRIORITIES = {
    "ADJP": (_LEFT, "NNS QP NN $ ADVP JJ VBN VBG ADJP JJR NP JJS DT FW RBR RBS SBAR RB"),
    "ADVP": (_RIGHT, "RB RBR RBS FW ADVP TO CD JJR JJ IN NP JJS NN"),
    "CONJP": (_RIGHT, "CC RB IN"),
    "FRAG": (_RIGHT, ""),
    "LST": (_RIGHT, "LS :"),
    "NAC": (_LEFT, "NN NNS NNP NNPS NP NAC EX $ CD QP PRP VBG JJ JJS JJR ADJP FW"),
    "PP": (_RIGHT, "IN TO VBG VBN RP FW"),
    "PRT": (_RIGHT, "RP"),
    "QP": (_LEFT, "$ IN NNS NN JJ RB DT CD NCD QP JJR JJS"),
    "RRC": (_RIGHT, "VP NP ADVP ADJP PP"),
    "S": (_LEFT, "TO IN VP S SBAR ADJP UCP NP"),
    "SBAR": (_LEFT, "WHNP WHPP WHADVP WHADJP IN DT S SQ SINV SBAR FRAG"),
    "SBARQ": (_LEFT, "SQ S SINV SBARQ FRAG"),
    "SINV": (_LEFT, "VBZ VBD VBP VB MD VP S SINV ADJP NP"),
    "SQ": (_LEFT, "VBZ VBD VBP VB MD VP SQ"),
    "UCP": (_RIGHT, ""),
    "VP": (_LEFT, "TO VBD VBN MD VBZ VB VBG VBP VP ADJP NN NNS NP"),
    "WHADJP": (_LEFT, "CC WRB JJ ADJP"),
    "WHADVP": (_RIGHT, "CC WRB"),
    "WHNP": (_LEFT, "WDT WP WP$ WHADJP WHPP WHNP"),
    "WHPP": (_RIGHT, "IN TO FW"),
}
# In a noun phrase, the first child of any category in the set is the head.
_NOUN_PHRASE = (
    (_RIGHT, {"NN", "NNP", "NNPS", "NNS", "NX", "POS", "JJR"}),
    (_LEFT, {"NP"}),
    (_RIGHT, {"$", "ADJP", "PRN"}),
    (_RIGHT, {"CD"}),
    (_RIGHT, {"JJ", "JJS", "RB", "QP"}),
)
_NEVER_BY_DEFAULT = {",", ":", ".", "``", "''", "-LRB-", "-RRB-", EMPTY}


def head_index(label: str, child_labels: Sequence[str]) -> int:
    """The position of the head among a phrase's children. Labels may carry function tags."""
    return _head_index(label, tuple(child_labels))


@lru_cache(maxsize=2**16)
def _head_index(label: str, child_labels: tuple[str, ...]) -> int:
    kinds = [category(child) for child in child_labels]
    head = _by_rule(category(label), kinds)
    # Collins heads a coordination by its first conjunct.
    if head >= 2 and kinds[head - 1] == "CC" and kinds[head - 2] not in _NEVER_BY_DEFAULT:
        return head - 2
    return head


def _by_rule(parent: str, kinds: list[str]) -> int:
    order = {_LEFT: range(len(kinds)), _RIGHT: range(len(kinds) - 1, -1, -1)}
    if parent in ("NP", "NX"):
        side, searches = _RIGHT, list(_NOUN_PHRASE)
    else:
        side, priorities = _PRIORITIES.get(parent, (_LEFT, ""))
        searches = [(side, {kind}) for kind in priorities.split()]
    for start, wanted in searches:
        for place in order[start]:
            if kinds[place] in wanted:
                return place
    return next((i for i in order[side] if kinds[i] not in _NEVER_BY_DEFAULT), order[side][0])
