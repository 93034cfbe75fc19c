"""`actr-parse compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from actr_parse.cli import data_options
from actr_parse.cli.options import Jobs
from actr_parse.cli.stopping import NOT_CONVERGED
from actr_parse.progress import say


def command(
    data: Annotated[
        str, Argument(metavar="DATA", help="A corpus name, a table, a lab's export or a folder.")
    ],
    predictors: Annotated[
        list[str],
        Option(
            metavar="CSV...",
            help="Word tables, as [NAME=]FILE[:COLUMN], or names such as gpt2, pcfg and neural.",
        ),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the tables and the report.")],
    # An option takes one value, so those after the first arrive as arguments.
    more: Annotated[list[str] | None, Argument(hidden=True, metavar="CSV")] = None,
    control: Annotated[
        list[str] | None, Option(metavar="CSV", help="A predictor for the baseline. Repeat it.")
    ] = None,
    formula: Annotated[
        str,
        Option(
            metavar="TEXT",
            help="An lme4-style formula, or lexical, table-4, appendix-d1, -d2 or -d3.",
        ),
    ] = "lexical",
    spillover: Annotated[
        int | None,
        Option(metavar="N", help="Earlier words that count. [default: 2 for lexical, else 0]"),
    ] = None,
    sentence_edges: Annotated[
        bool | None,
        Option(help="Keep sentences' first and last words. [default: not in the papers' presets]"),
    ] = None,
    items: data_options.Items = None,
    column: data_options.Column = None,
    text: data_options.Text = None,
    measure: data_options.Measure = None,
    alignment: data_options.Alignment = "realigned",
    experiments: data_options.Experiments = None,
    encoding: data_options.Encoding = None,
    sheet: data_options.Sheet = None,
    min_rt: data_options.MinRt = None,
    max_rt: data_options.MaxRt = None,
    max_sd: data_options.MaxSd = None,
    min_accuracy: data_options.MinAccuracy = None,
    seed: Annotated[int, Option(metavar="N", help="Of the permutation tests.")] = 0,
    jobs: Jobs = None,
) -> None:
    """Test what each predictor adds to a baseline and to the others.

    Exits 3 if a mixed model did not converge.
    """
    from actr_parse.commands.compare import compare

    result = compare(
        data, [*predictors, *(more or [])], controls=control or [], formula=formula,
        spillover=spillover, sentence_edges=sentence_edges, seed=seed, jobs=jobs, out=out,
        items=items, columns=column, text=text, measure=measure, alignment=alignment,
        experiments=experiments, min_rt=min_rt, max_rt=max_rt, max_sd=max_sd,
        min_accuracy=min_accuracy, encoding=encoding, sheet=sheet,
    )  # fmt: skip
    print(result)
    say(f"Report: {(result.folder or out) / 'report.html'}")
    if not result.converged:
        say("error: a model did not converge; do not use its tests. Try fewer random slopes.")
        raise Exit(NOT_CONVERGED)
