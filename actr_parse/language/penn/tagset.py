"""Whether tags and phrase labels are the Penn Treebank's, on which every rule for English rests."""

from collections import Counter
from collections.abc import Iterable, Sequence

from actr_parse.language.identify import Foreign, first_foreign
from actr_parse.language.words import listed
from actr_parse.trees.node import EMPTY, ROOT, Node, bottom_up, category, tagged_words

PENN_TAGS = listed(
    "CC CD DT EX FW IN JJ JJR JJS LS MD NN NNS NNP NNPS PDT POS PRP PRP$ RB RBR RBS RP SYM TO UH "
    "VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB -LRB- -RRB- ADD AFX GW HYPH NFP XX"
)
PENN_LABELS = listed(
    "S SBAR SBARQ SINV SQ ADJP ADVP CONJP FRAG INTJ LST NAC NP NX PP PRN PRT QP RRC UCP VP WHADJP "
    "WHADVP WHNP WHPP X"
)
_OTHER_TAG_SETS = {
    "Universal Dependencies": listed("ADJ ADP ADV CCONJ DET NOUN PRON PROPN PUNCT SCONJ VERB"),
    "German STTS": listed("ADJA ADJD APPR ART KON NE PPER VAFIN VMFIN VVFIN VVINF VVPP"),
}
# Treebanks add a few categories of their own, such as AUX, and stay usable.
_MOST_UNKNOWN = 0.25
_SAMPLE_TREES = 50


def _unknown(names: Iterable[str], known: frozenset[str], most: float = _MOST_UNKNOWN) -> list[str]:
    """The names that are not known, commonest first, if they are more than this share."""
    counts = Counter(name for name in names if any(map(str.isalpha, name)))
    others = Counter({name: count for name, count in counts.items() if name not in known})
    is_many = others.total() > most * counts.total()
    return [name for name, _ in others.most_common()] if is_many else []


def _described(tags: list[str]) -> str:
    examples = ", ".join(tag[:20] for tag in tags[:4])
    for name, own in _OTHER_TAG_SETS.items():
        if 2 * len(own.intersection(tags[:4])) > len(tags[:4]):
            return f"{name} tags ({examples}), not the Penn Treebank's"
    return f"not Penn Treebank tags ({examples})"


def foreign_tag(cells: Sequence[str]) -> Foreign | None:
    """The first cell of a `tag` column that holds its commonest unknown tag."""
    split = [cell.upper().replace("+", " ").split() for cell in cells]
    tags = _unknown((tag for own in split for tag in own), PENN_TAGS, most=0)
    if not tags:
        return None
    place = next(place for place, own in enumerate(split) if tags[0] in own)
    return Foreign(
        place,
        f"some values of 'tag' are {_described(tags)}. Give Penn tags (NN, VBD, ...), or rename "
        "the column, and the parser will tag the words itself.",
    )


def why_not_penn_english(trees: Sequence[Node]) -> str | None:
    """What shows that normalised trees are no English treebank in Penn's annotation."""
    sample = trees[:: len(trees) // _SAMPLE_TREES + 1]
    nodes = [node for tree in sample for node in bottom_up(tree) if node.label not in (EMPTY, ROOT)]
    step = "Only English trees in Penn's annotation can be used: convert these, or give others."
    if tags := _unknown((node.label for node in nodes if node.word is not None), PENN_TAGS):
        return f"the words' tags are {_described(tags)}. {step}"
    if labels := _unknown((category(node.label) for node in nodes if node.children), PENN_LABELS):
        examples = ", ".join(label[:20] for label in labels[:4])
        return f"the phrase labels ({examples}) are not the Penn Treebank's. {step}"
    foreign = first_foreign([[word for tree in sample for word, _ in tagged_words(tree)]])
    return foreign and foreign.cause
