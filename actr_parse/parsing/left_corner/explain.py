"""The left-corner parser's retrievals, chunk by chunk, and its store after each token."""

from itertools import pairwise

import numpy as np

from actr_parse.arrays import Ints
from actr_parse.data.text import Sentence
from actr_parse.memory.store import Memory
from actr_parse.parsing.left_corner.course import course_of
from actr_parse.parsing.left_corner.preparation import prepare
from actr_parse.parsing.left_corner.prepared import PreparedMemory
from actr_parse.parsing.records import Retrieval, RetrievedChunk, TokenExplanation, named_cues
from actr_parse.parsing.settings import ParserSettings
from actr_parse.transitions.left_corner import state
from actr_parse.transitions.left_corner.steps import partial_trees

CHUNKS_SHOWN = 3


def explain(sentence: Sentence, memory: Memory, settings: ParserSettings) -> list[TokenExplanation]:
    """Each token's steps in the parse that is preferred just after it, or in a given tree.

    A token that forces reanalysis had its tag sought in the parse that it overturned.
    """
    parser = prepare(memory, settings)
    course = course_of(parser, sentence, settings, list(pairwise(range(len(sentence.tokens) + 1))))
    held, rows, contexts = course.held, course.path.tolist(), course.contexts
    explanations = []
    for place, needed in enumerate(state.retrieved(contexts)):
        steps = course.derivation(parser, sentence, rows[place], place + 1)
        # Memory splits some of the treebank's tags, and the chunks propose the finer ones.
        taken = parser.label(held[rows[place], state.LAST_TAG]), *steps[-1].names[1:]
        asked = tuple(
            _retrieval(parser, step, contexts[place, step], taken[step])
            for step in np.flatnonzero(needed).tolist()
        )
        token, row = sentence.tokens[place], sentence.rows[place]
        explanations.append(
            TokenExplanation(token, row, steps[-1].tag, partial_trees(steps), asked)
        )
    return explanations


def _retrieval(parser: PreparedMemory, step: int, context: Ints, taken: str) -> Retrieval:
    """The best chunk for the step that was taken, and the best of all, most active first."""
    name, query = state.STEPS[step], context[parser.deciders[step].slots]
    table, (chunks, names, terms) = parser.tables[name], parser.competition(step, query)
    activation = table.base[chunks] + terms.sum(axis=1)
    ranked = np.argsort(-activation, kind="stable")
    symbol = parser.symbols.find(parser.outcome_name(step, taken))
    outcome = parser.outcome_of[step].get(symbol, -1)
    winner = ranked[table.outcomes[chunks[ranked]] == outcome][:1].tolist()
    shown = list(dict.fromkeys([*winner, *ranked[:CHUNKS_SHOWN].tolist()]))[:CHUNKS_SHOWN]
    found = tuple(
        RetrievedChunk(
            step=f"{name} {table.outcome_names[table.outcomes[chunks[n]]] or 'none'}",
            activation=float(activation[n]),
            base_level=float(table.base[chunks[n]]),
            count=int(table.counts[chunks[n]]),
            values=named_cues(table, parser.symbols, table.values[chunks[n]]),
            spreading=dict(zip(names, terms[n].tolist(), strict=True)),
        )
        for n in sorted(shown, key=lambda n: -activation[n])
    )
    own = parser.activations(step, query[None], np.array([symbol], np.int32))[0]
    return Retrieval(
        f"{name} {taken or 'none'}", float(own[0]), named_cues(table, parser.symbols, query), found
    )
