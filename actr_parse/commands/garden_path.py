"""`garden-path`: what an ambiguous sentence costs a simulated reader beyond its control."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from actr_parse.analysis import sap
from actr_parse.analysis.garden_path import PAPER_PAIRS, Contrasts, effects_table, load_items
from actr_parse.commands.experiment import UNCONVERGED, labelled_words, simulate
from actr_parse.commands.outputs import Output, input_paths
from actr_parse.commands.read import ModelSource, reading_task
from actr_parse.data.tables import write_table
from actr_parse.files import StrPath
from actr_parse.jobs import as_long_job
from actr_parse.parsing.registry import MemorySource, ParserSource


@dataclass(frozen=True, repr=False)
class GardenPaths(Contrasts):
    """What `garden_path` returns. `effects` has a row for each pair, and `words` for each word.

    For the SAP Benchmark, `sap` holds the three tables of scores. `inputs` are the files read.
    """

    inputs: tuple[Path, ...] = ()

    def __repr__(self) -> str:
        tables = [self.effects.loc[:, :"effect_ms"].dropna(axis=1, how="all")]
        if self.sap:
            tables = [self.sap.constructions, self.sap.correlations]
        shown = [t.to_string(index=False, float_format="{:.2f}".format) for t in tables]
        if doubtful := int((self.effects["doubt"] != "").sum()):
            shown.append(f"{doubtful} pair(s) have a doubtful parse; the column `doubt` says why.")
        return "\n\n".join(shown if self.task.model.converged else [*shown, UNCONVERGED])

    def _repr_html_(self) -> str:
        from actr_parse.report.garden_path import garden_path_page

        return garden_path_page(self, brief=True).fragment()

    def write_tables(self, folder: Path) -> None:
        tables = {"words": self.words, "effects": self.effects}
        if self.sap:
            tables |= {f"sap-{name}": table for name, table in vars(self.sap).items()}
        for name, table in tables.items():
            write_table(table.round(4), folder / f"{name}.csv")

    def save(self, out: StrPath) -> None:
        """Write the tables, `report.html` and `figures/` into the folder `out`."""
        from actr_parse.report.garden_path import garden_path_page

        with Output(out, "garden-path", self.inputs).folder() as folder:
            self.write_tables(folder)
            garden_path_page(self).write(folder)


@as_long_job
def garden_path(
    items: StrPath | pd.DataFrame | None = None,
    model: ModelSource = None,
    memory: MemorySource = None,
    params: Any = None,
    *,
    parser: ParserSource = None,
    runs: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    cluster: Any = None,
    out: StrPath | None = None,
) -> GardenPaths:
    """Read each ambiguous sentence and its control, and compare them at the critical word.

    `items` is a table with `pair`, `condition`, `sentence`, `critical` and optionally
    `construction`; or "sap"; or None for the four pairs of Dotlačil & de Haan. `params` is a fit.
    `parser` and `runs` are as for `read`.
    """
    is_sap = isinstance(items, str) and items == "sap"
    inputs = input_paths(None if is_sap else items, model, memory, parser, params)
    if out is not None:
        Output(out, "garden-path", inputs).check(*() if is_sap else ["sap"])
    table = sap.sap_items() if is_sap else PAPER_PAIRS if items is None else items
    loaded = load_items(table, encoding=encoding, sheet=sheet)
    design = loaded.design
    task = reading_task(design.text, model, memory, params, parser=parser, jobs=jobs)
    simulated = simulate(design, task, seed, runs, jobs)
    words = labelled_words(simulated, **design.text.words[["pair", "construction"]])
    if task.parser.looks_ahead and task.settings.lookahead:
        words["timed_activation"] = words["activation"]
        words["activation"] = task.parser.lookahead_activation(task.text, task.settings, jobs)
    effects = effects_table(words, loaded.pairs, simulated)
    score = sap.score(effects) if is_sap else None
    result = GardenPaths(
        effects, words, score, loaded.pairs, simulated.reading.events, task, inputs
    )
    if out is not None:
        result.save(out)
    return result
