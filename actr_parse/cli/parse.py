"""`actr-parse parse`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Treebanks = Annotated[
    list[str],
    Argument(metavar="TREEBANK...", help="Bracketed files, folders, or names: ptb-sample:train."),
]
MemoryName = Annotated[
    str | None,
    Option(metavar="NAME|FILE", help="shift-reduce (the default), paper, left-corner or a file."),
]
ParserName = Annotated[
    str | None, Option(metavar="NAME|FILE", help="In place of a memory: neural, pcfg or a file.")
]
Beam = Annotated[
    int | None, Option(metavar="N", help="Parses kept at each word [default: the parser's own].")
]
NoLookahead = Annotated[
    bool,
    Option("--no-lookahead", help="Hide the next word; the default memory becomes left-corner."),
]
Jobs = Annotated[int, Option(metavar="N", help="Processes to use.")]


def command(
    text: Annotated[str, Argument(help="A sentence, a text file, a table, trees or a corpus.")],
    memory: MemoryName = None,
    parser: ParserName = None,
    beam: Beam = None,
    no_lookahead: NoLookahead = False,
    gaps: Annotated[bool, Option("--gaps", help="Show a shift-reduce parse's gaps.")] = False,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the trees here.")] = None,
    jobs: Jobs = 1,
) -> None:
    """Parse a text: one bracketed tree a line."""
    from actr_parse.commands.parse import parse_text
    from actr_parse.files import atomic_file
    from actr_parse.trees.node import to_text

    trees = parse_text(text, memory, parser, beam, not no_lookahead, gaps, jobs)
    lines = "".join(f"{to_text(tree)}\n" for tree in trees)
    if out is None:
        print(lines, end="")
    else:
        with atomic_file(out) as scratch:
            scratch.write_text(lines, encoding="utf-8")
