"""Penn-style bracketed text to trees, exactly as annotated."""

import re
from itertools import islice
from pathlib import Path

from actr_parse.errors import InputError
from actr_parse.files import StrPath, read_text
from actr_parse.trees.node import EMPTY, MAX_NESTING, Node

MAX_FILE_MB = 200  # the Wall Street Journal's trees take about 30 MB
MAX_TREE_TOKENS = 2000

# A backslash escapes nothing: MASC has tokens that end in one.
_PIECE = re.compile(
    r"""\(\s*([^\s()]+)\s+([^\s()]+)\s*\)      # a tag and its word
      | (\(\s*[^\s()]*)                        # a phrase opens
      | (\) | [^\s()]+)                        # it closes, or text strays
    """,
    re.VERBOSE,
)
_BANNER = re.compile(r"^\*x\*.*$", re.MULTILINE)  # the LDC's copyright box
_BARE_GAP = re.compile(r"(\([^\s()]+\s+)(-NONE-\s+[^\s()]+)\)")  # MASC: (NP-SBJ -NONE- *-1)


def parse_trees(text: str, source: str = "trees") -> list[Node]:
    """Every tree in `text`. An unlabelled root gets the label ''. `source` names it in errors."""
    if "*x*" in text:
        text = _BANNER.sub("", text)
    if f" {EMPTY} " in text:
        text = _BARE_GAP.sub(r"\1(\2))", text)

    def fault(piece: int, cause: str) -> InputError:
        start = next(islice(_PIECE.finditer(text), piece, None)).start()
        line = text.count("\n", 0, start) + 1
        return InputError(f"{source}, line {line}: {cause}.")

    unclosed = "unbalanced brackets: the tree that starts here is never closed"
    trees: list[Node] = []
    siblings = trees
    open_phrases: list[tuple[str, list[Node]]] = []
    first = tokens = 0
    for piece, match in enumerate(_PIECE.finditer(text)):
        tag, word, opening, other = match.groups()
        if word:
            if not open_phrases:
                raise fault(piece, f"'{word}' is outside any tree; are the brackets unbalanced?")
            siblings.append(Node(tag, (), word))
            tokens += 1
            if tokens > MAX_TREE_TOKENS:
                raise fault(first, f"this tree is unclosed or has over {MAX_TREE_TOKENS} tokens")
        elif opening:
            label = opening[1:].lstrip()
            if not open_phrases:
                first, tokens = piece, 0
            elif len(open_phrases) >= MAX_NESTING:
                raise fault(first, f"this tree is unclosed or nested more than {MAX_NESTING} deep")
            open_phrases.append((label, siblings))
            siblings = []
        elif other != ")":
            place = "has no tag of its own" if open_phrases else "is outside any bracketed tree"
            raise fault(piece, f"'{other[:40]}' {place}")
        elif open_phrases:
            label, parent = open_phrases.pop()
            if not siblings:
                raise fault(piece, f"'({label})' holds no word")
            parent.append(Node(label, tuple(siblings)))
            siblings = parent
        else:
            raise fault(piece, "unbalanced brackets: one ')' too many")
    if open_phrases:
        raise fault(first, unclosed)
    if not trees:
        raise InputError(f"{source}: holds no trees.")
    return trees


def read_trees(path: StrPath) -> list[Node]:
    """Every tree in a UTF-8 file."""
    if Path(path).is_file() and Path(path).stat().st_size > MAX_FILE_MB * 2**20:
        raise InputError(f"{path}: larger than {MAX_FILE_MB} MB. Split it into several files.")
    return parse_trees(read_text(path), str(path))
