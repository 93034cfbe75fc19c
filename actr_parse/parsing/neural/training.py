"""Training in two stages, cross-entropy and then REINFORCE, resumable at any batch."""

import copy
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from actr_parse.errors import InputError
from actr_parse.parsing.neural import losses, storage
from actr_parse.parsing.neural.examples import Example, make_batches
from actr_parse.parsing.neural.model import NeuralModel, search_batches
from actr_parse.progress import say, track
from actr_parse.trees.node import Node, tagged_words
from actr_parse.trees.score import bracket_counts, precision_recall_f1

CROSS_ENTROPY, REINFORCE, DONE = "cross-entropy", "REINFORCE", "done"
CHECKPOINT_SECONDS = 60
WARM_UP = 0.02  # share of the first stage over which the learning rate rises
MAX_GRADIENT = 1.0


@dataclass
class Progress:
    """Where training stands. `history` has a row per finished epoch."""

    stage: str = CROSS_ENTROPY
    epoch: int = 0
    batch: int = 0
    stale_epochs: int = 0
    history: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class Material:
    examples: Sequence[Example]
    dev_examples: Sequence[Example]
    dev_trees: Sequence[Node]


def bracket_f1(parser: NeuralModel, trees: Sequence[Node], width: int) -> float:
    sentences = [[word for word, _ in tagged_words(tree)] for tree in trees]
    counts = []
    for batch in search_batches(sentences, width):
        guesses = parser.trees([sentences[n] for n in batch], width, parser.settings.max_depth)
        counts += [bracket_counts(trees[n], guess) for n, guess in zip(batch, guesses, strict=True)]
    return precision_recall_f1(*map(sum, zip(*counts, strict=True)))[2]


