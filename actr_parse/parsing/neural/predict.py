"""A parser file put to work on a text, in parts that several processes can share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
import torch

from actr_parse.data.text import Sentence, Text
from actr_parse.errors import InputError
from actr_parse.jobs import PortableFile, run_parts
from actr_parse.parsing.neural.measures import COLUMNS
from actr_parse.parsing.neural.parser import Parser, Tokens, best_device, search_batches
from actr_parse.parsing.neural.settings import DEEPEST, MAX_BEAM
from actr_parse.parsing.neural.storage import load_parser
from actr_parse.trees.node import Node

R = TypeVar("R")
Method = Callable[[Parser, Sequence[Tokens], int, int], list[R]]

DEFAULT_BEAM = 100


def cached_parser(path: Path) -> Parser:
    status = path.stat()
    return _load(path, (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=2)
def _load(path: Path, _version: tuple[int, ...]) -> Parser:
    parser = load_parser(path)
    parser.network.to(best_device())
    return parser


def best_trees(
    path: Path,
    sentences: Sequence[Sentence],
    beam: int | None = None,
    max_depth: int | None = None,
    jobs: int | None = 1,
    lookahead: bool = True,
) -> list[Node]:
    return _run(partial(Parser.trees, lookahead=lookahead), path, sentences, beam, max_depth, jobs)


def word_measures(
    path: Path,
    text: Text,
    beam: int | None = None,
    max_depth: int | None = None,
    jobs: int | None = 1,
) -> pd.DataFrame:
    """A row per displayed word: its tokens' surprisals summed, and the beam after the last."""
    tables = _run(Parser.measures, path, text.sentences, beam, max_depth, jobs)
    rows = [row for sentence in text.sentences for row in sentence.rows]
    tokens = pd.DataFrame(np.concatenate(tables), columns=COLUMNS).groupby(np.array(rows))
    words = tokens[["surprisal", "syntactic_surprisal"]].sum()
    words["lexical_surprisal"] = (words.surprisal - words.syntactic_surprisal).clip(lower=0)
    words[["entropy", "depth"]] = tokens[["entropy", "depth"]].last()
    words["recovered"] = tokens.recovered.any()
    return words


def _run(
    method: Method[R],
    path: Path,
    sentences: Sequence[Sentence],
    beam: int | None,
    max_depth: int | None,
    jobs: int | None,
) -> list[R]:
    width = DEFAULT_BEAM if beam is None else beam
    trained_depth = cached_parser(path).settings.max_depth
    depth = trained_depth if max_depth is None else max_depth
    for name, value, limit in (("beam", width, MAX_BEAM), ("max_depth", depth, DEEPEST)):
        if not isinstance(value, int | np.integer) or not 1 <= value <= limit:
            raise InputError(f"{name} must be a whole number from 1 to {limit}, not {value!r}.")
    tokens = [sentence.tokens for sentence in sentences]
    batches = search_batches(tokens, width)
    parts = [[tokens[number] for number in batch] for batch in batches]
    work = partial(_work, method, PortableFile(path), width, depth)
    results: dict[int, R] = {}
    for batch, found in zip(batches, run_parts(work, parts, jobs, "Parsing"), strict=True):
        results.update(zip(batch, found, strict=True))
    return [results[number] for number in range(len(tokens))]


def _work(
    method: Method[R], file: PortableFile, width: int, depth: int, batch: list[Tokens]
) -> list[R]:
    with _one_thread():
        return method(cached_parser(file.path), batch, width, depth)


@contextmanager
def _one_thread() -> Iterator[None]:
    """Rounding depends on the number of threads, and results must not depend on `jobs`."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
