import json

import pytest
import torch
from safetensors.torch import save_file

import actr_parse
from actr_parse.errors import InputError
from actr_parse.parsing.neural import losses, storage, training
from actr_parse.parsing.neural.decisions import derive
from actr_parse.parsing.neural.examples import make_examples


def train(toy, out, **changes):
    return actr_parse.train(toy.file, out, settings=toy.small | changes, vectors="none")


def test_a_grammar_is_learnt(trained, toy):
    parser = storage.load_neural_model(trained)
    assert training.bracket_f1(parser, toy.trees, 10) == 100
    assert {row["stage"] for row in parser.record["history"]} == {"cross-entropy", "REINFORCE"}
    assert [path.name for path in trained.parent.iterdir()] == [trained.name]


def test_padding_does_not_change_the_loss(untrained, toy):
    parser, trees = untrained(), [toy.trees[-1], toy.trees[0]]
    examples, _ = make_examples(parser, trees, [derive(tree, "left") for tree in trees])
    apart = sum(losses.cross_entropy(parser, parser.network, [one]) for one in examples)
    torch.testing.assert_close(losses.cross_entropy(parser, parser.network, examples), apart)


def test_reinforce_alone_raises_f1(untrained, toy):
    parser, trees = untrained(reinforce_beam=12), toy.trees[:3]
    examples, _ = make_examples(parser, trees, [derive(tree, "left") for tree in trees])
    before = training.bracket_f1(parser, trees, 12)
    optimiser = torch.optim.Adam(parser.network.parameters(), 0.01)
    for _ in range(15):
        optimiser.zero_grad()
        losses.reinforce(parser, parser.network, examples[::-1]).backward()
        optimiser.step()
    assert training.bracket_f1(parser, trees, 12) > before + 10


@pytest.mark.parametrize("stage", ["cross-entropy", "REINFORCE"])
def test_a_stopped_run_resumes_to_the_same_file(toy, tmp_path, monkeypatch, capsys, stage):
    quick = {"batch_tokens": 120, "reinforce_learning_rate": 0.01}
    train(toy, tmp_path / "whole", **quick)
    update = training.Trainer._update

    def stop(trainer, batch, rate):
        if (trainer.progress.stage, trainer.progress.batch) == (stage, 1):
            raise KeyboardInterrupt
        update(trainer, batch, rate)

    with monkeypatch.context() as patch:
        patch.setattr(training, "CHECKPOINT_SECONDS", -1)
        patch.setattr(training.Trainer, "_update", stop)
        with pytest.raises(KeyboardInterrupt):
            train(toy, tmp_path / "resumed", **quick)
    with pytest.raises(InputError, match="other trees or settings"):
        train(toy, tmp_path / "resumed", **quick, seed=1)
    train(toy, tmp_path / "resumed", **quick)
    assert f"{stage}, epoch 1, batch 2" in capsys.readouterr().err
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "whole").read_bytes()


def test_a_resumed_run_may_be_shortened(toy, tmp_path, monkeypatch):
    def stop(trainer):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(training, "CHECKPOINT_SECONDS", -1)
        patch.setattr(training.Trainer, "_review", stop)
        with pytest.raises(KeyboardInterrupt):
            train(toy, tmp_path / "parser", batch_tokens=999, epochs=9)
    assert len(train(toy, tmp_path / "parser", batch_tokens=999, epochs=1, reinforce_epochs=0)) == 1


def test_training_stops_early_when_nothing_improves(toy, tmp_path):
    still = {"learning_rate": 0, "final_learning_rate": 0, "reinforce_epochs": 0}
    history = train(toy, tmp_path / "parser", **still, epochs=50, patience=2, batch_tokens=999)
    assert history.epoch.tolist() == [1, 2, 3]


def test_the_command_with_the_papers_preset(cli, toy, tmp_path):
    changes = [f"--set={name}={value}" for name, value in toy.small.items() if "size" in name]
    result = cli(
        "train", toy.file, "--out", tmp_path / "p", "--preset", "jin-schuler", "--max-depth", 2,
        "--vectors", "none", "--set", "epochs=1", "--set", "vocabulary=0",
        "--set", "reinforce_epochs=1", "--set", "reinforce_trees=4", *changes,
    )  # fmt: skip
    assert (result.status, result.out) == (0, "")
    settings = storage.load_neural_model(tmp_path / "p").settings
    assert (settings.max_depth, settings.lstm_layers, settings.optimiser) == (2, 2, "sgd")


def test_trees_past_the_limits_are_counted(untrained, toy):
    trees = [toy.trees[0], toy.trees[18], toy.trees[-1]]  # of 3, 6 and 11 words
    derivations = [derive(tree, "left") for tree in trees]
    examples, left_out = make_examples(untrained(max_depth=1, max_tokens=8), trees, derivations)
    assert [example.tree for example in examples] == trees[:1]
    assert left_out == {"deeper than 1": 1, "longer than 8 tokens": 1}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--set", "epoch=3"], "Did you mean 'epochs'?"),
        (["--set", "epochs"], "NAME=VALUE"),
        (["--set", "epochs=many"], "a whole number"),
        (["--set", "dropout=nan"], "dropout must be from 0 to 0.9"),
        (["--max-depth", "0"], "max_depth must be from 1"),
        (["--preset", "jin"], "jin-schuler"),
        (["--vectors", "missing.txt"], "missing.txt: No such file"),
        (
            ["--vectors", "none", "--set", "max_tokens=1", "--set", "vocabulary=0"],
            "No tree is left",
        ),
    ],
)
def test_bad_arguments(cli, toy, tmp_path, arguments, cause):
    result = cli("train", toy.file, "--out", tmp_path / "parser", *arguments)
    assert result.status == 2
    assert cause in result.err
    assert not list(tmp_path.iterdir())


def test_damaged_foreign_and_newer_files_are_refused(trained, tmp_path):
    path, whole = tmp_path / "parser", trained.read_bytes()
    for content, cause in [
        (whole[:-9], "cut short"),
        (b"", "cut short"),
        (whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:], "checksum"),
        (whole.replace(b"slept", b"swept"), "checksum"),
    ]:
        path.write_bytes(content)
        with pytest.raises(InputError, match=cause):
            storage.load_neural_model(path)
    newer = {"actr-parse": json.dumps({"kind": "parser", "version": storage.VERSION + 1})}
    for metadata, cause in [(None, "not a parser"), (newer, "newer")]:
        save_file({"weight": torch.zeros(1)}, path, metadata)
        with pytest.raises(InputError, match=cause):
            storage.load_neural_model(path)


def test_a_parser_can_start_from_another(trained, toy, tmp_path):
    still = toy.small | {"learning_rate": 0, "final_learning_rate": 0, "reinforce_epochs": 0}
    extra = tmp_path / "extra.mrg"  # renumbers the tags and decisions
    extra.write_text("(ADJP (CD very) (ADJP (CD very) (JJ big)))\n" * 200)
    out = tmp_path / "parser"
    history = actr_parse.train(
        [extra, *toy.trees], out, toy.trees[::4], settings=still | {"epochs": 1}, start_from=trained
    )
    assert history.dev_f1[0] == 100
    old, new = storage.load_neural_model(trained), storage.load_neural_model(out)
    assert old.inventory.tops[1] != new.inventory.tops[1]
    assert set(old.record["hashes"]) < set(new.record["hashes"])
    with pytest.raises(InputError, match="has trained_size=12"):
        actr_parse.train(toy.file, out, start_from=trained)
