"""The left-corner derivation that a memory stores: finer steps, with gaps and carried fillers.

A word takes up to six steps. Its tag and the word itself are generated. If a filler is carried, a
gap step says whether the word hosts its gap. The unary chain above the word follows, as a step of
its own since it depends on the word, and then the top and the bottom.
"""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from actr_parse.language.heads import head_index
from actr_parse.language.lemmas import lemma
from actr_parse.transitions.left_corner.binarise import CHAIN, PARTIAL, restore
from actr_parse.transitions.left_corner.decisions import (
    NULL,
    Decision,
    build_tree,
    fragments,
    oracle,
)
from actr_parse.trees.node import EMPTY, ROOT, Node, category, leaves

NONE = ""
SILENT_FILLER = "-REL"  # marks a clause whose wh-word is not spoken: "the man I saw"
# Final punctuation is lifted above the sentence, so that no early step must foresee it.
STOP = "STOP"
_STOPS = {".", "''"}
_FINITE = {"VP": {"VBD", "VBZ", "VBP", "MD", "VP-FIN"}, "S": {"VP-FIN", "S-FIN"}}
ADVERBIAL = "-ADV"
_ADJUNCTS = {"ADV", "TMP", "PRP", "LOC", "MNR"}
CLAUSES = {"S", "SBAR", "SBARQ", "SINV", "SQ"}


class Steps(NamedTuple):
    """`gap` names the phrase that is missing beside this word, and `chain` those above it."""

    word: str
    tag: str
    gap: str
    chain: str
    top: str
    bottom: str

    @property
    def names(self) -> tuple[str, ...]:
        """The outcomes in the order in which they are retrieved, and then the word's lemma."""
        return self.tag, self.word.lower(), *self[2:], lemma(self.word, plain_tag(self.tag))

    @property
    def decision(self) -> Decision:
        preterminal = self.chain + CHAIN + self.tag if self.chain else self.tag
        return Decision(self.word, preterminal, self.top, self.bottom)


def derivation(tree: Node) -> list[Steps]:
    """The steps for each word of a normalised tree."""
    gaps: dict[int, str] = {}
    _find_gaps(tree, count(), gaps)
    steps = []
    for place, (word, preterminal, top, bottom) in enumerate(oracle(marked(tree), head_index)):
        chain, _, tag = preterminal.rpartition(CHAIN)
        steps.append(Steps(word, tag, gaps.get(place, NONE), chain, top, bottom))
    return steps


def derived_tree(steps: Sequence[Steps]) -> Node:
    """The bare tree that the steps build, finished or not."""
    root = build_tree([step.decision for step in steps])
    return Node(ROOT, tuple(part for child in root.children for part in _unmarked(child)))


def partial_trees(steps: Sequence[Steps]) -> tuple[Node, ...]:
    """The store after the steps. A childless node is awaited; "word" stands for any one word."""
    trees = []
    for fragment in fragments([step.decision for step in steps]):
        whole = fragment._replace(label=fragment.label.lstrip(PARTIAL))
        trees += [part for child in restore(whole).children for part in _unmarked(child)]
    return tuple(trees)


def plain_tag(tag: str) -> str:
    """The treebank's own tag: IN for IN-CLAUSE."""
    return tag.removesuffix("-CLAUSE").removesuffix("-PASSIVE")


def marked(tree: Node) -> Node:
    """The tree without empty elements, its labels marked where they tell what comes next."""
    (root,) = _marked(tree)
    if len(root.children) > 1:
        return Node(ROOT, (Node(STOP, root.children),))
    (sentence,) = root.children
    end = len(sentence.children)
    while end > 1 and sentence.children[end - 1].label in _STOPS:
        end -= 1
    lifted = sentence._replace(children=sentence.children[:end])
    for stop in sentence.children[end:]:
        lifted = Node(STOP, (lifted, stop))
    return Node(ROOT, (lifted,))


def _marked(node: Node, perfect: bool = False) -> list[Node]:
    if node.word is not None:
        return [] if node.label == EMPTY else [node]
    verbs = [child for child in node.children if child.label.startswith("VB")]
    after_have = lemma(verbs[0].word or "", verbs[0].label) == "have" if verbs else perfect
    parts = [_marked(child, after_have and child.label == "VP") for child in node.children]
    children = tuple(child for part in parts for child in part)
    if not children:
        return []
    label, functions = category(node.label), set(node.label.split("-")[1:])
    if label == "SBAR" and children[0].label == "IN":
        children = (children[0]._replace(label="IN-CLAUSE"), *children[1:])
    if label == "VP" and not perfect:
        children = tuple(
            c._replace(label="VBN-PASSIVE") if c.label == "VBN" else c for c in children
        )
    if label == "SBAR" and not parts[0] and node.children[0].label.startswith("WH"):
        label += SILENT_FILLER
    elif label == "SBAR" and functions & _ADJUNCTS:
        label += ADVERBIAL
    elif label == "NP" and children[-1].label == "POS":
        label += "-POS"
    elif label == "NP" and "TMP" in functions:
        label += "-TMP"
    elif any(child.label in _FINITE.get(label, ()) for child in children):
        label += "-FIN"
    return [Node(label, children)]


def _unmarked(tree: Node) -> list[Node]:
    """Plain categories, with lifted punctuation back inside the sentence."""
    done: list[list[Node]] = []
    waiting = [(tree, False)]  # a parser's trees can outgrow Python's recursion limit
    while waiting:
        node, opened = waiting.pop()
        if node.word is not None:
            done.append([node._replace(label=plain_tag(node.label))])
        elif not opened:
            waiting.append((node, True))
            waiting.extend((child, False) for child in reversed(node.children))
        else:
            first = len(done) - len(node.children)
            children = [child for part in done[first:] for child in part]
            del done[first:]
            if node.label.lstrip(PARTIAL) != STOP:
                label = "word" if node.label == NULL else category(node.label.lstrip(PARTIAL))
                children = [Node(label, tuple(children))]
            elif (
                children
                and children[0].children
                and not any(child.children for child in children[1:])
            ):
                children = [Node(children[0].label, (*children[0].children, *children[1:]))]
            done.append(children)
    return done[0]


def _find_gaps(node: Node, places: Iterator[int], gaps: dict[int, str]) -> int | None:
    """The place of the node's head word. Each wh-gap is entered at the head of its phrase.

    That is the verb or preposition which takes the filler, where readers retrieve it.
    """
    if node.word is not None:
        return None if node.label == EMPTY else next(places)
    heads = [_find_gaps(child, places, gaps) for child in node.children]
    spoken = [i for i, head in enumerate(heads) if head is not None]
    if not spoken:
        return None
    host = heads[spoken[head_index(node.label, [node.children[i].label for i in spoken])]]
    for child, head in zip(node.children, heads, strict=True):
        if head is None and host is not None and _is_wh_gap(child):
            gaps.setdefault(host, category(child.label) + "-SBJ" * ("-SBJ" in child.label))
    return host


def _is_wh_gap(empty: Node) -> bool:
    traced = any((leaf.word or "").startswith("*T*") for leaf in leaves(empty))
    return traced and empty.word is None and category(empty.label) not in {*CLAUSES, "VP"}
