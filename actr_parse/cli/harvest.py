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
    system: Annotated[str, Option(metavar="NAME", help="shift-reduce or left-corner.")] = (
        "shift-reduce"
    ),
    preset: Annotated[
        str | None,
        Option(metavar="NAME", help="For shift-reduce: learned (the default) or paper."),
    ] = None,
    learn: Annotated[
        bool, Option("--learn", help="Learn the cue weights and the noise from these trees.")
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
