"""What is wrong with a tree as the analysis of an English sentence."""

from collections.abc import Iterator

from actr_parse.trees.node import Node, bottom_up, category, leaves

FINITE_TAGS = {"VBD", "VBP", "VBZ", "MD"}
_CLAUSES = {"S", "SINV", "SQ", "SBARQ"}
_SUBJECTS = {"NP", "S", "SBAR"}
_VERBLESS = {"NP", "ADJP", "ADVP", "PP"}
_COMPLEMENTISERS = {"that", "whether", "for"}
_LONGEST_FRAGMENT = 5  # tokens without a verb that pass as a heading or an exclamation


def _is_finite(phrase: Node) -> bool:
    return category(phrase.label) == "VP" and any(
        child.label in FINITE_TAGS or _is_finite(child) for child in phrase.children[:2]
    )


def _first_verb(phrase: Node) -> str | None:
    return next((leaf.word for leaf in leaves(phrase) if leaf.label in FINITE_TAGS), None)


def _subjects(clause: Node) -> list[Node] | None:
    """What stands before a clause's finite verb and could be its subject; None without one."""
    verbs = [place for place, child in enumerate(clause.children) if _is_finite(child)]
    if category(clause.label) != "S" or not verbs:
        return None
    before = clause.children[: verbs[0]]
    return [c for c in before if "-SBJ" in c.label or category(c.label) in _SUBJECTS]


def _is_adverbial(phrase: Node) -> bool:
    """A clause that opens with "while" or "because", and not with "that" or "what"."""
    first = phrase.children[0] if phrase.children and category(phrase.label) == "SBAR" else phrase
    return first.label == "IN" and (first.word or "").lower() not in _COMPLEMENTISERS


def _no_subject(clause: Node) -> str:
    return f"“{_first_verb(next(filter(_is_finite, clause.children)))}” has no subject"


def omissions(tree: Node) -> list[str]:
    """What is missing: a finite verb's subject or clause, or a sentence's main clause."""
    found = []
    for node in bottom_up(tree):
        kind = category(node.label)
        has_filler = kind in ("SBAR", "SBARQ") and any(c.label[:2] == "WH" for c in node.children)
        for child in node.children:
            if _is_finite(child) and kind not in (*_CLAUSES, "VP", "PRN", "UCP"):
                found.append(f"“{_first_verb(child)}” is a finite verb outside any clause")
            elif not has_filler and _subjects(child) == []:
                found.append(_no_subject(child))
    is_sentence = any(_is_main_clause(child) for child in tree.children if child.children)
    is_fragment = not _first_verb(tree) and len(leaves(tree)) <= _LONGEST_FRAGMENT
    if not (found or is_sentence or is_fragment):
        found.append("there is no main clause")
    return found


def _misplacements(phrase: Node) -> Iterator[str]:
    """A finite verb after an adverbial clause alone, in another verb's phrase, or in a noun's."""
    if (subjects := _subjects(phrase)) and all(map(_is_adverbial, subjects)):
        yield _no_subject(phrase)
    kind, follows_verb = category(phrase.label), False
    for place, child in enumerate(phrase.children):
        in_verbs = kind == "VP" and follows_verb and _is_finite(child)
        if in_verbs or (place and kind in _VERBLESS and child.label in FINITE_TAGS):
            yield f"“{_first_verb(child)}” is a finite verb outside any clause"
        joins = child.label in ("CC", "CONJP") or not child.label[:1].isalpha()
        follows_verb = not joins and (follows_verb or child.label.startswith(("V", "MD")))


def doubt(tree: Node, failed: bool = False) -> str:
    """Why a parser's final tree should be looked at, or nothing if it looks like a sentence."""
    if failed:
        return "no parse covers the whole sentence"
    misplaced = [fault for node in bottom_up(tree) for fault in _misplacements(node)]
    return "; ".join(dict.fromkeys(omissions(tree) + misplaced))


def _is_main_clause(phrase: Node) -> bool:
    """An imperative counts, but not a phrase that only has a participle."""
    if category(phrase.label) != "S":
        return category(phrase.label) in _CLAUSES
    verbs = [child for child in phrase.children if category(child.label) == "VP"]
    return not verbs or any(
        leaf.label in (*FINITE_TAGS, "VB") for verb in verbs for leaf in leaves(verb)[:3]
    )
