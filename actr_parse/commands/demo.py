"""`demo`: a tour of the package on nothing but what it bundles."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from actr_parse.commands.calls import records_call
from actr_parse.commands.fit import Fit, fit
from actr_parse.commands.garden_path import GardenPaths, garden_path
from actr_parse.commands.outputs import Output
from actr_parse.data import corpora
from actr_parse.data.recordings.named import RELATIVE_CLAUSES
from actr_parse.data.tables import write_table
from actr_parse.files import StrPath
from actr_parse.progress import say
from actr_parse.report.demo import demo_page, traced_events

# Means and standard errors of Grodner & Gibson (2005), words 3 to 8, over all items and readers.
MEANS = Path(corpora.__file__).parent / "relative_clause_means.csv"
REFITTED = ("latency_factor", "latency_exponent", "rule_firing")
DRAWS = 3000  # so few data leave rule time and retrieval time hard to tell apart


@dataclass(frozen=True, repr=False)
class Demo:
    """`trace` has every event in the reading of one garden path, and `folder` the report."""

    garden_paths: GardenPaths
    trace: pd.DataFrame
    fit: Fit
    folder: Path

    def __repr__(self) -> str:
        return f"{self.garden_paths}\n\n{self.fit}"

    def _repr_html_(self) -> str:
        return demo_page(self.garden_paths, self.trace, self.fit).fragment()


def relative_clause_means() -> pd.DataFrame:
    """The twelve bundled means, on one subject relative and one object relative."""
    means = pd.read_csv(MEANS)
    return means.assign(item=1, sentence=means["condition"].map(RELATIVE_CLAUSES))


@records_call
def demo(out: StrPath = "demo") -> Demo:
    """Read four garden paths, trace one, fit a model, and write `report.html` into `out`."""
    output = Output(out, "demo")
    output.check()
    say("1/3 Reading four garden-path sentences and their controls")
    paths = garden_path()
    say("2/3 Fitting the model to Grodner & Gibson's relative clauses")
    # Twelve means cannot pin down a dozen parameters, so the rest keep their shipped values.
    fitted = fit(relative_clause_means(), paths.task.model, free=REFITTED, draws=DRAWS)
    output = output.place(fitted.converged)
    result = Demo(paths, traced_events(paths), fitted, Path(output.path))
    say("3/3 Drawing the report")
    with output.folder() as folder:
        paths.write_tables(folder)
        write_table(result.trace.round(1), folder / "trace.csv")
        (folder / "fit").mkdir()
        result.fit.write(folder / "fit")
        demo_page(paths, result.trace, result.fit).write(folder)
    return result
