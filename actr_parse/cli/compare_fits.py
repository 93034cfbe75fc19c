"""`actr-parse compare-fits`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def command(
    fits: Annotated[list[Path], Argument(metavar="FIT_DIR...", help="Folders that `fit` wrote.")],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Also write comparison.csv and a report here.")
    ] = None,
) -> None:
    """Rank fits of the same reading times by PSIS-LOO, the best first."""
    from actr_parse.commands.compare_fits import compare_fits
    from actr_parse.data.tables import write_table

    write_table(compare_fits(*fits, out=out).round(2), None)
