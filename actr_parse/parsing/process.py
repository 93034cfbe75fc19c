"""A text, word by word, as a memory's parser gets through it."""

import numpy as np
import pandas as pd

from actr_parse.arrays import Floats
from actr_parse.data.text import Text
from actr_parse.errors import InputError
from actr_parse.memory.store import Memory
from actr_parse.parsing.result import Parse
from actr_parse.parsing.settings import ParserSettings
from actr_parse.parsing.systems import in_parts, system_module


def process(text: Text, memory: Memory, settings: ParserSettings, jobs: int | None = 1) -> Parse:
    """What the reading model needs to know about each displayed word."""
    work = system_module(memory.system).process_sentences
    parts = in_parts(work, text.sentences, memory, settings, jobs)
    words = pd.concat([part.words for part in parts])
    predicted = [part.token_probabilities for part in parts if part.token_probabilities is not None]
    if predicted:  # priming reaches across sentences, and so across parts
        from actr_parse.parsing.left_corner.priming import primed_surprisal

        words["surprisal"] = primed_surprisal(text, np.concatenate(predicted))
    return Parse(
        words,
        pd.concat([part.gaps for part in parts], ignore_index=True),
        pd.concat([part.rebuilt for part in parts], ignore_index=True),
        tuple(tree for part in parts for tree in part.trees),
    )


def lookahead_activation(
    text: Text, memory: Memory, settings: ParserSettings, jobs: int | None = 1
) -> Floats:
    """Each displayed word's mean step activation with the next word in view, as in the paper.

    It depends on later words, so no reading time is made from it.
    """
    if memory.system != "shift-reduce":
        raise InputError(f"{memory.name}: only a shift-reduce memory looks at the next word.")
    work = system_module(memory.system).lookahead_activations
    return np.concatenate(in_parts(work, text.sentences, memory, settings, jobs))
