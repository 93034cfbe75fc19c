"""`actr-parse garden-path`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from actr_parse.cli.data_options import Encoding, Sheet
from actr_parse.cli.options import Jobs, ModelMemory, ParserName
from actr_parse.progress import say

_ITEMS = (
    "A table with the columns pair, condition (ambiguous or control), sentence and critical (a "
    "word number from 1); or `sap`. By default, the four pairs of Dotlačil & de Haan."
)


def command(
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the tables and the report.")],
    items: Annotated[str | None, Argument(metavar="[ITEMS]", help=_ITEMS)] = None,
    model: Annotated[str | None, Option(metavar="NAME|FILE", help="The reading model.")] = None,
    memory: ModelMemory = None,
    parser: ParserName = None,
    params: Annotated[
        Path | None, Option(metavar="FIT_DIR", help="Use the parameters of this fit.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="For a model with noise.")] = 0,
    jobs: Jobs = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """Compare ambiguous sentences with their controls, in activation and in reading time."""
    from actr_parse.commands.garden_path import garden_path

    paths = garden_path(
        items, model, memory, params, parser=parser, seed=seed, jobs=jobs, out=out,
        encoding=encoding, sheet=sheet,
    )  # fmt: skip
    print(paths)
    say(f"Report: {out / 'report.html'}")
