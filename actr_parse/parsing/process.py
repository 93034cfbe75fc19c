"""Any parser put to work: on whole sentences, or on a text word by word."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from actr_parse.data.text import Sentence, Text
from actr_parse.language.doubts import doubt
from actr_parse.parsing.records import Parsed
from actr_parse.parsing.registry import ParserSource, load_parser
from actr_parse.parsing.result import RELATION_COLUMNS, Parse, relation_columns, word_tags
from actr_parse.parsing.settings import ParserSettings
from actr_parse.transitions.left_corner.relations import Relations, relations
from actr_parse.transitions.left_corner.steps import derivation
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
    trees = tuple(
        sentence.tree if sentence.binding and sentence.tree else tree
        for sentence, tree in zip(text.sentences, parse.trees, strict=True)
    )
    words = parse.words
    if "tag" not in words:
        rows = [row for sentence in text.sentences for row in sentence.rows]
        tags = word_tags(rows, [tag for tree in trees for _, tag in tagged_words(tree)])
        words = words.assign(tag=pd.Series(tags))
    doubts = {
        sentence.rows[-1]: doubt(tree, sentence.rows[-1] in parse.failed)
        for sentence, tree in zip(text.sentences, trees, strict=True)
        if tree is not sentence.tree
    }
    words = words.assign(doubt=[doubts.get(row, "") for row in words.index])
    return replace(parse, words=words, trees=trees)


def with_relations(text: Text, parse: Parse) -> Parse:
    """With roles and subjects. A parser that gives none has them read off its final trees."""
    if RELATION_COLUMNS[0] in parse.words:
        return parse
    columns: dict[str, list] = {name: [] for name in RELATION_COLUMNS}
    for sentence, tree in zip(text.sentences, parse.trees, strict=True):
        tags = [tag for _, tag in tagged_words(tree)]
        try:
            found = relations(derivation(tree))
        except RecursionError:  # no sentence of English nests hundreds of phrases deep
            found = [Relations()] * len(tags)
        for name, values in relation_columns(sentence.rows, tags, found).items():
            columns[name] += values
    return replace(parse, words=parse.words.assign(**columns))
