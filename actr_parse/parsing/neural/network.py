"""The generative model of Jin & Schuler (2020, section 4), one word at a time.

Every tensor has a row per parse, so the same steps serve a batch of training sentences and the
beams of many sentences. Equation numbers are the paper's.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from actr_parse.parsing.neural.decisions import NULL_ID, Inventory
from actr_parse.parsing.neural.layers import (
    CoupledLSTM,
    Dropout,
    Linear,
    Memory,
    Words,
    feed_forward,
    hidden_layers,
    log_softmax,
    pick,
)
from actr_parse.parsing.neural.settings import Settings
from actr_parse.parsing.neural.vocabulary import Vocabulary
from actr_parse.transitions.left_corner.decisions import NULL, next_depth


class State(NamedTuple):
    """Parses between two words.

    `store[:, d]` is the fragment at depth d: its top vector, its bottom vector, and the memory
    of the LSTM that has read the store down to there. Depth 0 is the discourse, all zeros.
    """

    words: Memory
    decisions: Memory
    store: Tensor
    summary: Tensor  # q
    depth: Tensor
    completing: Tensor  # the last bottom was NULL, so the next word completes a fragment


class Generated(NamedTuple):
    """Parses that have taken in a word, and await its top and bottom."""

    word: Tensor  # w
    words: Memory
    decisions: Memory
    tag_logits: Tensor


class Scores(NamedTuple):
    """Log probabilities along given derivations, as (positions, sentences)."""

    words: Tensor
    tags: Tensor
    tops: Tensor
    bottoms: Tensor
    outlook: Tensor  # of the auxiliary predictions that guide the search for a best parse


class Network(nn.Module):
    def __init__(self, vocabulary: Vocabulary, inventory: Inventory, settings: Settings) -> None:
        super().__init__()
        tags, tops, bottoms = len(inventory.tags), len(inventory.tops), len(inventory.bottoms)
        size, hidden, layers = settings.store_size, settings.feed_forward_size, settings.lstm_layers
        context = size + settings.decision_lstm_size + settings.word_lstm_size
        self.size = size
        self.words = Words(vocabulary, settings)
        null_tops = torch.tensor([top == NULL for _, top in inventory.tops])
        self.register_buffer("null_tops", null_tops, persistent=False)

        self.word_lstm = CoupledLSTM(size, settings.word_lstm_size, layers)
        self.decision_lstm = CoupledLSTM(
            settings.decision_size, settings.decision_lstm_size, layers
        )
        self.store_lstm = CoupledLSTM(size, size, layers)
        self.generate_decision = nn.Embedding(2, settings.decision_size)
        self.top_decision = nn.Embedding(tops, settings.decision_size)
        self.bottom_decision = nn.Embedding(bottoms, settings.decision_size)
        self.top_category = nn.Embedding(tops, size)
        self.bottom_category = nn.Embedding(bottoms, size)
        for table in (self.top_category, self.bottom_category):
            nn.init.normal_(table.weight, std=0.4)

        self.tagger = feed_forward(context + self.words.size, hidden // 2 + 1, tags, settings)
        self.tag_embedding = Linear(tags, settings.tag_size, bias=False)
        nn.init.normal_(self.tag_embedding.weight)
        self.word_vector = nn.Sequential(
            *feed_forward(self.words.size + settings.tag_size, hidden, size, settings),
            nn.LayerNorm(size),
        )
        self.generate_hidden = hidden_layers(context, hidden, settings)
        self.pja = feed_forward(context, hidden, tops, settings)
        self.pjb_hidden = hidden_layers(context, hidden // 2 + 1, settings)
        self.pjb = Linear(hidden // 2 + 1, bottoms)

        self.next_tag = Linear(hidden // 2 + 1, tags)
        self.next_tag_by_bottom = nn.Embedding(bottoms, tags)
        self.tag_by_word = Linear(self.words.size, tags, bias=False)
        nn.init.zeros_(self.next_tag_by_bottom.weight)
        self.register_buffer("tag_prior", torch.zeros(tags))

    def decision_axes(self, weights: str) -> tuple[str | None, ...]:
        """For the named weights, the list in the inventory along which each axis runs, if any."""
        axes: dict[str, tuple[str | None, ...]] = {
            "top_decision": ("tops",),
            "top_category": ("tops",),
            f"pja.{len(self.pja) - 1}": ("tops",),
            "bottom_decision": ("bottoms",),
            "bottom_category": ("bottoms",),
            "pjb": ("bottoms",),
            f"tagger.{len(self.tagger) - 1}": ("tags",),
            "tag_embedding": (None, "tags"),
            "next_tag": ("tags",),
            "next_tag_by_bottom": ("bottoms", "tags"),
            "tag_by_word": ("tags",),
            "tag_prior": ("tags",),
        }
        return axes.get(weights.rsplit(".", 1)[0], ())

    def start(self, rows: int, max_depth: int) -> State:
        memory = self.store_lstm.empty(rows)
        depth = self.null_tops.new_zeros(rows, dtype=torch.long)
        return State(
            words=self.word_lstm.empty(rows),
            decisions=self.decision_lstm.empty(rows),
            store=memory[0].new_zeros(rows, max_depth + 1, (2 + len(memory)) * self.size),
            summary=memory[-1],
            depth=depth,
            completing=depth > 0,
        )

    @staticmethod
    def context(summary: Tensor, decisions: Memory, words: Memory) -> Tensor:
        """[q, h′, h], on which every decision depends (equations 4 and 9 to 11)."""
        return torch.cat([summary, decisions[-1], words[-1]], -1)

    def generate(self, state: State, context: Tensor, embedded: Tensor) -> Generated:
        """GENERATE and the soft part of speech (equations 6 to 9)."""
        tag_logits = self.tagger(torch.cat([context, embedded], 1))
        soft_tag = self.tag_embedding(tag_logits.softmax(1))
        word = self.word_vector(torch.cat([embedded, soft_tag], 1))
        decision = self.generate_decision(state.completing.long())
        return Generated(
            word=word,
            words=self.word_lstm(word, state.words),
            decisions=self.decision_lstm(decision, state.decisions),
            tag_logits=tag_logits,
        )

    def project_top(self, decisions: Memory, top: Tensor) -> Memory:
        """PJA joins the history of decisions (equation 14)."""
        return self.decision_lstm(self.top_decision(top), decisions)

    def project_bottom(
        self, state: State, generated: Generated, parents: Tensor, top: Tensor, bottom: Tensor
    ) -> State:
        """PJB joins the history, and one fragment is composed (equations 5 and 12 to 14).

        `generated` has a row per new parse, with its top among the decisions. `parents` are
        the rows of `state` that they continue.
        """
        joins = self.null_tops[top]
        completing, old_depth = state.completing[parents], state.depth[parents]
        depth = next_depth(old_depth, completing, joins).clamp(min=0)
        slots = state.store.shape[1]
        levels = torch.stack([old_depth, depth, (depth - 1).clamp(min=0)])
        fragments = state.store.flatten(0, 1).index_select(0, (parents * slots + levels).flatten())
        finished, continued, above = (part.split(self.size, 1) for part in fragments.chunk(3))

        bottom_category = self.bottom_category(bottom)
        category = torch.where(joins[:, None], bottom_category, self.top_category(top))
        memory = self.store_lstm(generated.word, self.store_lstm.empty(len(top)))
        memory = self._compose_where(completing, finished[0], memory)
        memory = self._compose_where(joins, continued[1], memory)
        composed = self.store_lstm(category, memory)[-1]
        top_vector = torch.where(joins[:, None], continued[0], composed)
        bottom_vector = torch.where(joins[:, None], composed, bottom_category)
        memory = self.store_lstm(bottom_vector, self.store_lstm(top_vector, above[2:]))

        store = state.store.index_select(0, parents)
        rows = torch.arange(len(top), device=top.device)
        store[rows, depth] = torch.cat([top_vector, bottom_vector, *memory], 1)
        return State(
            words=generated.words,
            decisions=self.decision_lstm(self.bottom_decision(bottom), generated.decisions),
            store=store,
            summary=memory[-1],
            depth=depth,
            completing=bottom == NULL_ID,
        )

    def _compose_where(self, wanted: Tensor, vector: Tensor, memory: Memory) -> Memory:
        rows = wanted.nonzero()[:, 0]
        updated = self.store_lstm(vector.index_select(0, rows), select(memory, rows))
        return tuple(old.index_copy(0, rows, new) for old, new in zip(memory, updated, strict=True))

    def outlook(self, hidden: Tensor, embedded_next: Tensor) -> Tensor:
        """How well each bottom suits the next word: ln Σ P(tag | bottom) P(word | tag) + c.

        This is no part of the paper's model, and of no probability. It only tells the search
        for a best parse which parses to keep. `hidden` is (sentences, parses, units).
        """
        by_parse = self.next_tag(hidden).softmax(-1)
        by_bottom = self.next_tag_by_bottom.weight.softmax(-1).T
        by_word = self.tag_by_word(embedded_next).softmax(-1)[:, None]
        return ((by_parse * by_word) @ by_bottom / (by_parse @ by_bottom) + 1e-30).log()

    def forward(self, tokens: Tensor, steps: Tensor, max_depth: int) -> Scores:
        """Follow derivations. Both inputs are (positions, sentences, numbers), padded with 0."""
        for module in self.modules():
            if isinstance(module, Dropout):
                module.mask = None
        tags, tops, bottoms = steps.unbind(-1)
        embedded, cases = self.words.embed(tokens)
        state = self.start(tokens.shape[1], max_depth)
        rows = torch.arange(tokens.shape[1], device=tokens.device)
        seen = []
        for word, top, bottom in zip(embedded, tops, bottoms, strict=True):
            for_word = self.context(state.summary, state.decisions, state.words)
            generated = self.generate(state, for_word, word)
            for_top = self.context(state.summary, generated.decisions, generated.words)
            generated = generated._replace(decisions=self.project_top(generated.decisions, top))
            for_bottom = self.context(state.summary, generated.decisions, generated.words)
            state = self.project_bottom(state, generated, rows, top, bottom)
            seen.append((for_word, generated.tag_logits, for_top, for_bottom))

        # The predictions do not feed the next step, so they are made for all positions at once.
        for_word, tag_logits, for_top, for_bottom = map(torch.stack, zip(*seen, strict=True))
        contexts = self.generate_hidden(for_word).flatten(0, 1)[:, None]
        words = self.words.log_probability(contexts, tokens.flatten(0, 1), cases.flatten(0, 1))
        hidden = self.pjb_hidden(for_bottom)
        next_tags = self.next_tag(hidden[:-1]) + self.next_tag_by_bottom(bottoms[:-1])
        outlook = pick(log_softmax(self.tag_by_word(embedded.detach()) + self.tag_prior), tags)
        return Scores(
            words=words.view_as(tags),
            tags=pick(log_softmax(tag_logits), tags),
            tops=pick(log_softmax(self.pja(for_top)), tops),
            bottoms=pick(log_softmax(self.pjb(hidden)), bottoms),
            outlook=torch.cat([outlook[:1], outlook[1:] + pick(log_softmax(next_tags), tags[1:])]),
        )


def select(memory: Memory, rows: Tensor) -> Memory:
    return tuple(part.index_select(0, rows) for part in memory)
