"""`actr-parse parse`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from actr_parse.errors import InputError

Treebanks = Annotated[
    list[str],
    Argument(metavar="TREEBANK...", help="Bracketed files, folders, or names: ptb-sample:train."),
]
MemoryName = Annotated[
    str | None,
    Option(metavar="NAME|FILE", help="shift-reduce (the default), paper, left-corner or a file."),
]
ModelMemory = Annotated[
    str | None,
    Option(metavar="NAME|FILE", help="left-corner, paper or a file [default: the model's own]."),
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


def refuse_to_replace(out: Path | None, *inputs: str | Path) -> None:
    """A result lacks much of what its input held, so it must not take the input's place."""
    for source in inputs:
        with suppress(OSError):  # a sentence or a corpus's name is no file
            if out and out.samefile(source):
                raise InputError(f"{out}: this is the input too. Give --out another name.")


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

    refuse_to_replace(out, text)
    trees = parse_text(text, memory, parser, beam, not no_lookahead, gaps, jobs)
    lines = "".join(f"{to_text(tree)}\n" for tree in trees)
    if out is None:
        print(lines, end="")
    else:
        with atomic_file(out) as scratch:
            scratch.write_text(lines, encoding="utf-8")
