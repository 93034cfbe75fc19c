"""`actr-parse surprisal`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from actr_parse.cli.data_options import Encoding, Sheet
from actr_parse.cli.options import Beam, Jobs, Text


def command(
    text: Text,
    parser: Annotated[
        str,
        Option(
            metavar="NAME|FILE",
            help="neural, pcfg, left-corner, a parser or memory file, or a rival: "
            "length, frequency, ngram, gpt2, boston.",
        ),
    ] = "neural",
    beam: Beam = None,
    max_depth: Annotated[
        int | None, Option(metavar="N", help="A neural parser's depth bound [default: its own].")
    ] = None,
    out: Annotated[Path | None, Option(metavar="CSV", help="Write the table here.")] = None,
    jobs: Jobs = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """Surprisal, entropy and depth for each word of a text."""
    from actr_parse.commands.outputs import output_file
    from actr_parse.commands.surprisal import surprisal
    from actr_parse.data.tables import write_table

    with output_file(out, "surprisal", text, parser):
        words = surprisal(text, parser, beam, jobs, max_depth, encoding=encoding, sheet=sheet)
        write_table(words, out)
