"""Penn-style bracketed text to trees, exactly as annotated."""

import re
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from actr_parse.errors import InputError
from actr_parse.files import StrPath, read_text
from actr_parse.trees.node import EMPTY, MAX_NESTING, Node

MAX_FILE_MB = 200  # the Wall Street Journal's trees take about 30 MB
MAX_TREE_TOKENS = 2000

# What lies between one "(" and the next. A backslash escapes nothing: MASC's tokens can end in one.
# Only ASCII white space splits a token; other kinds, such as a no-break space, may lie within one.
_TOKEN = r"[^\s)]+(?:[^\S \t\n\r\f\v]+[^\s)]+)*"
_PIECE = re.compile(rf"\s*(?P<label>[^\s)]*)(?:\s+(?P<word>{_TOKEN})\s*\))?(?P<closing>[\s)]*)")
_COMMENT = re.compile(r"^(?:\*x\*|#(?!\s*\))|%%|;;).*", re.MULTILINE)  # *x* is the LDC's banner
_FIRST_OPENING = re.compile(r"^([ \t]*)\((\s*\(|ROOT|TOP)?", re.MULTILINE)
_OTHER_FORMATS = {
    "CoNLL-U dependencies": r"(?:#.*\n\s*)*1(?:-\d)?"
    r"(?:\t[^\t\n]*){4}\t(?:_|\S+=\S+)\t[\d_]+\t\S+\t",
    "Negra's export format": r"(?:%%.*\n\s*)*#(?:FORMAT|BOT|BOS) ",
    "XML": r"<\?xml |<corpus[ >]",
}
_BARE_GAP = re.compile(r"(\([^\s()]+\s+)(-NONE-\s+[^\s()]+)\)")  # MASC: (NP-SBJ -NONE- *-1)


@lru_cache(maxsize=2**16)
def _understood(piece: str) -> tuple[str, Node | None, int, str]:
    """The label, the preterminal if it is one, how many phrases then close, and any stray text."""
    match = _PIECE.match(piece)
    assert match  # every part of the pattern is optional
    label, word, closing = match.groups()
    return label, Node(label, (), word) if word else None, closing.count(")"), piece[match.end() :]


def refuse_other_formats(text: str, source: str) -> None:
    """Treebanks that are not in brackets."""
    for name, start in _OTHER_FORMATS.items():
        if re.match(rf"\s*(?:{start})", text):
            raise InputError(
                f"{source}: holds {name}, which cannot be read. Give English phrase-structure "
                "trees in Penn Treebank brackets or, for a text, its sentences one to a line."
            )


def parse_trees(text: str, source: str = "trees", faults: list[str] | None = None) -> list[Node]:
    """Every tree in `text`. An unlabelled root gets the label ''. `source` names it in errors.

    With `faults`, a faulty tree is left out and its place and cause are added to that list.
    """
    refuse_other_formats(text, source)
    text = _COMMENT.sub("", text)
    if f" {EMPTY} " in text:
        text = _BARE_GAP.sub(r"\1(\2))", text)
    try:
        return _all_trees(text, source, 1)
    except InputError:
        starts = _tree_starts(text)
        if faults is None or not starts or text[: starts[0]].strip():
            raise
    trees, line = [], 1
    for start, stop in pairwise([0, *starts[1:], len(text)]):
        part = text[start:stop]
        try:
            trees += _all_trees(part, source, line)
        except InputError as error:
            if stop == len(text) and part.count("(") > part.count(")"):
                raise InputError(f"{error} Was the file cut short? Copy it again.") from None
            faults.append(str(error))
        line += part.count("\n")
    return trees


def _tree_starts(text: str) -> list[int]:
    """Where lines open as the first tree's does. Brackets cannot tell, once one is missing."""
    first = _FIRST_OPENING.search(text)
    if not first:
        return []
    indent, root = first.groups("")
    opening = r"\s*\(" if root.endswith("(") else root
    return [match.start() for match in re.finditer(rf"^{indent}\({opening}", text, re.MULTILINE)]


def _all_trees(text: str, source: str, first_line: int) -> list[Node]:
    pieces = text.split("(")

    def fault(place: int, cause: str, stray: str = "") -> InputError:
        before = "".join(pieces[:place]) + pieces[place].rstrip().removesuffix(stray)
        line = before.count("\n") + first_line
        return InputError(f"{source}, line {line}: {cause}.")

    def stray_fault(place: int, stray: str, inside: bool) -> InputError:
        cause = "has no tag of its own" if inside else "is outside any bracketed tree"
        return fault(place, f"'{stray.split()[0][:40]}' {cause}", stray)

    if pieces[0].strip():
        raise stray_fault(0, pieces[0].strip(), inside=False)
    trees: list[Node] = []
    siblings = trees
    open_phrases: list[tuple[str, list[Node]]] = []
    first = tokens = 0
    for place in range(1, len(pieces)):
        label, leaf, closes, stray = _understood(pieces[place].rstrip())
        if not open_phrases:
            if leaf:
                raise fault(place, f"'{leaf.word}' is outside any tree; are brackets unbalanced?")
            first, tokens = place, 0
        if leaf:
            siblings.append(leaf)
            tokens += 1
            if tokens > MAX_TREE_TOKENS:
                raise fault(first, f"this tree is unclosed or has over {MAX_TREE_TOKENS} tokens")
        elif closes:
            raise fault(place, f"'({label})' holds no word")
        elif len(open_phrases) >= MAX_NESTING:
            raise fault(first, f"this tree is unclosed or nested more than {MAX_NESTING} deep")
        else:
            open_phrases.append((label, siblings))
            siblings = []
        if closes > len(open_phrases):
            raise fault(place, "unbalanced brackets: one ')' too many", stray)
        for _ in range(closes):
            label, parent = open_phrases.pop()
            parent.append(Node(label, tuple(siblings)))
            siblings = parent
        if stray:
            raise stray_fault(place, stray, inside=bool(open_phrases))
    if open_phrases:
        raise fault(first, "unbalanced brackets: the tree that starts here is never closed")
    if not trees:
        raise InputError(f"{source}: holds no trees.")
    return trees


def read_trees(
    path: StrPath, encoding: str | None = None, faults: list[str] | None = None
) -> list[Node]:
    """Every tree in a file, which is UTF-8 unless `encoding` names another."""
    if Path(path).is_file() and Path(path).stat().st_size > MAX_FILE_MB * 2**20:
        raise InputError(f"{path}: larger than {MAX_FILE_MB} MB. Split it into several files.")
    if Path(path).suffix.lower() in (".gz", ".bz2", ".xz", ".zip", ".tgz"):
        raise InputError(f"{path}: is compressed. Unpack it first.")
    return parse_trees(read_text(path, encoding), str(path), faults)
