"""Named corpora, users' files, and words as displayed against tokens."""

from typing import Any

_COMMANDS = {"list": "list_corpora", "fetch": "fetch"}


def __getattr__(name: str) -> Any:
    """`data.list()` and `data.fetch(name)`, as on the command line."""
    if name not in _COMMANDS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    import actr_parse.data.corpora as corpora

    return getattr(corpora, _COMMANDS[name])
