"""ACT-R models of parsing and reading.

Names load on first use, so that importing the package costs nothing.
"""

import os
from importlib import import_module
from typing import Any

__version__ = "0.1.0"

if not os.access(os.path.expanduser("~"), os.W_OK):  # noqa: PTH111 (pathlib is slow to import)
    import_module(f"{__name__}.files").move_library_caches()

_HOMES = {
    "InputError": "errors",
    "OwnParser": "parsing.own",
    "ReadingModel": "reading.model.definition",
    "compare": "commands.compare",
    "compare_fits": "commands.compare_fits",
    "demo": "commands.demo",
    "evaluate": "commands.evaluate",
    "experiment": "commands.experiment",
    "fit": "commands.fit",
    "garden_path": "commands.garden_path",
    "harvest": "commands.harvest",
    "load_fit": "commands.fit",
    "load_model": "reading.model.definition",
    "parse": "commands.parse",
    "pyactr_model": "commands.read",
    "read": "commands.read",
    "surprisal": "commands.surprisal",
    "trace": "commands.read",
    "train": "commands.train",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "data":
        return import_module(f"{__name__}.data")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
