"""The plain twin of `search`: the same beam, one hypothesis at a time, with no tensor tricks.

The tests hold the batched search to it, and the benchmark times the two.
"""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from actr_parse.parsing.neural.decisions import END_ID, NULL_ID, Step
from actr_parse.parsing.neural.layers import log_softmax
from actr_parse.parsing.neural.network import Network, State
from actr_parse.transitions.left_corner.decisions import (
    bottom_allowed,
    can_continue,
    next_depth,
    top_allowed,
)


class Hypothesis(NamedTuple):
    score: float
    state: State
    steps: tuple[Step, ...]


@torch.no_grad()
def plain_search(
    network: Network, tokens: Tensor, width: int, max_depth: int
) -> Iterator[list[Hypothesis]]:
    """The beam after each token of one sentence, best first, under the basic constraints."""
    start = network.start(1, max_depth)
    beam = [Hypothesis(0.0, start, ())]
    null_tops, first = network.null_tops.tolist(), torch.tensor([0])
    for token in tokens.split(1):
        embedded, cases = network.words.embed(token)
        alive = [parse for parse in beam if can_continue(parse.state.depth)]
        tops = []
        for parse in alive or [beam[0]._replace(state=start)]:
            state = parse.state
            context = network.context(state.summary, state.decisions, state.words)
            hidden = network.generate_hidden(context)[None]
            score = parse.score + network.words.log_probability(hidden, token, cases).item()
            generated = network.generate(state, context, embedded)
            context = network.context(state.summary, generated.decisions, generated.words)
            store = int(state.depth), bool(state.completing)
            for top, log in enumerate(log_softmax(network.pja(context))[0].tolist()):
                depth = next_depth(*store, null_tops[top])
                if top_allowed(depth, -1, max_depth):
                    tops.append((score + log, parse, generated, top, depth))

        bottoms = []
        for score, parse, generated, top, depth in sorted(tops, key=lambda c: -c[0])[:width]:
            decisions = network.project_top(generated.decisions, torch.tensor([top]))
            hidden = network.pjb_hidden(
                network.context(parse.state.summary, decisions, generated.words)
            )
            generated = generated._replace(decisions=decisions)
            for bottom, log in enumerate(log_softmax(network.pjb(hidden))[0].tolist()):
                if bottom_allowed(depth, bottom == NULL_ID, bottom == END_ID, -1):
                    bottoms.append((score + log, parse, generated, top, bottom))

        beam = []
        for score, parse, generated, top, bottom in sorted(bottoms, key=lambda c: -c[0])[:width]:
            state = network.project_bottom(
                parse.state, generated, first, torch.tensor([top]), torch.tensor([bottom])
            )
            step = int(generated.tag_logits.argmax()), top, bottom
            beam.append(Hypothesis(score, state, (*parse.steps, step)))
        yield beam
