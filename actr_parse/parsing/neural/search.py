"""Word-synchronous beam search, over all parses of many sentences at once."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from actr_parse.parsing.neural.decisions import END_ID, NULL_ID
from actr_parse.parsing.neural.layers import log_softmax
from actr_parse.parsing.neural.network import Generated, Network, State, select
from actr_parse.transitions.left_corner.decisions import (
    bottom_allowed,
    can_continue,
    next_depth,
    top_allowed,
)

IMPOSSIBLE = -math.inf


class WordBeams(NamedTuple):
    """The beams at one word, as (sentences that reach the word, parses), in natural logs.

    A place that holds no parse has the score -inf.
    """

    before: Tensor  # P(parse, earlier words), for the parses that can take this word
    word: Tensor  # P(word | parse), for the same parses
    after: Tensor  # P(parse, words so far), for the new parses
    depth: Tensor  # of the new parses
    parents: Tensor  # the place in `before` of each new parse
    steps: Tensor  # its tag, top and bottom
    recovered: Tensor  # per sentence: every parse had ended, so this word began a new one


def search(
    network: Network, tokens: Tensor, lengths: Tensor, width: int, max_depth: int, extended: bool
) -> Iterator[WordBeams]:
    """`tokens` is (positions, sentences, numbers), the longest sentence first.

    Under the basic constraints nothing depends on later words. The `extended` ones know where
    the sentence ends, so every parse on the last beam is complete, and they glance at the next
    word to choose which parses to keep.
    """
    embedded, cases = network.words.embed(tokens)
    state = network.start(len(lengths), max_depth)
    scores = embedded.new_zeros(len(lengths), 1, dtype=torch.float64)
    for position in range(len(tokens)):
        count = int((lengths > position).sum())
        scores = scores[:count]
        parses = scores.shape[1]
        state = _first_rows(state, count * parses)
        recovered = scores.new_zeros(count, dtype=torch.bool)
        if position:
            state, scores, recovered = _drop_ended(state, scores)
        left = lengths[:count, None, None] - position - 1 if extended else -1

        context = network.context(state.summary, state.decisions, state.words)
        hidden = network.generate_hidden(context).view(count, parses, -1)
        word = network.words.log_probability(
            hidden, tokens[position, :count], cases[position, :count]
        )
        inputs = embedded[position, :count].repeat_interleave(parses, 0)
        generated = network.generate(state, context, inputs)

        logits = network.pja(network.context(state.summary, generated.decisions, generated.words))
        depths = next_depth(
            state.depth.view(count, -1, 1),
            state.completing.view(count, -1, 1),
            torch.tensor([False, True], device=logits.device),
        )
        allowed = top_allowed(depths, left, max_depth)
        allowed = torch.where(network.null_tops, allowed[..., 1:], allowed[..., :1])
        top_scores, rows, tops = _best(scores + word, log_softmax(logits), allowed, width)
        decisions = network.project_top(select(generated.decisions, rows), tops)

        hidden = network.pjb_hidden(
            network.context(state.summary[rows], decisions, select(generated.words[-1:], rows))
        )
        bottom_logs = log_softmax(network.pjb(hidden))
        labels = torch.arange(bottom_logs.shape[1], device=logits.device)
        depths = depths.view(-1, 2)[rows, network.null_tops[tops].long()].view(count, -1, 1)
        allowed = bottom_allowed(depths, labels == NULL_ID, labels == END_ID, left)
        outlook = None
        if extended and position + 1 < len(tokens):
            outlook = network.outlook(
                hidden.view(count, -1, hidden.shape[1]), embedded[position + 1, :count]
            ) * (left > 0)
        after, kept, bottoms = _best(top_scores, bottom_logs, allowed, width, outlook)

        rows, tops = rows[kept], tops[kept]
        generated = Generated(
            word=generated.word.index_select(0, rows),
            words=select(generated.words, rows),
            decisions=select(decisions, kept),
            tag_logits=generated.tag_logits.index_select(0, rows),
        )
        # An empty place still goes through the network, so it needs a decision that fits.
        tops = tops.masked_fill(after.flatten() == IMPOSSIBLE, NULL_ID)
        state = network.project_bottom(state, generated, rows, tops, bottoms)
        steps = torch.stack([generated.tag_logits.argmax(1), tops, bottoms], 1)
        yield WordBeams(
            before=scores,
            word=word,
            after=after,
            depth=state.depth.view(count, -1),
            parents=rows.view(count, -1) % parses,
            steps=steps.view(count, -1, 3),
            recovered=recovered,
        )
        scores = after


def _best(
    scores: Tensor, choices: Tensor, allowed: Tensor, width: int, outlook: Tensor | None = None
) -> tuple[Tensor, Tensor, Tensor]:
    """Each sentence's best (parse, choice) pairs: their scores, parses' rows and choices."""
    count, parses = scores.shape
    options = choices.shape[1]
    choices = choices.view(count, parses, options).masked_fill(~allowed, IMPOSSIBLE)
    # Sums are kept in double precision, but ranking is faster in single, near zero.
    merits = choices + (scores - scores.amax(1, keepdim=True)).to(choices.dtype)[..., None]
    if outlook is not None:
        merits += outlook
    best = merits.flatten(1).topk(min(width, parses * options)).indices
    places = best // options
    totals = scores.gather(1, places) + choices.flatten(1).gather(1, best)
    rows = places + parses * torch.arange(count, device=best.device)[:, None]
    return totals, rows.flatten(), (best % options).flatten()


def _first_rows(state: State, rows: int) -> State:
    words, decisions, *rest = state
    return State(
        tuple(part[:rows] for part in words),
        tuple(part[:rows] for part in decisions),
        *(part[:rows] for part in rest),
    )


def _drop_ended(state: State, scores: Tensor) -> tuple[State, Tensor, Tensor]:
    """Parses at depth 0 take no more words. If none is left, the best starts a new sentence."""
    alive = scores.masked_fill(~can_continue(state.depth).view_as(scores), IMPOSSIBLE)
    died = (alive == IMPOSSIBLE).all(1)
    if died.any():
        alive[died, 0] = scores[died, 0]
        rows = died.nonzero()[:, 0] * scores.shape[1]
        for part in (*state.words, *state.decisions, state.store, state.summary):
            part[rows] = 0
    return state, alive, died


def prefer_finished(beams: WordBeams) -> WordBeams:
    """The beams if the sentences stop here: where any parse is complete, the others lose."""
    finished = beams.after.masked_fill(can_continue(beams.depth), IMPOSSIBLE)
    some = (finished > IMPOSSIBLE).any(1, keepdim=True)
    return beams._replace(after=torch.where(some, finished, beams.after))


def derivations(history: list[WordBeams], most: int) -> tuple[Tensor, Tensor]:
    """Each sentence's `most` best parses, traced back from its last beam.

    Gives their steps, as (positions, sentences, parses, 3), and their scores, best first.
    """
    count = len(history[0].steps)
    steps = history[0].steps.new_zeros(len(history), count, most, 3)
    places = steps.new_zeros(count, most)
    scores = history[0].after.new_full((count, most), IMPOSSIBLE)
    traced = 0
    for position, beams in reversed(list(enumerate(history))):
        reached = len(beams.after)
        ending = beams.after[traced:].topk(min(most, beams.after.shape[1]))
        found = ending.indices.shape[1]
        scores[traced:reached, :found], places[traced:reached, :found] = ending
        traced = reached
        steps[position, :reached] = beams.steps.take_along_dim(places[:reached, :, None], 1)
        places[:reached] = beams.parents.gather(1, places[:reached])
    return steps, scores
