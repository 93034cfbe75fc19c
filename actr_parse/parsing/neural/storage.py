"""Parser files and checkpoints: safetensors, with a JSON description in the header."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from actr_parse.errors import InputError
from actr_parse.files import StrPath, atomic_file
from actr_parse.parsing.neural.decisions import Inventory
from actr_parse.parsing.neural.model import NeuralModel
from actr_parse.parsing.neural.network import Network
from actr_parse.parsing.neural.settings import Settings
from actr_parse.parsing.neural.vocabulary import Vocabulary

VERSION = 1
ARRAYS = ("vectors", "groups", "log_frequencies", "unlisted")


def write_tensors(path: StrPath, kind: str, tensors: dict[str, Tensor], about: Any) -> None:
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    text = json.dumps(about)
    header = {"kind": kind, "version": VERSION, "about": text, "sha256": _digest(tensors, text)}
    with atomic_file(path) as target:
        # One key, because safetensors writes several in random order.
        target.write_bytes(save(tensors, {"actr-parse": json.dumps(header)}))


def read_tensors(path: StrPath, kind: str) -> tuple[dict[str, Tensor], Any]:
    if not Path(path).is_file():
        raise InputError(f"{path}: no such file.")
    try:
        with safe_open(path, "pt") as stored:
            header = json.loads((stored.metadata() or {}).get("actr-parse", "{}"))
            if header.get("kind") != kind:
                raise InputError(f"{path}: not a {kind} written by `actr-parse train`.")
            if header["version"] > VERSION:
                raise InputError(f"{path}: written by a newer actr-parse. Upgrade to read it.")
            tensors = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118
        intact = header["sha256"] == _digest(tensors, header["about"])
    except (SafetensorError, OSError, json.JSONDecodeError, KeyError) as error:
        raise InputError(f"{path}: damaged, cut short, or not a {kind} ({error}).") from None
    if not intact:
        raise InputError(f"{path}: damaged; its contents do not match their checksum.")
    return tensors, json.loads(header["about"])


def _digest(tensors: dict[str, Tensor], about: str) -> str:
    digest = hashlib.sha256(about.encode())
    for name in sorted(tensors):
        digest.update(f"{name}{list(tensors[name].shape)}".encode())
        digest.update(tensors[name].numpy().tobytes())
    return digest.hexdigest()


def pack(parser: NeuralModel, precision: torch.dtype) -> tuple[dict[str, Tensor], dict[str, Any]]:
    tensors = {f"network.{k}": v.to(precision) for k, v in parser.network.state_dict().items()}
    tensors |= {name: torch.from_numpy(getattr(parser.vocabulary, name)) for name in ARRAYS}
    return tensors, {
        "settings": asdict(parser.settings),
        "inventory": asdict(parser.inventory),
        "forms": " ".join(parser.vocabulary.forms),
        "record": parser.record,
    }


def unpack(tensors: dict[str, Tensor], about: dict[str, Any]) -> NeuralModel:
    settings = Settings(**about["settings"])
    forms = about["forms"].split(" ") if about["forms"] else []
    vocabulary = Vocabulary(forms, **{name: tensors[name].numpy() for name in ARRAYS})
    choices = about["inventory"]
    inventory = Inventory(choices["tags"], list(map(tuple, choices["tops"])), choices["bottoms"])
    network = Network(vocabulary, inventory, settings)
    network.load_state_dict(named(tensors, "network."))
    return NeuralModel(vocabulary, inventory, settings, network.eval(), about["record"])


def named(tensors: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}


def save_neural_model(parser: NeuralModel, path: StrPath) -> None:
    """Weights are stored in half precision, and used in single."""
    write_tensors(path, "parser", *pack(parser, torch.float16))


def load_neural_model(path: StrPath) -> NeuralModel:
    return unpack(*read_tensors(path, "parser"))
