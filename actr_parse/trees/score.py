"""Labelled bracket scores by EVALB's rules."""

from collections import Counter
from itertools import accumulate

from actr_parse.trees.node import EMPTY, ROOT, Node, category, tagged_words

_UNSCORED_TAGS = {",", ":", ".", "``", "''"}
_UNSCORED_LABELS = {ROOT, "TOP", ""}


def _brackets(tree: Node, scored_before: list[int]) -> Counter[tuple[str, int, int]]:
    found: Counter[tuple[str, int, int]] = Counter()
    token = 0
    pending: list[tuple[Node, int | None]] = [(tree, None)]
    while pending:
        node, start = pending.pop()
        if node.word is not None:
            token += node.label != EMPTY
        elif start is None:
            pending.append((node, scored_before[token]))
            pending += [(child, None) for child in reversed(node.children)]
        elif (
            start < scored_before[token] and (kind := category(node.label)) not in _UNSCORED_LABELS
        ):
            found["ADVP" if kind == "PRT" else kind, start, scored_before[token]] += 1
    return found


def bracket_counts(gold: Node, guess: Node) -> tuple[int, int, int]:
    """How many brackets match, are in `gold`, and are in `guess`.

    Roots, preterminals, empty elements, function tags and punctuation do not count, and PRT equals
    ADVP. The gold tags say what is punctuation, so a mistagged mark cannot shift the spans.
    """
    tags = [tag for _, tag in tagged_words(gold)]
    if len(tags) != len(tagged_words(guess)):
        raise ValueError("The two trees have different numbers of tokens.")
    scored_before = [0, *accumulate(int(tag not in _UNSCORED_TAGS) for tag in tags)]
    wanted, guessed = _brackets(gold, scored_before), _brackets(guess, scored_before)
    return (wanted & guessed).total(), wanted.total(), guessed.total()


def precision_recall_f1(matched: int, gold: int, guessed: int) -> tuple[float, float, float]:
    """Percentages, from `bracket_counts` summed over sentences."""
    return (
        100 * matched / max(guessed, 1),
        100 * matched / max(gold, 1),
        200 * matched / max(gold + guessed, 1),
    )
