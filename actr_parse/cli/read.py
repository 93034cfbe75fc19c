"""`actr-parse read`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from actr_parse.cli.data_options import Encoding, Sheet
from actr_parse.cli.options import (
    Jobs,
    Model,
    ModelMemory,
    Params,
    ParserName,
    Predictors,
    Runs,
    Seed,
    Text,
)


def command(
    text: Text,
    model: Model = None,
    memory: ModelMemory = None,
    parser: ParserName = None,
    params: Params = None,
    engine: Annotated[
        str, Option(metavar="schedule|pyactr", help="pyactr simulates every word, and is slower.")
    ] = "schedule",
    trace: Annotated[
        bool, Option("--trace", help="Show the events of one run in pyactr, on standard error.")
    ] = False,
    off: Annotated[
        list[str] | None,
        Option(metavar="PROCESS", help="Let lexical, parsing, wh, ... take no time. Repeatable."),
    ] = None,
    practice: Annotated[
        float | None, Option(metavar="WORDS", help="Words read before each item; 0 is a novice.")
    ] = None,
    predictors: Predictors = None,
    runs: Runs = None,
    seed: Seed = 0,
    out: Annotated[Path | None, Option(metavar="CSV", help="Also .tsv or .xlsx.")] = None,
    jobs: Jobs = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """Predict the reading time of each word."""
    from actr_parse.commands.outputs import output_file
    from actr_parse.commands.read import read_with_events, reading_task
    from actr_parse.data.tables import write_table
    from actr_parse.progress import say

    with output_file(out, "read", text, model, memory, parser, predictors):
        task = reading_task(
            text, model, memory, params, parser=parser, off=off or (), practice=practice,
            predictors=predictors or (), jobs=jobs, encoding=encoding, sheet=sheet,
        )  # fmt: skip
        engine = "pyactr" if trace and engine == "schedule" else engine
        reading = read_with_events(task, engine, seed, jobs, runs)
        if trace:
            say(reading.trace_text())
        write_table(reading.words, out)
