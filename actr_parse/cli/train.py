"""Arguments of `actr-parse train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from actr_parse.cli.data_options import Encoding
from actr_parse.errors import InputError


def command(
    treebank: Annotated[list[str], Argument(help="Bracketed files, folders, or corpus names.")],
    out: Annotated[Path, Option(help="The parser file to write (.safetensors).")],
    dev: Annotated[
        list[str] | None,
        Option(metavar="TREEBANK", help="Trees for early stopping. Default: one in twenty."),
    ] = None,
    max_depth: Annotated[int | None, Option(help="Fragments in store. Default: 5.")] = None,
    preset: Annotated[str, Option(help="default, or jin-schuler for the paper's.")] = "default",
    changes: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="Change a setting, such as epochs=5."),
    ] = None,
    vectors: Annotated[str, Option(help="gpt2, none, or a text file of word vectors.")] = "gpt2",
    repeat: Annotated[
        list[str] | None,
        Option(metavar="TREEBANK", help="Trees to see once more in every epoch."),
    ] = None,
    start_from: Annotated[
        str | None, Option(metavar="NAME|FILE", help="Take over a parser's words and weights.")
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Train a neural left-corner parser. The same command resumes a run that was stopped."""
    from actr_parse.commands.train import train

    settings = {}
    for change in changes or []:
        name, equals, value = change.partition("=")
        if not equals:
            raise InputError(f"--set {change}: expected NAME=VALUE, such as epochs=5.")
        settings[name.strip()] = value.strip()
    train(
        treebank, out, dev or None, max_depth, preset, settings, vectors, repeat or (), start_from,
        encoding=encoding,
    )  # fmt: skip
