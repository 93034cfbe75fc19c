"""What is wrong with a tree as the analysis of an English sentence."""

from actr_parse.trees.node import Node, bottom_up, category, leaves

FINITE_TAGS = {"VBD", "VBP", "VBZ", "MD"}
_CLAUSES = {"S", "SINV", "SQ", "SBARQ"}
_SUBJECTS = {"NP", "S", "SBAR"}
_LONGEST_FRAGMENT = 5  # tokens without a verb that pass as a heading or an exclamation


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


def doubt(tree: Node, failed: bool = False) -> str:
    """Why a parser's final tree should be looked at, or nothing if it looks like a sentence."""
    if failed:
        return "no parse covers the whole sentence"
    found = faults(tree)
    has_verb = any(leaf.label in FINITE_TAGS for leaf in leaves(tree))
    tops = [child for child in tree.children if child.children]
    is_sentence = any(_is_main_clause(child) for child in tops)
    if not found and not is_sentence and (has_verb or len(leaves(tree)) > _LONGEST_FRAGMENT):
        found.append("there is no main clause")
    return "; ".join(dict.fromkeys(found))


def _is_main_clause(phrase: Node) -> bool:
    """An imperative counts, but not a phrase that only has a participle."""
    if category(phrase.label) != "S":
        return category(phrase.label) in _CLAUSES
    verbs = [child for child in phrase.children if category(child.label) == "VP"]
    return not verbs or any(
        leaf.label in (*FINITE_TAGS, "VB") for verb in verbs for leaf in leaves(verb)[:3]
    )
