"""`actr-parse harvest`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from actr_parse.cli.data_options import Encoding
from actr_parse.cli.options import Jobs, Treebanks
from actr_parse.progress import say


def command(
    treebank: Treebanks,
    out: Annotated[Path, Option(metavar="FILE", help="The memory file to write.")],
    system: Annotated[
        str | None,
        Option(metavar="NAME", help="left-corner (the default) or shift-reduce."),
    ] = None,
    preset: Annotated[
        str | None,
        Option(metavar="NAME", help="Implies shift-reduce: learned (its default) or paper."),
    ] = None,
    learn: Annotated[
        bool, Option("--learn", help="Implies shift-reduce: learn its cue weights and noise.")
    ] = False,
    jobs: Jobs = None,
    encoding: Encoding = None,
) -> None:
    """Turn a treebank into a memory of parsing steps."""
    from actr_parse.commands.harvest import harvest

    memory = harvest(treebank, out, system, preset, learn, jobs, encoding=encoding)
    say(f"Wrote {out}: a {memory.summary}.")
    for reason, count in memory.provenance.left_out.items():
        say(f"Trees left out: {count:,} ({reason}).")
