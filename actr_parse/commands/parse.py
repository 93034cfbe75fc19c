"""`parse`: a tree for each sentence of a text."""

from collections.abc import Sequence
from typing import Any

from actr_parse.data.stimuli import load_text
from actr_parse.data.text import Sentence, Text
from actr_parse.errors import InputError
from actr_parse.files import StrPath
from actr_parse.jobs import as_long_job
from actr_parse.language.case import as_typed
from actr_parse.language.penn.normalise import bare
from actr_parse.memory.store import Memory, load_memory
from actr_parse.parsing.records import Parsed
from actr_parse.parsing.settings import ParserSettings
from actr_parse.parsing.systems import parse_sentences
from actr_parse.progress import say
from actr_parse.trees.node import Node, to_nltk

INCREMENTAL = "left-corner"  # the default memory when the next word is hidden


@as_long_job
def parse(
    text: Any,
    memory: StrPath | Memory | None = None,
    parser: StrPath | None = None,
    beam: int | None = None,
    lookahead: bool = True,
    gaps: bool = False,
    jobs: int | None = None,
    *,
    encoding: str | None = None,
    sheet: str | None = None,
    cluster: Any = None,
) -> list[Any]:
    """An NLTK tree for each sentence, over exactly its tokens.

    The default memory is `shift-reduce`, or without `lookahead`, `left-corner`.
    `gaps` keeps the empty elements, indices and function tags that a memory's parser builds.

    >>> parse("The dog didn't bark.")[0].leaves()
    ['The', 'dog', 'did', "n't", 'bark', '.']
    """
    shown = load_text(text, encoding=encoding, sheet=sheet)
    return list(map(to_nltk, parse_text(shown, memory, parser, beam, lookahead, gaps, jobs)))


def parse_text(
    text: Text,
    memory: StrPath | Memory | None,
    parser: StrPath | None,
    beam: int | None,
    lookahead: bool,
    gaps: bool,
    jobs: int | None,
) -> list[Node]:
    settings = ParserSettings(beam=beam, lookahead=lookahead)
    chosen = choose_parser(memory, parser, settings)
    parsed = run_parser(chosen, text.sentences, settings, jobs)
    if failed := sum(sentence.failed for sentence in parsed):
        say(f"{failed:,} of {len(parsed):,} sentences have no full parse; their parts are joined.")
    words = text.words["word"].tolist()
    return [
        as_typed(tree if gaps else bare(tree), words[sentence.rows[0] : sentence.rows[-1] + 1])
        for (tree, _), sentence in zip(parsed, text.sentences, strict=True)
    ]


def choose_parser(
    memory: StrPath | Memory | None, parser: StrPath | None, settings: ParserSettings
) -> Memory | StrPath:
    """The memory, loaded, or else the name or file of a parser that has none."""
    if parser is None:
        return load_memory(INCREMENTAL if memory is None and not settings.lookahead else memory)
    if memory is not None:
        raise InputError("Give --memory or --parser, not both.")
    return parser


def run_parser(
    chosen: Memory | StrPath,
    sentences: Sequence[Sentence],
    settings: ParserSettings,
    jobs: int | None,
) -> list[Parsed]:
    if isinstance(chosen, Memory):
        return parse_sentences(sentences, chosen, settings, jobs)
    from actr_parse.commands.parsers import parse_with

    trees = parse_with(chosen, sentences, settings.beam, jobs, settings.lookahead)
    return [Parsed(tree) for tree in trees]
