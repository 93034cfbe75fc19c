"""Retrieval, harvesting and shift-reduce parsing. Retrieval is set against a NumPy full scan."""

import tempfile
from pathlib import Path

import numpy as np
from measuring import command, cpu_seconds

import actr_parse
from actr_parse.data.corpora.treebanks import load_treebank
from actr_parse.data.text import Sentence
from actr_parse.memory.store import load_memory
from actr_parse.parsing.process import parse_sentences
from actr_parse.parsing.settings import ParserSettings
from actr_parse.trees.node import tagged_words

SCANS = 40


def _queries(held_out, memory):
    """The states of held-out trees in `memory`'s symbols, in the order of their sentences."""
    symbols = np.array([memory.symbols.find(name) for name in held_out.symbols.names])
    table = held_out.tables["steps"]
    return symbols[table.values[np.argsort(table.sources, kind="stable")]]


def _full_scans(table, queries):
    columns = np.ascontiguousarray(table.values.T)
    for query in queries:
        activation = table.base.copy()
        for match in columns == query[:, None]:
            activation += match * (20 - np.log(max(np.count_nonzero(match), 1)))
        np.argpartition(-activation, 3)[:3]


def _retrieval_us(held_out, memory):
    queries, table = _queries(held_out, memory), memory.tables["steps"]
    return (
        1e6 * cpu_seconds(table.retrieve, queries, memory.meta["voters"], repeats=3) / len(queries)
    )


def _retrieval():
    dev, paper = actr_parse.harvest("ptb-sample:dev", preset="paper"), load_memory("paper")
    table, ours = paper.tables["steps"], _retrieval_us(dev, paper)
    queries = _queries(dev, paper)
    scan = 1e6 * cpu_seconds(_full_scans, table, queries[:: len(queries) // SCANS][:SCANS]) / SCANS
    yield {
        "job": f"One exact retrieval of 3 from {len(table):,} chunks",
        "value": ours,
        "unit": "µs",
        "floor": "40 µs, and 50 times a full scan",
        "baseline": f"NumPy full scan: {scan:,.0f} µs",
        "ratio": scan / ours,
    }
    dev, small = (
        actr_parse.harvest("ptb-sample:dev", system="shift-reduce"),
        load_memory("shift-reduce"),
    )
    large = actr_parse.harvest("open", system="shift-reduce")
    before, after = _retrieval_us(dev, small), _retrieval_us(dev, large)
    yield {
        "job": f"One exact retrieval of 24 from {len(large.tables['steps']):,} chunks",
        "value": after,
        "unit": "µs",
        "floor": "at most 4 times slower than from a tenth of the chunks",
        "baseline": f"from {len(small.tables['steps']):,} chunks: {before:.1f} µs",
        "ratio": after / before,
    }


def _harvest():
    with tempfile.TemporaryDirectory() as folder:
        arguments = (
            "harvest",
            "ptb-sample",
            "--system",
            "shift-reduce",
            "--out",
            Path(folder, "sample.memory"),
        )
        command(*arguments)  # fills numba's cache
        seconds, megabytes, _ = command(*arguments)
    job = "`harvest ptb-sample --system shift-reduce`, the whole command"
    yield {"job": job, "value": seconds, "unit": "s", "floor": "4 s"}
    yield {"job": "The same, peak memory", "value": megabytes, "unit": "MB", "floor": "400 MB"}
    seconds = cpu_seconds(actr_parse.harvest, "ptb-sample", None, "shift-reduce", repeats=2)
    yield {"job": "The same from Python, libraries loaded", "value": seconds, "unit": "s"}


def _parsing():
    tokens = [
        next(zip(*tagged_words(t), strict=True)) for t in load_treebank("ptb-sample:dev").trees
    ]
    sentences = [Sentence(words, tuple(range(len(words)))) for words in tokens]
    for name, floor in ("paper", "4,000 words/s"), ("shift-reduce", None):
        seconds = cpu_seconds(
            parse_sentences, sentences, load_memory(name), ParserSettings(), repeats=3
        )
        yield {
            "job": f"Tag and parse freely with the `{name}` memory",
            "value": sum(map(len, tokens)) / seconds,
            "unit": "words/s",
            "floor": floor,
        }


def measure():
    # The command goes first, since a child's peak memory starts from its parent's size.
    yield from _harvest()
    yield from _parsing()
    yield from _retrieval()
