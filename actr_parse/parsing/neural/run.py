"""From treebanks to a training run, new or resumed."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from actr_parse import __version__
from actr_parse.data.corpora.treebanks import Treebank
from actr_parse.errors import InputError
from actr_parse.files import StrPath
from actr_parse.parsing.neural import storage
from actr_parse.parsing.neural.decisions import derive
from actr_parse.parsing.neural.examples import make_examples, new_parser
from actr_parse.parsing.neural.model import best_device
from actr_parse.parsing.neural.settings import Settings
from actr_parse.parsing.neural.training import Material, Trainer
from actr_parse.progress import say
from actr_parse.trees.node import Node

DEV_SHARE = 20
DEV_TREES = 500


def run_training(
    treebanks: Sequence[Treebank],
    dev: Treebank | None,
    vectors: StrPath,
    settings: Settings,
    out: Path,
    start_from: Path | None = None,
) -> list[dict[str, Any]]:
    """Gives the history of epochs. The checkpoint lies beside `out` until training ends."""
    earlier = storage.load_neural_model(start_from) if start_from else None
    trees, dev_trees = _split([tree for treebank in treebanks for tree in treebank.trees], dev)
    derivations = [derive(tree, settings.binarisation) for tree in trees]
    dev_derivations = [derive(tree, settings.binarisation) for tree in dev_trees]
    inputs = (derivations, dev_derivations, str(start_from or vectors))
    data = hashlib.sha256(repr(inputs).encode()).hexdigest()

    checkpoint = out.with_name(f"{out.name}.checkpoint")
    saved = storage.read_tensors(checkpoint, "checkpoint") if checkpoint.exists() else None
    if saved:
        parser = storage.unpack(*saved)
    else:
        parser = new_parser(derivations, earlier or vectors, settings)
        if earlier:
            parser.record["earlier"] = earlier.record
    inherited = parser.record.get("earlier", {})
    parser = replace(parser, settings=replace(parser.settings, **_length_of_run(settings)))
    if saved and (parser.settings != settings or parser.record["data_sha256"] != data):
        raise InputError(
            f"{checkpoint}: is from a run with other trees or settings. "
            "Repeat that command to resume it, or delete the file to start afresh."
        )
    parser.network.to(device := best_device())
    examples, left_out = make_examples(parser, trees, derivations)
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items())
    if not examples:
        raise InputError(f"No tree is left to train on: {reasons}.")
    tokens = sum(len(example.words) for example in examples)
    say(f"Training on {len(examples):,} trees ({tokens:,} tokens), on the {device.upper()}. "
        f"Left out: {reasons or 'none'}.")  # fmt: skip
    hashes = set(inherited.get("hashes", ()))
    parser.record.update(
        version=__version__,
        sources=[source for treebank in treebanks for source in treebank.sources],
        dev=list(dev.sources) if dev else ["held out"],
        hashes=sorted(hashes.union(*(treebank.hashes.values() for treebank in treebanks))),
        data_sha256=data,
        vectors=inherited.get("vectors", Path(vectors).name),
        trees=len(examples),
        tokens=tokens,
        left_out=dict(left_out),
    )
    tags = torch.cat([example.steps[:, 0] for example in examples])
    parser.network.tag_prior.copy_(tags.bincount(minlength=len(parser.inventory.tags)).log1p())
    parser.network.tag_prior -= parser.network.tag_prior.logsumexp(0)

    material = Material(examples, make_examples(parser, dev_trees, dev_derivations)[0], dev_trees)
    trainer = Trainer(parser, material, out, checkpoint)
    if saved:
        trainer.resume(*saved)
    trainer.run()
    say(f"Wrote {out}.")
    return trainer.progress.history


def _length_of_run(settings: Settings) -> dict[str, Any]:
    """The settings that may change when a run resumes."""
    return {name: getattr(settings, name) for name in ("epochs", "patience", "reinforce_epochs")}


def _split(trees: list[Node], dev: Treebank | None) -> tuple[list[Node], list[Node]]:
    if dev:
        return trees, list(dev.trees)
    distinct = list(dict.fromkeys(trees))
    if len(distinct) < 2:
        raise InputError("One tree is too few to hold any out. Name development trees with --dev.")
    held = distinct[1 :: max(DEV_SHARE, len(distinct) // DEV_TREES)][:DEV_TREES]
    excluded = set(held)
    return [tree for tree in trees if tree not in excluded], held
