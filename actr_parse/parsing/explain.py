"""Why a parser did what it did."""

from actr_parse.data.text import Sentence
from actr_parse.parsing.records import TokenExplanation
from actr_parse.parsing.registry import ParserSource, load_parser
from actr_parse.parsing.settings import ParserSettings


def explain(
    sentence: Sentence, memory: ParserSource, settings: ParserSettings
) -> list[TokenExplanation]:
    """For each token: the partial parse, the retrieved chunks, and what each cue gave them."""
    parser = load_parser(memory)
    parser.check(settings)
    return parser.explain(sentence, settings)
