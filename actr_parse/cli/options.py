"""The arguments that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Treebanks = Annotated[
    list[str],
    Argument(metavar="TREEBANK...", help="Bracketed files, folders, or names: ptb-sample:train."),
]
MemoryName = Annotated[
    str | None,
    Option(metavar="NAME|FILE", help="english (the default), another memory, or a file."),
]
ModelMemory = Annotated[
    str | None,
    Option(metavar="NAME|FILE", help="english, paper or a file [default: the model's own]."),
]
ParserName = Annotated[
    str | None,
    Option(metavar="NAME|FILE", help="neural, pcfg, a trained parser's file, or any memory."),
]
Beam = Annotated[
    int | None, Option(metavar="N", help="Parses kept at each word [default: the parser's own].")
]
NoLookahead = Annotated[
    bool,
    Option("--no-lookahead", help="Hide the next word from a parser that would use it."),
]
Jobs = Annotated[
    int | None, Option(metavar="N", help="Processes to use [default: one a core, if that pays].")
]
Model = Annotated[
    str | None, Option(metavar="NAME|FILE", help="reader, lv05, paper, ... or a model file.")
]
Params = Annotated[
    Path | None, Option(metavar="FIT_DIR", help="Use a fit's model, parser and parameters.")
]
Runs = Annotated[
    int | None, Option(metavar="N", help="Runs to average, for a model with noise [default: 500].")
]
Seed = Annotated[int, Option(metavar="N", help="For models with noise.")]
Text = Annotated[str, Argument(help="A sentence, a text file, a table, trees or a corpus.")]
Predictors = Annotated[
    list[Path] | None,
    Option(metavar="CSV", help="Further columns for each word, such as surprisal. Repeatable."),
]
