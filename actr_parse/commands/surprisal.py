"""`surprisal`: how unexpected each word is, by a parser or another predictor."""

from typing import Any

import pandas as pd

from actr_parse.data.stimuli import load_text
from actr_parse.jobs import as_long_job
from actr_parse.parsing.registry import NEURAL, ParserSource
from actr_parse.predictors import predictor_table


@as_long_job
def surprisal(
    text: Any,
    parser: ParserSource = NEURAL,
    beam: int | None = None,
    jobs: int | None = None,
    max_depth: int | None = None,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    cluster: Any = None,
) -> pd.DataFrame:
    """A row per displayed word: `item`, `zone`, `word`, the measures, and the text's own columns.

    A neural parser gives `surprisal` with its two parts `syntactic_surprisal` and
    `lexical_surprisal`, and `entropy`, all in bits; `depth`; and `recovered`, which marks a word
    that no parse on the beam could take. `max_depth` changes its depth bound.
    """
    loaded = load_text(text, encoding=encoding, sheet=sheet)
    table = predictor_table(NEURAL if parser is None else parser, loaded, beam, jobs, max_depth)
    return table.join(loaded.words.drop(columns=table.columns, errors="ignore"))
