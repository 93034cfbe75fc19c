"""`evaluate`: how well a parser rebuilds a treebank's trees."""

import time
from typing import Any

import numpy as np
import pandas as pd

from actr_parse.data.corpora.treebanks import Treebank, load_treebank
from actr_parse.data.text import Sentence
from actr_parse.errors import InputError
from actr_parse.jobs import as_long_job, was_resumed
from actr_parse.parsing.process import parse_sentences
from actr_parse.parsing.protocol import Parser
from actr_parse.parsing.registry import MemorySource, ParserSource, chosen_parser, load_parser
from actr_parse.parsing.settings import ParserSettings
from actr_parse.progress import say
from actr_parse.trees.node import tagged_words
from actr_parse.trees.score import bracket_counts, precision_recall_f1

_CHANCE_OVERLAP = 0.05  # of the words; stock sentences recur in any two samples of a genre


@as_long_job
def evaluate(
    treebank: Any,
    memory: MemorySource = None,
    parser: ParserSource = None,
    beam: int | None = None,
    gold_tags: bool = False,
    lookahead: bool = True,
    allow_seen: bool = False,
    jobs: int = 1,
    *,
    encoding: str | None = None,
    cluster: Any = None,
) -> pd.Series:
    """Labelled bracket scores by EVALB's rules, and tag accuracy, in percent.

    No parser is scored on trees that it learned from, unless `allow_seen`.
    """
    settings = ParserSettings(beam=beam, lookahead=lookahead)
    chosen = load_parser(chosen_parser(memory, parser))
    if gold_tags and "tags" not in chosen.takes:
        raise InputError(f"--gold-tags is for memories; '{chosen.name}' works from words alone.")
    gold = load_treebank(treebank, encoding=encoding)
    tagged = [tagged_words(tree) for tree in gold.trees]
    lengths = np.array([len(sentence) for sentence in tagged])
    if not allow_seen:
        _refuse_seen(chosen, gold, lengths)
    sentences = [
        Sentence(tokens, tuple(range(len(tokens))), tags if gold_tags else None)
        for tokens, tags in (zip(*sentence, strict=True) for sentence in tagged)
    ]
    parse_sentences(sentences[:1], chosen, settings, 1)  # loading is no part of the speed
    start = time.perf_counter()
    parsed = parse_sentences(sentences, chosen, settings, jobs)
    seconds = time.perf_counter() - start

    counts = [
        bracket_counts(tree, guess.tree) for tree, guess in zip(gold.trees, parsed, strict=True)
    ]
    precision, recall, f1 = precision_recall_f1(*map(sum, zip(*counts, strict=True)))
    right_tags = sum(
        wanted[1] == guessed[1]
        for sentence, guess in zip(tagged, parsed, strict=True)
        for wanted, guessed in zip(sentence, tagged_words(guess.tree), strict=True)
    )
    words = int(lengths.sum())
    scores = {
        "precision": precision,
        "recall": recall,
        "f1": f1,
        "tag_accuracy": 100 * right_tags / words,
        "sentences": len(parsed),
        "words": words,
        "failed": sum(bool(guess.failed) for guess in parsed),
        "words_per_second": None if was_resumed() else words / seconds,
    }
    return pd.Series(scores, dtype=object)


def _refuse_seen(parser: Parser, gold: Treebank, lengths: np.ndarray) -> None:
    learned = parser.provenance
    shared = set(gold.hashes.values()) & set(learned.hashes.values())
    if shared and not len(learned.fingerprints):  # it knows its files, but not their sentences
        cause = f"the parser '{parser.name}' learned from {len(shared):,} of the files"
        raise _too_high(gold, cause)
    seen = learned.has_seen(gold.trees)
    if not seen.any():
        return
    overlap = f"{seen.sum():,} of the {len(seen):,} sentences"
    if shared or lengths[seen].sum() > _CHANCE_OVERLAP * lengths.sum():
        raise _too_high(gold, f"the memory '{parser.name}' was harvested from {overlap}")
    say(f"{overlap} also occur in the memory's treebank. They are scored.")


def _too_high(gold: Treebank, cause: str) -> InputError:
    return InputError(
        f"{', '.join(gold.sources)}: {cause}, so its score would be too high. "
        "Use held-out trees, or give --allow-seen."
    )
