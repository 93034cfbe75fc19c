"""The figures of docs/results.md: F1 and fit by beam width and depth bound, and REINFORCE.

    python experiments/neural_parser.py [widths] [depths] [reinforce] [test] [--parser FILE]

F1 is on the development split except under `test`. Fit is what surprisal, with two words of
spillover, adds to the held-out R² of the lexical regression on Natural Stories.
"""

import argparse
from functools import cache
from pathlib import Path

import actr_parse
from actr_parse.data.corpora.treebanks import load_treebank
from actr_parse.data.text import Sentence
from actr_parse.files import bundled
from actr_parse.parsing.neural.parser import cached_model
from actr_parse.parsing.process import parse_sentences
from actr_parse.parsing.settings import ParserSettings
from actr_parse.trees.node import tagged_words
from actr_parse.trees.score import bracket_counts, precision_recall_f1

WIDTHS = (1, 3, 10, 30, 100)
DEPTH_WIDTH = 10


def f1(
    parser: Path,
    treebank: str,
    beam: int | None,
    max_depth: int | None = None,
    lookahead: bool = True,
) -> float:
    gold = load_treebank(treebank).trees
    words = [tuple(word for word, _ in tagged_words(tree)) for tree in gold]
    sentences = [Sentence(tokens, tuple(range(len(tokens)))) for tokens in words]
    settings = ParserSettings(beam=beam, max_depth=max_depth, lookahead=lookahead)
    trees = [parsed.tree for parsed in parse_sentences(sentences, parser, settings)]
    counts = map(bracket_counts, gold, trees)
    return precision_recall_f1(*map(sum, zip(*counts, strict=True)))[2]


@cache
def scores(parser: Path, beam: int, max_depth: int) -> str:
    words = actr_parse.surprisal("natural-stories", parser, beam, max_depth=max_depth)
    given = {"neural": words[["item", "zone", "word", "surprisal"]]}
    result = actr_parse.compare(
        "natural-stories", given, formula="lexical", spillover=2, sentence_edges=False
    )
    without, with_it = result.models["held_out_r2"]
    return (
        f"F1 {f1(parser, 'ptb-sample:dev', beam, max_depth):.1f}, adds {with_it - without:.4f}, "
        f"{words.surprisal.mean():.2f} bits a word, {words.recovered.sum()} words recovered"
    )


def widths(parser: Path) -> None:
    for beam in WIDTHS:
        print(f"width {beam}: {scores(parser, beam, 5)}", flush=True)


def depths(parser: Path) -> None:
    for depth in (2, 3, 4, 5):
        print(f"depth {depth}: {scores(parser, DEPTH_WIDTH, depth)}", flush=True)


def reinforce(parser: Path) -> None:
    """Training records each epoch's development scores in the parser's file."""
    history = cached_model(parser).record["history"]
    best = max((row for row in history if row["stage"] != "REINFORCE"), key=lambda r: r["dev_f1"])
    for row in (best, *(row for row in history if row["stage"] == "REINFORCE")):
        print("{stage}, epoch {epoch}: F1 {dev_f1:.2f}, loss {dev_loss:.3f}".format(**row))


def test(parser: Path) -> None:
    for treebank in ("ptb-sample:test", "natural-stories"):
        print(f"{treebank}: F1 {f1(parser, treebank, None):.1f}", flush=True)
    print(f"Without look-ahead: F1 {f1(parser, 'ptb-sample:test', None, lookahead=False):.1f}")


if __name__ == "__main__":
    steps = {step.__name__: step for step in (widths, depths, reinforce, test)}
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("steps", nargs="*", default=steps)
    options.add_argument("--parser", type=Path, default=bundled("models") / "parser.safetensors")
    arguments = options.parse_args()
    for name in arguments.steps:
        steps[name](arguments.parser)
