"""`actr-parse parse`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from actr_parse.cli.data_options import Encoding, Sheet
from actr_parse.cli.options import Beam, Jobs, MemoryName, NoLookahead, ParserName, Text


def command(
    text: Text,
    memory: MemoryName = None,
    parser: ParserName = None,
    beam: Beam = None,
    no_lookahead: NoLookahead = False,
    gaps: Annotated[bool, Option("--gaps", help="Show a shift-reduce parse's gaps.")] = False,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the trees here.")] = None,
    jobs: Jobs = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """Parse a text: one bracketed tree a line."""
    from actr_parse.commands.outputs import output_file
    from actr_parse.commands.parse import parse_text
    from actr_parse.data.stimuli import load_text
    from actr_parse.files import atomic_file
    from actr_parse.trees.node import to_text

    with output_file(out, "parse", text, memory, parser):
        shown = load_text(text, encoding=encoding, sheet=sheet)
        trees = parse_text(shown, memory, parser, beam, not no_lookahead, gaps, jobs)
        lines = "".join(f"{to_text(tree)}\n" for tree in trees)
        if out is None:
            print(lines, end="")
        else:
            with atomic_file(out) as scratch:
                scratch.write_text(lines, encoding="utf-8")
