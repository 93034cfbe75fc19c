"""`actr-parse parse`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from actr_parse.cli.options import (
    Beam,
    Jobs,
    MemoryName,
    NoLookahead,
    ParserName,
    Text,
    refuse_to_replace,
)


def command(
    text: Text,
    memory: MemoryName = None,
    parser: ParserName = None,
    beam: Beam = None,
    no_lookahead: NoLookahead = False,
    gaps: Annotated[bool, Option("--gaps", help="Show a shift-reduce parse's gaps.")] = False,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the trees here.")] = None,
    jobs: Jobs = None,
) -> None:
    """Parse a text: one bracketed tree a line."""
    from actr_parse.commands.parse import parse_text
    from actr_parse.files import atomic_file
    from actr_parse.trees.node import to_text

    refuse_to_replace(out, text)
    trees = parse_text(text, memory, parser, beam, not no_lookahead, gaps, jobs)
    lines = "".join(f"{to_text(tree)}\n" for tree in trees)
    if out is None:
        print(lines, end="")
    else:
        with atomic_file(out) as scratch:
            scratch.write_text(lines, encoding="utf-8")
