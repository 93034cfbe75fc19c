"""`actr-parse garden-path`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from actr_parse.cli.data_options import Encoding, Sheet
from actr_parse.cli.options import Jobs, Model, ModelMemory, Params, ParserName, Runs, Seed
from actr_parse.progress import say

_ITEMS = (
    "A table with the columns pair, condition (ambiguous or control), sentence and critical (a "
    "word number from 1); or `sap`. By default, the four pairs of Dotlačil & de Haan."
)


def command(
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the tables and the report.")],
    items: Annotated[str | None, Argument(metavar="[ITEMS]", help=_ITEMS)] = None,
    model: Model = None,
    memory: ModelMemory = None,
    parser: ParserName = None,
    params: Params = None,
    runs: Runs = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """Compare ambiguous sentences with their controls, in activation and in reading time."""
    from actr_parse.commands.garden_path import garden_path

    paths = garden_path(
        items, model, memory, params, parser=parser, runs=runs, seed=seed, jobs=jobs, out=out,
        encoding=encoding, sheet=sheet,
    )  # fmt: skip
    print(paths)
    say(f"Report: {out / 'report.html'}")
