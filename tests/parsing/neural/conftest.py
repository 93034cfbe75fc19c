from dataclasses import replace
from types import SimpleNamespace

import pytest

from actr_parse.language.penn.normalise import normalise
from actr_parse.parsing.neural.settings import Settings
from actr_parse.trees.node import to_text
from actr_parse.trees.read import parse_trees

torch = pytest.importorskip("torch")

SMALL = {
    "trained_size": 12,
    "pretrained_size": 4,
    "tag_size": 4,
    "decision_size": 8,
    "store_size": 16,
    "word_lstm_size": 16,
    "decision_lstm_size": 8,
    "feed_forward_size": 32,
    "vocabulary": 0,
    "frequent_words": 3,
    "dropout": 0.05,
    "learning_rate": 0.02,
    "batch_tokens": 60,
    "epochs": 2,
    "dev_beam": 4,
    "reinforce_epochs": 1,
    "reinforce_trees": 12,
    "reinforce_beam": 3,
}


def toy_trees():
    nouns = [f"(NP (DT the) (NN {noun}))" for noun in ("dog", "cat", "rat")]
    phrases = [*nouns, *(f"(NP {a} (RC {b} (VBD bit)))" for a in nouns for b in nouns if a != b)]
    predicates = ["(VBD slept)", *(f"(VP (VBD saw) {phrase})" for phrase in phrases[:5])]
    return "\n".join(f"(S {subject} {verb})" for subject in phrases for verb in predicates)


@pytest.fixture(scope="session", autouse=True)
def _one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """A tiny grammar's `trees`, their `file`, and `small` settings to match."""
    trees = [normalise(tree) for tree in parse_trees(toy_trees(), "toy")]
    file = tmp_path_factory.mktemp("toy") / "toy.mrg"
    file.write_text("\n".join(map(to_text, trees)))
    return SimpleNamespace(trees=trees, file=file, small=SMALL)


@pytest.fixture(scope="session")
def untrained(toy):
    """Make a parser with random weights, in double precision."""
    from actr_parse.parsing.neural.decisions import derive
    from actr_parse.parsing.neural.examples import new_parser

    def make(**changes):
        settings = replace(Settings(**SMALL), **changes)
        parser = new_parser([derive(tree, "left") for tree in toy.trees], "none", settings)
        parser.network.words.pretrained.normal_()
        parser.network.double().eval()
        return parser

    return make


@pytest.fixture(scope="session")
def trained(toy, tmp_path_factory):
    """The file of a parser that has learnt the tiny grammar."""
    from actr_parse import train

    out = tmp_path_factory.mktemp("trained") / "toy.safetensors"
    train(toy.file, out, dev=toy.trees[::4], settings=SMALL | {"epochs": 14}, vectors="none")
    return out
