"""`actr-parse demo`."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from actr_parse.cli.stopping import NOT_CONVERGED
from actr_parse.progress import say


def command(
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write.")] = Path("demo"),
) -> None:
    """A tour that needs no download: garden paths, a traced sentence and a Bayesian fit."""
    from actr_parse.commands.demo import demo

    result = demo(out)
    print(result)
    say(f"Open {result.folder / 'report.html'} in a browser.")
    if not result.fit.converged:
        raise Exit(NOT_CONVERGED)
