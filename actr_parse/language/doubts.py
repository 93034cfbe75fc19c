"""What is wrong with a tree as the analysis of an English sentence."""

from actr_parse.trees.node import Node, bottom_up, category, leaves

FINITE_TAGS = {"VBD", "VBP", "VBZ", "MD"}
_CLAUSES = {"S", "SINV", "SQ", "SBARQ"}
_SUBJECTS = {"NP", "S", "SBAR"}


def _is_finite(phrase: Node) -> bool:
    return category(phrase.label) == "VP" and any(
        child.label in FINITE_TAGS or _is_finite(child) for child in phrase.children[:2]
    )


def _lacks_subject(clause: Node) -> bool:
    verbs = [place for place, child in enumerate(clause.children) if _is_finite(child)]
    before = clause.children[: verbs[0]] if verbs else ()
    subjects = [c for c in before if "-SBJ" in c.label or category(c.label) in _SUBJECTS]
    return bool(verbs) and not subjects


def faults(tree: Node) -> list[str]:
    """What no sentence or fragment can have, such as a finite verb without a subject."""
    found = []
    for node in bottom_up(tree):
        kind = category(node.label)
        has_filler = kind in ("SBAR", "SBARQ") and any(c.label[:2] == "WH" for c in node.children)
        for child in node.children:
            if _is_finite(child) and kind not in (*_CLAUSES, "VP", "PRN", "UCP"):
                found.append(f"“{_first_word(child)}” is a finite verb outside any clause")
            elif category(child.label) == "S" and not has_filler and _lacks_subject(child):
                verb = _first_word(next(filter(_is_finite, child.children)))
                found.append(f"“{verb}” has no subject")
    return found


def _first_word(phrase: Node) -> str | None:
    return next((leaf.word for leaf in leaves(phrase) if leaf.label in FINITE_TAGS), None)
