"""The `actr-parse` command."""

import gc
import sys
from importlib import import_module

import typer

from actr_parse.errors import InputError
from actr_parse.progress import say

COMMANDS = (
    "demo", "harvest", "parse", "evaluate", "read", "garden-path", "fit", "compare-fits",
    "train", "surprisal", "compare", "data",
)  # fmt: skip


def build_app() -> typer.Typer:
    """Each module of this package holds a function, or a group, named `command`."""
    app = typer.Typer(
        help="ACT-R models of parsing and reading.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name in COMMANDS:
        try:
            command = import_module(f"actr_parse.cli.{name.replace('-', '_')}").command
        except ModuleNotFoundError:  # UNFINISHED
            continue
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    app.callback()(lambda: None)
    return app


def main(arguments: list[str] | None = None) -> None:
    gc.set_threshold(200_000)  # the default spends a third of a short run looking for cycles
    try:
        build_app()(arguments, prog_name="actr-parse")
    except InputError as error:
        say(f"error: {error}")
        sys.exit(2)
