"""The names and files that stand for parsers. A parser's code loads only when it is used."""

import os
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias, cast

from safetensors import SafetensorError, safe_open

from actr_parse.errors import InputError, suggestion
from actr_parse.files import StrPath, bundled
from actr_parse.memory.store import SUFFIX, Memory, bundled_memories, load_memory
from actr_parse.parsing.memory_parsers import system_parser
from actr_parse.parsing.neural import require_extra
from actr_parse.parsing.own import OWN, CheckedParser, OwnParser
from actr_parse.parsing.protocol import Parser

MemorySource: TypeAlias = Memory | StrPath | None
ParserSource: TypeAlias = Parser | OwnParser | MemorySource

NEURAL = "neural"


def neural_file(source: StrPath) -> Path:
    return bundled("models") / "parser.safetensors" if source == NEURAL else Path(source)


def _neural(source: StrPath) -> Parser:
    require_extra()
    from actr_parse.parsing.neural.parser import NeuralParser

    return NeuralParser(os.fspath(source), _anywhere(source), neural_file(source))


def _pcfg(name: str) -> Parser:
    from actr_parse.parsing.pcfg.parser import SHIPPED, PcfgParser, trained_grammar

    _, colon, treebank = name.partition(":")
    if not colon:
        return PcfgParser(name, name, SHIPPED)
    if not treebank:
        raise InputError(f"'{name}' is incomplete. Write pcfg:TREEBANK.")
    return PcfgParser(name, f"pcfg:{_anywhere(treebank)}", trained_grammar(treebank))


def _lost(name: str) -> Parser:
    raise InputError(
        f"These parameters were fitted with your own parser '{name.removeprefix(OWN)}'. "
        "Pass it again in Python as parser=, or name another with --parser."
    )


# A name that ends in a colon is followed by an argument. Bundled memories are names too.
_LOADERS: dict[str, Callable[[str], Parser]] = {
    NEURAL: _neural,
    "pcfg": _pcfg,
    "pcfg:": _pcfg,
    OWN: _lost,
}


def parser_names() -> list[str]:
    return [*bundled_memories(), *(name for name in _LOADERS if not name.endswith(":"))]


def _key(name: str) -> str:
    return "".join(name.partition(":")[:2])


def is_parser_name(source: object) -> bool:
    return isinstance(source, str) and (_key(source) in _LOADERS or source in bundled_memories())


def _anywhere(source: StrPath) -> str:
    """A name as it is, and a file by its whole path."""
    is_file = not is_parser_name(source) and os.path.exists(source)  # noqa: PTH110 (long names)
    return os.path.realpath(source) if is_file else os.fspath(source)


def _is_grammar(path: StrPath) -> bool:
    try:
        with safe_open(path, "numpy") as stored:
            return "pcfg" in (stored.metadata() or {}).get("format", "")
    except (SafetensorError, OSError):
        return False  # the neural parser's reader says what is wrong with the file


def _from_file(path: StrPath) -> Parser:
    if not os.path.isfile(path):  # noqa: PTH113 (pathlib's raises on a very long name)
        hint = suggestion(os.fspath(path), parser_names())
        raise InputError(f"{path}: no such memory or parser, as a name or a file. {hint}")
    if Path(path).suffix == SUFFIX or zipfile.is_zipfile(path):
        return load_parser(load_memory(path))
    if not _is_grammar(path):
        return _neural(path)
    from actr_parse.parsing.pcfg.parser import PcfgParser

    return PcfgParser(os.fspath(path), _anywhere(path), Path(path))


def load_parser(source: ParserSource = None) -> Parser:
    """The parser for a name, a file, a memory or a user's object; `None` is the default memory."""
    if isinstance(source, str) and _key(source) in _LOADERS:
        return _LOADERS[_key(source)](source)
    if source is None or isinstance(source, Memory) or is_parser_name(source):
        memory = load_memory(cast(MemorySource, source))
        return system_parser(memory.system)(memory, _anywhere(memory.name))
    if isinstance(source, str | os.PathLike):
        return _from_file(source)
    return source if isinstance(source, Parser) else CheckedParser(source)


def chosen_parser(memory: MemorySource, parser: ParserSource) -> ParserSource:
    """What `--memory` or `--parser` asks for, if either does. `--memory` takes only memories."""
    if memory is not None and parser is not None:
        raise InputError("Give --memory or --parser, not both.")
    return parser if memory is None else load_memory(memory)
