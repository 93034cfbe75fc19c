"""PyMC, PyTensor, ArviZ and nutpie, imported quietly, and where their versions differ."""

import inspect
import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import xarray as xr


@contextmanager
def _silence() -> Iterator[None]:
    level = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(level)


with _silence():
    import arviz as az
    import nutpie
    import pymc as pm
    import pytensor
    import pytensor.tensor as pt

__all__ = ["az", "nutpie", "pm", "pt", "pytensor"]

# For graphs that run a few times, compiling costs more than it saves.
INTERPRETED = pytensor.compile.mode.Mode(linker="py", optimizer="fast_compile")

LOW_RANK: dict[str, Any] = (
    {"adaptation": "low_rank"}
    if "adaptation" in inspect.signature(nutpie.sample).parameters
    else {"low_rank_modified_mass_matrix": True}
)


@contextmanager
def quietly() -> Iterator[None]:
    """No C compiler is called and no library warns: a fit reports its own diagnostics."""
    with _silence(), pytensor.config.change_flags(cxx=""):
        yield


def interpreted(inputs: list[Any], outputs: Any) -> Callable[..., Any]:
    return pytensor.function(inputs, outputs, mode=INTERPRETED, on_unused_input="ignore")


def arviz_data(groups: dict[str, xr.Dataset]) -> Any:
    """InferenceData before ArviZ 1, and a DataTree since."""
    if az.__version__.startswith("0."):
        return az.InferenceData(**groups)
    return xr.DataTree.from_dict(groups)
