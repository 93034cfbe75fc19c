"""The sizes of a parser and the course of its training."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from actr_parse.errors import InputError, suggestion
from actr_parse.parsing.settings import DEEPEST, MAX_BEAM
from actr_parse.transitions.left_corner.decisions import MAX_DEPTH

MAX_SIZE = 4096
MAX_LAYERS = 8
CHOICES = {
    "binarisation": ("head-then-stop", "head", "left", "right"),
    "optimiser": ("adam", "sgd"),
}


@dataclass(frozen=True)
class Settings:
    """The default sizes are the shipped parser's; docs/reference/training.md explains each."""

    max_depth: int = MAX_DEPTH
    binarisation: str = "head-then-stop"
    lstm_layers: int = 1
    feed_forward_layers: int = 2
    trained_size: int = 64
    pretrained_size: int = 128
    tag_size: int = 32
    decision_size: int = 48
    store_size: int = 192
    word_lstm_size: int = 256
    decision_lstm_size: int = 96
    feed_forward_size: int = 320
    vocabulary: int = 45_000
    frequent_words: int = 800

    dropout: float = 0.2
    optimiser: str = "adam"
    learning_rate: float = 0.003
    final_learning_rate: float = 0.00003
    l2: float = 1e-6
    batch_tokens: int = 2400
    max_tokens: int = 70
    epochs: int = 12
    patience: int = 4
    dev_beam: int = 10
    reinforce_epochs: int = 2
    reinforce_trees: int = 1500
    reinforce_beam: int = 8
    reinforce_learning_rate: float = 0.00005
    reinforce_l2: float = 1e-5
    seed: int = 0

    def __post_init__(self) -> None:
        for name, value in asdict(self).items():
            if name in CHOICES:
                if value not in CHOICES[name]:
                    raise InputError(f"{name} must be {' or '.join(CHOICES[name])}, not '{value}'.")
                continue
            low, high = _limits(name)
            if not low <= value <= high:
                raise InputError(f"{name} must be from {low} to {high}, not {value}.")


def _limits(name: str) -> tuple[float, float]:
    if name.endswith(("l2", "learning_rate")):
        return 0, 10
    if name.endswith("_size"):
        return 1, MAX_SIZE
    if name.endswith("_layers"):
        return 1, MAX_LAYERS
    if name.endswith("_beam"):
        return 1, MAX_BEAM
    special = {"max_depth": (1, DEEPEST), "dropout": (0, 0.9), "seed": (0, 2**32 - 1)}
    return special.get(name, (0 if name in ("reinforce_epochs", "vocabulary") else 1, 10**7))


PRESETS = {
    "default": Settings(),
    # Table 3 and section 5 of Jin & Schuler (2020), who do not give a batch size.
    "jin-schuler": Settings(
        binarisation="left",
        lstm_layers=2,
        feed_forward_layers=2,
        trained_size=80,
        pretrained_size=100,
        tag_size=48,
        decision_size=50,
        store_size=256,
        word_lstm_size=256,
        decision_lstm_size=256,
        feed_forward_size=256,
        dropout=0.3,
        optimiser="sgd",
        learning_rate=0.1,
        final_learning_rate=0.001,
        l2=1e-6,
        batch_tokens=200,
        max_tokens=150,
        epochs=9,
        reinforce_epochs=3,
        reinforce_trees=40_000,
        reinforce_learning_rate=0.005,
        reinforce_l2=1e-5,
    ),
}


def choose_settings(preset: str, changes: Mapping[str, Any]) -> Settings:
    """A preset with some settings changed. Values may be text, as on a command line."""
    if preset not in PRESETS:
        raise InputError(f"There is no preset '{preset}'. {suggestion(preset, PRESETS)}")
    kinds = {name: type(value) for name, value in asdict(PRESETS[preset]).items()}
    values = {}
    for name, value in changes.items():
        if name not in kinds:
            raise InputError(f"There is no setting '{name}'. {suggestion(name, kinds)}")
        try:
            values[name] = kinds[name](str(value))
        except ValueError:
            wanted = "a whole number" if kinds[name] is int else "a number"
            raise InputError(f"{name} must be {wanted}, not '{value}'.") from None
    return replace(PRESETS[preset], **values)
