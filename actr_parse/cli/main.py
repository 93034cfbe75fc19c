"""The `actr-parse` command."""

import gc
import inspect
import shlex
import sys
import warnings
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Annotated, Any

import typer

from actr_parse import __version__
from actr_parse.cli.stopping import clean_stops
from actr_parse.commands.calls import calling
from actr_parse.jobs import long_job

COMMANDS = (
    "demo", "harvest", "parse", "evaluate", "read", "experiment", "garden-path", "fit",
    "compare-fits", "train", "surprisal", "compare", "data",
)  # fmt: skip

Cluster = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Use the workers of this dask scheduler, not --jobs."),
]


def _as_job(command: Callable[..., None]) -> Callable[..., None]:
    """A command with `--jobs` also takes `--cluster`. Its job lasts until its output is written."""
    signature = inspect.signature(command)
    if "jobs" not in signature.parameters:
        return command

    @wraps(command)
    def run(cluster: str | None, **options: Any) -> None:
        with long_job(cluster):
            command(**options)
            sys.stdout.flush()

    cluster = inspect.Parameter(
        "cluster", inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Cluster
    )
    vars(run)["__signature__"] = signature.replace(
        parameters=[*signature.parameters.values(), cluster]
    )
    run.__annotations__ = {**command.__annotations__, "cluster": Cluster}
    return run


def _print_version(asked: bool) -> None:
    if asked:
        print(f"actr-parse {__version__}", flush=True)
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """ACT-R models of parsing and reading."""


def build_app() -> typer.Typer:
    """Each module of this package holds a function, or a group, named `command`."""
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name in COMMANDS:
        command = import_module(f"actr_parse.cli.{name.replace('-', '_')}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(_as_job(command))
    # Typer ends quietly on a closed pipe, if it is still running when that comes to light.
    app.callback(result_callback=lambda _, **__: sys.stdout.flush())(_options)
    return app


def main(arguments: list[str] | None = None) -> None:
    gc.set_threshold(200_000)  # the default spends a third of a short run looking for cycles
    typed = shlex.join(["actr-parse", *(sys.argv[1:] if arguments is None else arguments)])
    with clean_stops(), calling(typed), warnings.catch_warnings():
        if not sys.warnoptions:  # libraries' warnings are for developers: PYTHONWARNINGS=default
            warnings.simplefilter("ignore")
        build_app()(arguments, prog_name="actr-parse")
