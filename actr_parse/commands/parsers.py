"""What `--parser NAME|FILE` can stand for: a neural parser, a left-corner memory or a rival."""

import os
import zipfile
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from actr_parse import predictors
from actr_parse.data.text import KEYS, Sentence, Text
from actr_parse.errors import InputError, suggestion
from actr_parse.files import StrPath, bundled
from actr_parse.parsing.neural import require_extra
from actr_parse.trees.node import Node

NEURAL = "neural"
MEMORY = "left-corner"


def predictor_table(
    parser: StrPath,
    text: Text,
    beam: int | None = None,
    jobs: int | None = 1,
    max_depth: int | None = None,
) -> pd.DataFrame:
    """`item`, `zone` and `word`, then the parser's measures of each displayed word."""
    name = os.fspath(parser)
    if max_depth is not None and (_is_rival(parser) or _is_memory(parser)):
        raise InputError(f"--max-depth is for neural parsers, not for '{name}'.")
    if _is_rival(parser):
        return predictors.rival_table(name, text, beam, jobs)
    if _is_memory(parser):
        return text.words[KEYS].join(_memory_measures(parser, text, beam, jobs))
    path = neural_file(parser)
    from actr_parse.parsing.neural.predict import word_measures

    return text.words[KEYS].join(word_measures(path, text, beam, max_depth, jobs))


def parse_with(
    parser: StrPath,
    sentences: Sequence[Sentence],
    beam: int | None = None,
    jobs: int | None = 1,
    lookahead: bool = True,
) -> list[Node]:
    """The best tree for each sentence, from its words alone."""
    if _is_rival(parser):
        if not lookahead:
            raise InputError(f"--no-lookahead is for memories and neural parsers, not '{parser}'.")
        return predictors.rival_trees(os.fspath(parser), sentences, beam, jobs)
    if _is_memory(parser):
        raise InputError(f"{parser}: is a memory. Name it with --memory, not --parser.")
    path = neural_file(parser)
    from actr_parse.parsing.neural.predict import best_trees

    return best_trees(path, sentences, beam, jobs=jobs, lookahead=lookahead)


def training_hashes(parser: StrPath) -> set[str]:
    """The SHA-256 of each file that the parser learnt from. A memory keeps its own account."""
    if _is_rival(parser):
        return predictors.rival_training_hashes(os.fspath(parser))
    if _is_memory(parser):
        return set()
    path = neural_file(parser)
    from actr_parse.parsing.neural.predict import cached_parser

    return set(cached_parser(path).record["hashes"])


def _is_rival(parser: StrPath) -> bool:
    return isinstance(parser, str) and predictors.is_rival(parser)


def _is_memory(parser: StrPath) -> bool:
    return parser == MEMORY or (parser != NEURAL and zipfile.is_zipfile(parser))


def neural_file(parser: StrPath) -> Path:
    path = bundled("models") / "parser.safetensors" if parser == NEURAL else Path(parser)
    if not path.is_file():
        hint = suggestion(os.fspath(parser), [NEURAL, MEMORY, *predictors.RIVALS])
        raise InputError(f"{path}: no such parser file or name. {hint}")
    require_extra()
    return path


def _memory_measures(
    source: StrPath, text: Text, beam: int | None, jobs: int | None
) -> pd.DataFrame:
    from actr_parse.memory.store import load_memory
    from actr_parse.parsing.process import process
    from actr_parse.parsing.settings import ParserSettings

    memory = load_memory(source)
    if memory.system != "left-corner":
        raise InputError(f"{source}: only a left-corner memory predicts words, and has surprisal.")
    words = process(text, memory, ParserSettings(beam=beam), jobs).words
    # Belief in the parses moves by the parser's own prediction, which priming does not enter. So
    # a repeated word can move it by more bits than the word still costs. Priming is knowledge of
    # words: it takes from the lexical part, and from the syntactic one only when that is spent.
    words["syntactic_surprisal"] = words.syntactic_surprisal.clip(upper=words.surprisal)
    words["lexical_surprisal"] = words.surprisal - words.syntactic_surprisal
    return words[["surprisal", "syntactic_surprisal", "lexical_surprisal", "entropy", "depth"]]
