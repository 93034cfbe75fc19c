"""Each transition system's parser, behind one interface, and spread over processes."""

from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import TypeVar

from actr_parse.data.text import Sentence
from actr_parse.errors import InputError, suggestion
from actr_parse.jobs import run_parts
from actr_parse.memory.store import Memory
from actr_parse.parsing.records import Parsed
from actr_parse.parsing.settings import ParserSettings

R = TypeVar("R")

SYSTEMS = ("shift-reduce", "left-corner")
# Many parts keep every core busy to the end, and each costs a few milliseconds.
_PARTS, _FEWEST_SENTENCES, _MOST_SENTENCES = 64, 25, 200


def system_module(system: str) -> ModuleType:
    """A module with `parse_sentences`, `process_sentences` and `explain`."""
    if system not in SYSTEMS:
        raise InputError(f"There is no transition system '{system}'. {suggestion(system, SYSTEMS)}")
    return import_module(f"actr_parse.parsing.{system.replace('-', '_')}.parser")


def as_seen(sentence: Sentence, settings: ParserSettings) -> Sentence:
    """A parser that works for itself sees neither a gold tree nor the tags that came with it."""
    hidden = sentence.tree is not None and not settings.gold_trees
    return Sentence(sentence.tokens, sentence.rows) if hidden else sentence


def in_parts(
    work: Callable[..., R],
    sentences: Sequence[Sentence],
    memory: Memory,
    settings: ParserSettings,
    jobs: int | None,
) -> list[R]:
    sentences = [as_seen(sentence, settings) for sentence in sentences]
    size = min(max(len(sentences) // _PARTS, _FEWEST_SENTENCES), _MOST_SENTENCES)
    parts = [sentences[start : start + size] for start in range(0, max(len(sentences), 1), size)]
    return run_parts(partial(work, memory=memory, settings=settings), parts, jobs, "Parsing")


def parse_sentences(
    sentences: Sequence[Sentence], memory: Memory, settings: ParserSettings, jobs: int | None = 1
) -> list[Parsed]:
    work = system_module(memory.system).parse_sentences
    return [parsed for part in in_parts(work, sentences, memory, settings, jobs) for parsed in part]
