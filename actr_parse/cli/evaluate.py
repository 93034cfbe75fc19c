"""`actr-parse evaluate`."""

import json
from typing import Annotated

from typer import Option

from actr_parse.cli.data_options import Encoding
from actr_parse.cli.options import Beam, MemoryName, NoLookahead, ParserName, Treebanks

_LINES = """\
precision         {precision:.2f}
recall            {recall:.2f}
F1                {f1:.2f}
tag accuracy      {tag_accuracy:.2f}
sentences         {sentences:,} ({failed:,} failed)
words             {words:,}
words per second  {speed}"""


def command(
    treebank: Treebanks,
    memory: MemoryName = None,
    parser: ParserName = None,
    beam: Beam = None,
    gold_tags: Annotated[bool, Option("--gold-tags", help="Use the treebank's tags.")] = False,
    no_lookahead: NoLookahead = False,
    allow_seen: Annotated[
        bool, Option("--allow-seen", help="Score even trees that the memory was harvested from.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print the scores as JSON.")] = False,
    jobs: Annotated[int, Option(metavar="N", help="Processes to use.")] = 1,
    encoding: Encoding = None,
) -> None:
    """Score a parser's brackets against a treebank, by EVALB's rules."""
    from actr_parse.commands.evaluate import evaluate

    scores = evaluate(
        treebank, memory, parser, beam, gold_tags, not no_lookahead, allow_seen, jobs,
        encoding=encoding,
    ).to_dict()  # fmt: skip
    speed = scores["words_per_second"]
    shown = "not measured in a resumed run" if speed is None else f"{speed:,.0f}"
    print(json.dumps(scores) if as_json else _LINES.format(**scores, speed=shown))
