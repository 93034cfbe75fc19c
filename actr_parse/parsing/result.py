"""What a parser tells the reading model about a text."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from actr_parse.trees.node import Node


@dataclass(frozen=True)
class Parse:
    """Three tables in reading order, and a tree for each sentence.

    No figure for a word depends on a later word, unless gold trees guide the parser or the
    next word is made visible.

    `words`, a row per displayed word:
        tag             of the word's first token that is not punctuation
        action, label   of the last step retrieved at the word that builds structure
        activation      mean activation A of the steps retrieved at the word
        step_activation the same on the scale of lexical activations (W divided among the cues)
        steps           how many steps were retrieved
        depth           unfinished trees or fragments held after the word
        closed          phrases completed at the word
        carrying        whether a filler still waits for its gap after the word
      and from a left-corner memory:
        surprisal, syntactic_surprisal, entropy     in bits
        reanalysis_probability  share of belief that the word overturns
        steps_rebuilt           steps that reanalysis retrieves again
        failure_probability     that the reader finds no parse at all

    `gaps`, a row per wh-retrieval: `row` (the word at which it happens), `label`, and `filler`
    (the row of the filler's last word, at most `row`).

    `rebuilt`, a row per retrieval in reanalysis: `row` (the word that forces it), `action`,
    `label` and `step_activation`.

    `token_probabilities` passes a generative parser's predictions on to `process`, which adds
    priming by the passage.
    """

    words: pd.DataFrame
    gaps: pd.DataFrame
    rebuilt: pd.DataFrame
    trees: tuple[Node, ...]
    token_probabilities: np.ndarray | None = None
