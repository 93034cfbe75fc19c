"""A neural parser's file put to work on a text, in parts that several processes can share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import torch

from actr_parse.data.text import Sentence
from actr_parse.files import sha256
from actr_parse.jobs import PortableFile, run_parts
from actr_parse.memory.provenance import Provenance
from actr_parse.parsing.neural.measures import COLUMNS
from actr_parse.parsing.neural.model import NeuralModel, Tokens, best_device, search_batches
from actr_parse.parsing.neural.storage import load_neural_model
from actr_parse.parsing.protocol import Analysis, StatisticalParser
from actr_parse.parsing.settings import ParserSettings

DEFAULT_BEAM = 100


class NeuralParser(StatisticalParser):
    takes = ("beam", "max_depth", "gold_trees", "lookahead")
    measures = COLUMNS

    def __init__(self, name: str, source: str, path: Path) -> None:
        self.name, self.source, self.path, self.sha256 = name, source, path, sha256(path)
        hashes = cached_model(path).record.get("hashes", ())
        self.provenance = Provenance(hashes={digest: digest for digest in hashes})

    def analyse(
        self, sentences: Sequence[Sentence], settings: ParserSettings, jobs: int | None, whole: bool
    ) -> list[Analysis]:
        width = settings.beam or DEFAULT_BEAM
        depth = settings.max_depth or cached_model(self.path).settings.max_depth
        tokens = [sentence.tokens for sentence in sentences]
        batches = search_batches(tokens, width)
        parts = [[tokens[number] for number in batch] for batch in batches]
        work = partial(_analyse_batch, PortableFile(self.path), width, depth, whole)
        results: dict[int, Analysis] = {}
        for batch, found in zip(batches, run_parts(work, parts, jobs, "Parsing"), strict=True):
            results.update(zip(batch, found, strict=True))
        return [results[number] for number in range(len(tokens))]


def cached_model(path: Path) -> NeuralModel:
    status = path.stat()
    return _load(path, (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=2)
def _load(path: Path, _version: tuple[int, ...]) -> NeuralModel:
    model = load_neural_model(path)
    model.network.to(best_device())
    return model


def _analyse_batch(
    file: PortableFile, width: int, depth: int, whole: bool, batch: list[Tokens]
) -> list[Analysis]:
    model = cached_model(file.path)
    with _one_thread():
        if whole:
            return [Analysis(tree, np.empty(0)) for tree in model.trees(batch, width, depth)]
        return list(map(Analysis, *model.read(batch, width, depth)))


@contextmanager
def _one_thread() -> Iterator[None]:
    """Rounding depends on the number of threads, and results must not depend on `jobs`."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
