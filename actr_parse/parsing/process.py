"""Any parser put to work: on whole sentences, or on a text word by word."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from actr_parse.data.text import Sentence, Text
from actr_parse.parsing.records import Parsed
from actr_parse.parsing.registry import ParserSource, load_parser
from actr_parse.parsing.result import Parse, word_tags
from actr_parse.parsing.settings import ParserSettings
from actr_parse.trees.node import tagged_words


def parse_sentences(
    sentences: Sequence[Sentence],
    source: ParserSource,
    settings: ParserSettings,
    jobs: int | None = 1,
) -> list[Parsed]:
    """The best tree for each sentence."""
    parser = load_parser(source)
    parser.check(settings)
    return parser.trees(sentences, settings, jobs)


def process(
    text: Text, source: ParserSource, settings: ParserSettings, jobs: int | None = 1
) -> Parse:
    """What the reading model needs to know about each displayed word."""
    parser = load_parser(source)
    parser.check(settings)
    parse = parser.process(text, settings, jobs)
    if "tag" in parse.words:
        return parse
    rows = [row for sentence in text.sentences for row in sentence.rows]
    tags = word_tags(rows, [tag for tree in parse.trees for _, tag in tagged_words(tree)])
    return replace(parse, words=parse.words.assign(tag=pd.Series(tags)))
