"""The figures of docs/explanation/left-corner.md, and the predictors for Natural Stories.

python experiments/left_corner.py [MEMORY [PREDICTORS.csv]]
"""

import sys
from pathlib import Path

import pandas as pd

import actr_parse
from actr_parse.data.stimuli import load_text
from actr_parse.memory.store import load_memory
from actr_parse.parsing.left_corner.parser import process_sentences
from actr_parse.parsing.process import process
from actr_parse.parsing.settings import ParserSettings

ITEMS = Path(__file__).with_name("model_written_garden_paths.csv")
WIDTHS = (1, 10, 30, 100, 250)


def word_table(source, memory):
    text = load_text(source)
    return text.words[["item", "zone", "word"]].join(process(text, memory, ParserSettings()).words)


def garden_paths(memory):
    """Ambiguous minus control, over the critical word and the next two."""
    items = pd.read_csv(ITEMS)
    words = word_table(list(items.sentence), memory)
    past = words.zone - items.critical.to_numpy()[words["item"] - 1]
    columns = ["surprisal", "steps_rebuilt", "failure_probability"]
    sums = words[past.between(0, 2)].groupby("item")[columns].sum().set_index(items.index)
    by_pair = sums.set_index([items.condition, items.construction, items.pair])
    effects = by_pair.loc["ambiguous"] - by_pair.loc["control"]
    effects["pairs_that_rebuild_more"] = effects.steps_rebuilt > 0
    return effects.groupby("construction").mean()


def gains(memory):
    """What each measure, without priming, adds to the held-out R² of `compare`'s baseline."""
    text = load_text("natural-stories")
    measures = process_sentences(text.sentences, memory, ParserSettings()).words
    for name in ("surprisal", "syntactic_surprisal"):
        table = text.words[["item", "zone", "word"]].join(measures[name])
        result = actr_parse.compare("natural-stories", table, sentence_edges=False)
        without, with_it = result.models["held_out_r2"]
        print(f"Without priming, {name} adds {with_it - without:.3f}")


def main(source="english", predictors=None):
    memory = load_memory(source)
    print(garden_paths(memory).round(2).to_string())
    stories = word_table("natural-stories", memory)
    rebuilds = stories.groupby(stories["item"] > 5).steps_rebuilt.agg(lambda n: (n > 0).mean())
    print("Words that rebuild in stories 1-5: {:.2%}; in 6-10: {:.2%}".format(*rebuilds))
    if predictors:
        stories.to_csv(predictors, index=False)
    gains(memory)
    for width in WIDTHS:
        scores = actr_parse.evaluate("ptb-sample:dev", memory=memory, beam=width)
        print(f"Beam {width}:", scores, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
