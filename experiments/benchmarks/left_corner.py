"""The left-corner memory parser. Its retrieval is set against the equations in plain NumPy."""

import numpy as np
from measuring import cpu_seconds

import actr_parse
from actr_parse.data.corpora.treebanks import load_treebank
from actr_parse.data.stimuli import load_text
from actr_parse.memory.shares import boltzmann_shares, spreading
from actr_parse.memory.store import load_memory
from actr_parse.parsing.left_corner.prepared import WIDTH, parser_for
from actr_parse.parsing.process import process
from actr_parse.parsing.settings import ParserSettings
from actr_parse.transitions.left_corner import state

PLAIN_SCANS = 30


def _queries(parser, text):
    """The cues of each tag step in the text's gold trees."""
    guided = ParserSettings(gold_trees=True)
    held = np.concatenate([parser.gold_states(s, guided)[:-1] for s in text.sentences])
    return np.ascontiguousarray(held[:, parser.deciders[state.TAG_STEP].slots])


def _retrieval_us(memory, text):
    parser, table = parser_for(memory, ParserSettings()), memory.tables["tag"]
    view, queries = parser.views["tag"], _queries(parser, text)
    shares = np.empty((len(queries), len(table.outcome_names)))

    def compiled():
        view.cache.entries[:] = view.cache.used[:] = 0  # nothing is remembered from a first run
        boltzmann_shares(view, queries, shares)

    def plain():
        for query in queries[:PLAIN_SCANS]:
            activation = table.base + spreading(view, query).sum(axis=1)
            np.bincount(table.outcomes, np.exp(activation / table.noise))

    compiled()
    return 1e6 * cpu_seconds(compiled) / len(queries), 1e6 * cpu_seconds(plain) / PLAIN_SCANS


def measure():
    bundled, text = load_memory("left-corner"), load_text(load_treebank("ptb-sample:dev").trees)
    process(load_text("Compiled code is loaded first."), bundled, ParserSettings())
    for width in (WIDTH, 30):
        yield {
            "job": f"Every word figure from the `left-corner` memory, beam {width}",
            "value": len(text.words)
            / cpu_seconds(process, text, bundled, ParserSettings(beam=width)),
            "unit": "words/s",
            "floor": "500 words/s" if width == WIDTH else None,
        }
    ours, plain = _retrieval_us(bundled, text)
    yield {
        "job": f"Exact Boltzmann shares of all {len(bundled.tables['tag']):,} tag chunks",
        "value": ours,
        "unit": "µs",
        "baseline": f"plain NumPy: {plain:,.0f} µs",
        "ratio": plain / ours,
    }
    default = load_memory("english")
    process(load_text("Its tables are laid out first."), default, ParserSettings())
    old, new = (cpu_seconds(process, text, own, ParserSettings()) for own in (bundled, default))
    yield {
        "job": "Every word figure from the default memory, `english`",
        "value": len(text.words) / new,
        "unit": "words/s",
        "floor": "as fast as `left-corner`",
        "baseline": f"`left-corner`: {len(text.words) / old:,.0f} words/s",
        "ratio": old / new,
    }
    seconds = cpu_seconds(actr_parse.harvest, "ptb-sample:train")
    yield {"job": "Harvest the sample as a left-corner memory", "value": seconds, "unit": "s"}
