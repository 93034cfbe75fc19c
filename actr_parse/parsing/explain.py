"""Why a parser did what it did."""

from actr_parse.data.text import Sentence
from actr_parse.memory.store import Memory
from actr_parse.parsing.records import TokenExplanation
from actr_parse.parsing.settings import ParserSettings
from actr_parse.parsing.systems import as_seen, system_module


def explain(sentence: Sentence, memory: Memory, settings: ParserSettings) -> list[TokenExplanation]:
    """For each token: the partial parse, the retrieved chunks, and what each cue gave them."""
    return system_module(memory.system).explain(as_seen(sentence, settings), memory, settings)
