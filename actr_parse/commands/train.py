"""`actr-parse train`: a treebank in, a neural left-corner parser out."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from actr_parse.commands.outputs import Output, input_paths
from actr_parse.data.corpora.treebanks import load_treebank
from actr_parse.files import StrPath
from actr_parse.parsing.neural import require_extra
from actr_parse.parsing.neural.settings import choose_settings
from actr_parse.parsing.registry import neural_file


def train(
    treebank: Any,
    out: StrPath,
    dev: Any = None,
    max_depth: int | None = None,
    preset: str = "default",
    settings: Mapping[str, Any] | None = None,
    vectors: StrPath = "gpt2",
    repeat: Sequence[Any] = (),
    start_from: StrPath | None = None,
    *,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Train a parser, write it to `out`, and return the development scores of each epoch.

    Without `dev`, one tree in twenty (500 at most) is held out. `settings` changes single values
    of the `preset`. `vectors` is "gpt2", "none" or a text file of word vectors. Each treebank in
    `repeat` is seen once more in every epoch. `start_from` is "neural" or a parser file, whose
    words and weights are taken over. Calling again resumes a run that was stopped.
    """
    changes = dict(settings or {}) | ({} if max_depth is None else {"max_depth": max_depth})
    chosen = choose_settings(preset, changes)
    require_extra()
    earlier = None if start_from is None else neural_file(start_from)
    inputs = input_paths(treebank, dev, vectors, list(repeat), earlier)
    Output(out, "train", inputs).check()
    Output(f"{os.fspath(out)}.checkpoint", "train checkpoint", inputs).check()
    from actr_parse.parsing.neural.run import run_training

    history = run_training(
        [load_treebank(sources, encoding=encoding) for sources in (treebank, *repeat)],
        None if dev is None else load_treebank(dev, encoding=encoding),
        vectors,
        chosen,
        Path(out),
        earlier,
    )
    return pd.DataFrame(history)
