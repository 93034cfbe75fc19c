"""The parse growing word by word, with the chunks retrieved and the cues that activated them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from actr_parse.parsing.explain import explain
from actr_parse.parsing.records import Retrieval, RetrievedChunk, TokenExplanation
from actr_parse.reading.task import Task
from actr_parse.report.page import Plot, Section
from actr_parse.report.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    PALETTE,
    RED,
    WIDTH_IN,
    panels,
    shortened,
)  # fmt: skip
from actr_parse.report.tree_layout import Drawing, lay_out

MAX_TOKENS = 30  # of a sentence, to keep the page small
_CHUNKS = 3
_FRAMES = 6
_COLOURS = {"phrase": BLUE, "word": INK, "newest": RED, "awaited": GREEN}


@dataclass(frozen=True)
class ExplainedSentence:
    """`focus` is the token shown first, and is `marked` if it is a critical word."""

    title: str
    tokens: Sequence[TokenExplanation]
    focus: int
    marked: bool = False


def explained(task: Task, title: str, row: int, marked: bool = False) -> ExplainedSentence:
    """The sentence that holds the word in `row`, with that word in focus."""
    sentence = next(s for s in task.text.sentences if s.rows[0] <= row <= s.rows[-1])
    focus = sentence.rows.index(row)
    tokens = explain(sentence, task.parser, task.settings)[: max(MAX_TOKENS, focus + 1)]
    return ExplainedSentence(title, tokens[-MAX_TOKENS:], min(focus, MAX_TOKENS - 1), marked)


@dataclass(frozen=True)
class ParseView:
    """The block that `parse_view.html` shows."""

    sentences: Sequence[ExplainedSentence]

    def drawing(self, token: TokenExplanation) -> Drawing:
        return lay_out(token.stack)

    def chunks(self, retrieval: Retrieval) -> Sequence[RetrievedChunk]:
        return retrieval.chunks[:_CHUNKS]

    def cue_rows(self, retrieval: Retrieval) -> list[tuple[str, str, list[tuple[str, Any]]]]:
        """Per cue and chunk, the activation spread and its bar's length, or the rival value."""
        chunks = self.chunks(retrieval)
        gains = [abs(chunk.spreading[cue]) for chunk in chunks for cue in retrieval.cues]

        def cell(chunk: RetrievedChunk, cue: str) -> tuple[str, int | None]:
            gain = chunk.spreading[cue]
            if cue not in retrieval.cues:
                return f"{gain:+.1f}".replace("-", "−"), 0
            if gain:
                return f"{gain:+.1f}".replace("-", "−"), round(100 * gain / max(gains))
            if chunk.values[cue] == retrieval.cues[cue]:
                return "+0", 0
            return chunk.values[cue] or "none", None

        return [
            (
                cue.replace("_", " "),
                retrieval.cues.get(cue, "all chunks") or "none",
                [cell(chunk, cue) for chunk in chunks],
            )
            for cue in (chunks[0].spreading if chunks else retrieval.cues)
        ]


def parse_section(sentences: Sequence[ExplainedSentence]) -> Section:
    """Every sentence to step through, and the first as figures."""
    first = sentences[0]
    token = first.tokens[first.focus]
    blocks: list[Any] = [
        "Choose a word, then step with the arrow keys. The tree is the parse just after that word; "
        "anything green is still awaited. "
        "The table is one retrieval made there: a bar is the activation that a cue spreads to a "
        "chunk, or in orange takes from it. Grey text is what a chunk holds where a cue misses it.",
        ParseView(sentences),
        Plot("parse-growth", partial(growth_figure, first), f"The parse grows: {first.title}."),
    ]
    if any(retrieval.chunks for retrieval in token.retrievals):
        caption = (
            f"The chunks retrieved at “{token.token}”, and the activation that each cue spreads "
            "to them or takes from them."
        )
        blocks.append(Plot("retrieved-chunks", partial(retrieval_figure, token), caption))
    return Section("The parse, word by word", blocks)


def growth_figure(sentence: ExplainedSentence) -> Figure:
    """The partial parses that lead up to the word in focus, all at one scale."""
    end = max(sentence.focus + 1, _FRAMES)
    tokens = sentence.tokens[:end][-_FRAMES:]
    drawings = [lay_out(token.stack) for token in tokens]
    width = max(30, *(drawing.width for drawing in drawings))
    columns = 3 if width < 56 else 2
    levels = max(drawing.height for drawing in drawings) + 1
    size = min(10.0, 72 * WIDTH_IN / columns / width / 0.62)  # a character is about 0.6 em wide
    figure, axes = panels(len(tokens), columns, 0.4 + levels * size * 2.1 / 72)
    for panel, token, drawing in zip(axes, tokens, drawings, strict=True):
        panel.add_collection(
            LineCollection(
                [[(e.x0, e.y0 + 0.27), (e.x1, e.y1 - 0.3)] for e in drawing.edges],
                linestyles=[":" if e.kind == "awaited" else "-" for e in drawing.edges] or "-",
                colors=GREY,
                linewidths=0.7,
            )
        )
        for x, y, text, kind in drawing.labels:
            colour = _COLOURS.get(kind, GREY)
            panel.text(
                x, y, text, size=size, color=colour, ha="center", va="center", in_layout=False
            )
        panel.set(xlim=(0, width), ylim=(levels - 0.2, -0.5))
        panel.set_title(f"after “{shortened(token.token)}”")
        panel.set_axis_off()
    return figure


def retrieval_figure(token: TokenExplanation) -> Figure:
    """For the three hardest retrievals at a word, each cue's gift to each chunk."""
    made = [retrieval for retrieval in token.retrievals if retrieval.chunks]
    hardest = np.argsort([retrieval.activation for retrieval in made], kind="stable")[:3]
    retrievals = [made[place] for place in sorted(hardest)]
    shown = [
        [cue for cue in r.cues if any(chunk.spreading.get(cue) for chunk in r.chunks[:_CHUNKS])]
        for r in retrievals
    ]
    figure, axes = panels(len(retrievals), 3, 1.3 + 0.24 * max(map(len, shown)), sharex=True)
    for panel, retrieval, cues in zip(axes, retrievals, shown, strict=True):
        places = np.arange(len(cues))
        for rank, chunk in enumerate(retrieval.chunks[:_CHUNKS]):
            gains = [chunk.spreading.get(cue, 0.0) for cue in cues]
            label = f"{shortened(chunk.step, 20)}, A = {chunk.activation:.1f}"
            panel.barh(places + 0.27 * (rank - 1), gains, 0.27, color=PALETTE[rank], label=label)
        names = [
            f"{c.replace('_', ' ')}: {shortened(retrieval.cues[c] or 'none', 10)}" for c in cues
        ]
        panel.set_yticks(places, names, size=8)
        panel.set(ylim=(len(cues) - 0.4, -0.6), xlabel="Activation spread")
        panel.legend(
            loc="lower right", bbox_to_anchor=(1, 1), fontsize=8, alignment="left",
            title=shortened(retrieval.step, 26), title_fontproperties={"weight": "bold"},
        )  # fmt: skip
    return figure