def _fast_precision(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it: it multiplies several times faster."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if native else torch.float32


class Trainer:
    """Improves `parser`, and keeps the weights with the best development F1 in the file `out`."""

    def __init__(
        self, parser: NeuralModel, material: Material, out: Path, checkpoint: Path
    ) -> None:
        self.parser, self.material, self.out, self.checkpoint = parser, material, out, checkpoint
        self.settings, self.network = parser.settings, parser.network
        self.progress = Progress()
        self.best = copy.deepcopy(self.network.state_dict())
        self._begin_stage()

    def _begin_stage(self) -> None:
        first, settings = self.progress.stage == CROSS_ENTROPY, self.settings
        kind = torch.optim.Adam if settings.optimiser == "adam" else torch.optim.SGD
        self.optimiser = kind(
            self.network.parameters(),
            weight_decay=settings.l2 if first else settings.reinforce_l2,
            fused=True,
        )
        # Gradients come from a copy in the fast precision; small updates need the exact one.
        # REINFORCE weighs parses by small differences between long sums, so it stays exact.
        precision = _fast_precision(self.network.null_tops.device) if first else torch.float32
        self.worker = copy.deepcopy(self.network).to(precision)

    def run(self) -> None:
        while self.progress.stage != DONE:
            self._epoch()
            self._review()
            self._save_checkpoint()
        self.network.load_state_dict(self.best)
        self._save_parser()
        self.checkpoint.unlink()

    def _epoch(self) -> None:
        progress, settings, examples = self.progress, self.settings, self.material.examples
        first = progress.stage == CROSS_ENTROPY
        random = np.random.default_rng([settings.seed, first, progress.epoch])
        tokens = settings.batch_tokens
        if not first:
            drawn = random.permutation(len(examples))[: settings.reinforce_trees]
            examples, tokens = [examples[n] for n in drawn], 2 * tokens // settings.reinforce_beam
        batches = make_batches(examples, tokens, random)
        seeds = random.integers(2**62, size=len(batches))
        saved = time.monotonic()
        title = f"{progress.stage}, epoch {progress.epoch + 1}"
        for number in track(range(progress.batch, len(batches)), title):
            torch.manual_seed(seeds[number])
            done = (progress.epoch + (number + 1) / len(batches)) / settings.epochs
            rate = self._learning_rate(done) if first else settings.reinforce_learning_rate
            self._update(batches[number], rate)
            progress.batch = number + 1
            if time.monotonic() - saved > CHECKPOINT_SECONDS:
                self._save_checkpoint()
                saved = time.monotonic()

    def _learning_rate(self, done: float) -> float:
        high, low = self.settings.learning_rate, self.settings.final_learning_rate
        return min(done / WARM_UP, 1) * (high + (low - high) * min(done, 1))

    def _update(self, batch: Sequence[Example], rate: float) -> None:
        pairs = list(zip(self.network.parameters(), self.worker.parameters(), strict=True))
        for exact, fast in pairs:
            fast.data.copy_(exact.data)
            fast.grad = None
        self.worker.train()
        if self.progress.stage == CROSS_ENTROPY:
            loss = losses.cross_entropy(self.parser, self.worker, batch)
            loss = loss / self.settings.batch_tokens
        else:
            loss = losses.reinforce(self.parser, self.worker, batch) / len(batch)
        loss.backward()
        for exact, fast in pairs:
            exact.grad = None if fast.grad is None else fast.grad.float()
        if not torch.nn.utils.clip_grad_norm_(self.network.parameters(), MAX_GRADIENT).isfinite():
            raise InputError("Training diverged. Set a lower learning_rate.")
        self.optimiser.param_groups[0]["lr"] = rate
        self.optimiser.step()

    @torch.no_grad()
    def _dev_loss(self) -> float:
        examples = self.material.dev_examples
        self.network.eval()
        batches = make_batches(examples, self.settings.batch_tokens, np.random.default_rng(0))
        total = sum(losses.cross_entropy(self.parser, self.network, batch) for batch in batches)
        return float(total) / max(sum(len(example.words) for example in examples), 1)

    def _review(self) -> None:
        """Score the epoch, and go on to the next epoch or stage."""
        progress, settings = self.progress, self.settings
        f1 = bracket_f1(self.parser, self.material.dev_trees, settings.dev_beam)
        loss = self._dev_loss()
        first = progress.stage == CROSS_ENTROPY
        best = all(f1 > row["dev_f1"] for row in progress.history)
        # F1 on a small development set is noisy, so a falling loss also counts as progress.
        learning = best or (first and all(loss < row["dev_loss"] for row in progress.history))
        progress.epoch, progress.batch = progress.epoch + 1, 0
        progress.stale_epochs = 0 if learning else progress.stale_epochs + 1
        progress.history.append(
            {"stage": progress.stage, "epoch": progress.epoch, "dev_loss": loss, "dev_f1": f1}
        )
        say(
            f"{progress.stage}, epoch {progress.epoch}: development loss {loss:.3f}, "
            f"F1 {f1:.2f}{' (best so far)' if best else ''}"
        )
        if best:
            self.best = copy.deepcopy(self.network.state_dict())
            self._save_parser()
        limit = settings.epochs if first else settings.reinforce_epochs
        if progress.epoch >= limit or progress.stale_epochs >= settings.patience:
            stage = REINFORCE if first and settings.reinforce_epochs else DONE
            self.progress = Progress(stage, history=progress.history)
            self.network.load_state_dict(self.best)
            self._begin_stage()

    def _save_parser(self) -> None:
        self.parser.record["history"] = self.progress.history
        storage.save_neural_model(self.parser, self.out)

    def _save_checkpoint(self) -> None:
        tensors, about = storage.pack(self.parser, torch.float32)
        tensors |= {f"best.{name}": tensor for name, tensor in self.best.items()}
        for number, moments in self.optimiser.state_dict()["state"].items():
            tensors |= {f"optimiser.{number}.{k}": v for k, v in moments.items() if v is not None}
        about["progress"] = asdict(self.progress)
        storage.write_tensors(self.checkpoint, "checkpoint", tensors, about)

    def resume(self, tensors: dict[str, torch.Tensor], about: dict[str, Any]) -> None:
        self.progress = Progress(**about["progress"])
        self.best = storage.named(tensors, "best.")
        self._begin_stage()
        state = self.optimiser.state_dict()
        for name, tensor in storage.named(tensors, "optimiser.").items():
            number, moment = name.split(".")
            state["state"].setdefault(int(number), {})[moment] = tensor
        self.optimiser.load_state_dict(state)
        say(f"Resuming from {self.checkpoint}: {self.progress.stage}, "
            f"epoch {self.progress.epoch + 1}, batch {self.progress.batch + 1}.")  # fmt: skip
