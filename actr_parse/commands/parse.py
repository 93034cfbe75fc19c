"""`parse`: a tree for each sentence of a text."""

from typing import Any

from actr_parse.data.stimuli import load_text
from actr_parse.data.text import Text
from actr_parse.errors import InputError
from actr_parse.jobs import as_long_job
from actr_parse.language.case import as_typed
from actr_parse.language.penn.normalise import bare
from actr_parse.parsing.process import parse_sentences
from actr_parse.parsing.registry import MemorySource, ParserSource, chosen_parser, load_parser
from actr_parse.parsing.settings import ParserSettings
from actr_parse.progress import say
from actr_parse.trees.node import Node, to_nltk


@as_long_job
def parse(
    text: Any,
    memory: MemorySource = None,
    parser: ParserSource = None,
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

    The default memory is `english`, so these are the trees on which the default reader ends.
    `gaps` keeps the empty elements, indices and function tags that a memory's parser builds.

    >>> parse("The dog didn't bark.")[0].leaves()
    ['The', 'dog', 'did', "n't", 'bark', '.']
    """
    shown = load_text(text, encoding=encoding, sheet=sheet)
    return list(map(to_nltk, parse_text(shown, memory, parser, beam, lookahead, gaps, jobs)))


def parse_text(
    text: Text,
    memory: MemorySource,
    parser: ParserSource,
    beam: int | None,
    lookahead: bool,
    gaps: bool,
    jobs: int | None,
) -> list[Node]:
    settings = ParserSettings(beam=beam, lookahead=lookahead)
    chosen = load_parser(chosen_parser(memory, parser))
    if gaps and "gaps" not in chosen.takes:
        raise InputError(f"The parser '{chosen.name}' builds no gaps. Leave out --gaps.")
    parsed = parse_sentences(text.sentences, chosen, settings, jobs)
    if failed := sum(sentence.failed for sentence in parsed):
        say(f"{failed:,} of {len(parsed):,} sentences have no full parse; their parts are joined.")
    words = text.words["word"].tolist()
    return [
        as_typed(tree if gaps else bare(tree), words[sentence.rows[0] : sentence.rows[-1] + 1])
        for (tree, _), sentence in zip(parsed, text.sentences, strict=True)
    ]
