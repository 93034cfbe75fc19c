"""A data set's log-likelihood as a PyTensor Op, which numba and nutpie can compile."""

from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
from numba.extending import overload

from actr_parse.compiled import source_digest
from actr_parse.fitting import emulator
from actr_parse.fitting.emulator import EmulatedDesign
from actr_parse.fitting.libraries import pt, pytensor
from actr_parse.fitting.likelihood import Design, evaluate

# isort: split
from pytensor.link.numba.dispatch.basic import register_funcify_and_cache_key


class Likelihood(pytensor.graph.op.Op):
    """(values, *design) -> (log-likelihood, its gradient).

    The gradient is a second output so that one pass each way serves both. The design's arrays are
    inputs so that one compiled graph serves every text and data set.
    """

    __props__ = ("emulated",)

    def __init__(self, emulated: bool = False) -> None:
        self.emulated = emulated

    @property
    def parts(self) -> tuple[Any, Any]:
        """The kind of design, and what evaluates it."""
        return (EmulatedDesign, emulator.evaluate) if self.emulated else (Design, evaluate)

    def make_node(self, *inputs: Any) -> Any:
        tensors = [pt.as_tensor(variable) for variable in inputs]
        return pytensor.graph.basic.Apply(self, tensors, [pt.dscalar(), tensors[0].type()])

    def perform(self, node: Any, inputs: Sequence[Any], outputs: list[list[Any]]) -> None:
        design, function = self.parts
        total, gradient, _ = function(inputs[0], design(*inputs[1:]), True)
        outputs[0][0], outputs[1][0] = np.asarray(total), gradient

    def connection_pattern(self, node: Any) -> list[list[bool]]:
        return [[True, False]] + [[False, False]] * (len(node.inputs) - 1)

    def pullback(self, inputs: Any, outputs: Any, cotangents: Any) -> list[Any]:
        unconnected = [pytensor.gradient.disconnected_type() for _ in inputs[1:]]
        return [cotangents[0] * outputs[1], *unconnected]

    if not hasattr(pytensor.graph.op.Op, "pullback"):
        L_op = pullback  # its name before PyTensor 3


def _writable(array: Any) -> Any:
    """A design's last array is its room to work in, and nutpie makes a model's data read-only."""


@overload(_writable, strict=False)
def _choose(array: Any) -> Callable[..., Any]:
    return (lambda array: array) if array.mutable else (lambda array: array.copy())


@register_funcify_and_cache_key(Likelihood)
def _for_numba(op: Likelihood, **_: Any) -> tuple[Callable[..., Any], str]:
    design, function = op.parts

    @numba.njit
    def likelihood(values: Any, *arrays: Any) -> Any:
        total, gradient, _ = function(values, design(*arrays[:-1], _writable(arrays[-1])), True)
        return np.asarray(total), gradient

    # PyTensor keeps compiled graphs on disk under this key, and they hold a copy of the code.
    return likelihood, f"{source_digest(__name__)} {op.emulated}"
