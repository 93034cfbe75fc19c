"""Treebanks by name, folder or file, in one annotation."""

import codecs
import gc
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from actr_parse.data.corpora.catalogue import corpus_path
from actr_parse.data.sources import data_files, listing
from actr_parse.errors import InputError, suggestion
from actr_parse.files import sha256
from actr_parse.language.penn.normalise import normalise
from actr_parse.language.penn.tagset import why_not_penn_english
from actr_parse.language.penn.traces import restore_gaps
from actr_parse.progress import say
from actr_parse.trees.node import Node, from_nltk, tagged_words
from actr_parse.trees.read import read_trees

_BRACKET_SUFFIXES = (".mrg", ".ptb", ".penn", ".tree", ".trees", ".parse", ".parsed", ".psd")
# Dependency treebanks are among them so that they are refused for what they are.
TREE_SUFFIXES = (*_BRACKET_SUFFIXES, ".conllu", ".conll")
OPEN = ("ptb-sample:train", "masc", "gum")
_PATTERNS = {
    "ptb-sample": "wsj_*.mrg",
    "masc": "*.mrg",
    "gum": "*.ptb",
    "natural-stories": "all-parses.txt.penn",
}
# By the number in wsj_NNNN.mrg, whose first two digits are the section.
_SAMPLE_SPLITS = {"train": range(1, 160), "dev": range(160, 180), "test": range(180, 200)}
_FULL_SPLITS = {"train": range(200, 2200), "dev": range(2200, 2300), "test": range(2300, 2400)}
NAMES = (*_PATTERNS, *(f"ptb-sample:{split}" for split in _SAMPLE_SPLITS), "open")
_SHORTEST_COPY = 6  # tokens; shorter sentences recur by chance
_FAULTS_ALLOWED, _FAULTY_SHARE = 2, 0.05  # whichever is more
_FEWEST_TO_JUDGE = 3  # trees; a shorter file's language and tags are judged with its folder's


@dataclass(frozen=True)
class Treebank:
    """Normalised trees, in file order.

    `sources` are the names and paths asked for, `hashes` maps each file to its SHA-256, and
    `left_out` counts dropped trees by reason. `corpora` has each tree's corpus, if that has a name.
    """

    trees: tuple[Node, ...]
    sources: tuple[str, ...]
    hashes: dict[str, str]
    left_out: dict[str, int]
    corpora: tuple[str, ...]


@contextmanager
def without_cycle_collection() -> Iterator[None]:
    """Trees hold no cycles, and searching millions of new nodes for them doubles the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@without_cycle_collection()
def load_treebank(sources: Any, *, encoding: str | None = None) -> Treebank:
    """One source or several: names, files, folders, `FOLDER:train`, NLTK trees or `Node`s."""
    if isinstance(sources, Treebank):
        return sources
    trees: list[Node] = []
    names: list[str] = []
    corpora: list[str] = []
    hashes: dict[str, str] = {}
    left_out: Counter[str] = Counter()
    done: set[Path] = set()
    faults: list[str] = []
    in_memory: list[Node] = []
    for source in _each(sources):
        if _is_tree(source):
            names.append("trees in memory")
            raw = source if isinstance(source, Node) else from_nltk(source)
            in_memory += (tidied := _normalised([raw], left_out))
            trees += tidied
            corpora += [""] * len(tidied)
            continue
        names.append(os.fspath(source))
        files = {key: path for key, path in _files(source).items() if path.resolve() not in done}
        done.update(path.resolve() for path in files.values())
        by_file = [
            _normalised(read_trees(path, encoding, faults), left_out) for path in files.values()
        ]
        if source not in NAMES:
            for path, part in zip(files.values(), by_file, strict=True):
                if len(part) >= _FEWEST_TO_JUDGE:
                    _refuse_foreign(part, path)
            _refuse_foreign([tree for part in by_file for tree in part], source)
        hashes.update({key: sha256(path) for key, path in files.items()})
        if source == "masc":
            by_file = _without_copies(by_file, left_out)
        elif source == "gum":
            by_file = [list(map(restore_gaps, part)) for part in by_file]
        trees += [tree for part in by_file for tree in part]
        corpora += [source.partition(":")[0] if source in NAMES else ""] * sum(map(len, by_file))
    _refuse_foreign(in_memory, "The trees")
    if faults:
        _report_faults(faults, len(trees))
        left_out["faulty brackets"] = len(faults)
    if not trees:
        raise InputError(f"{', '.join(dict.fromkeys(names)) or 'Treebank'}: no tree has any words.")
    return Treebank(
        tuple(trees), tuple(dict.fromkeys(names)), hashes, dict(left_out), tuple(corpora)
    )


def _refuse_foreign(trees: list[Node], source: object) -> None:
    if cause := why_not_penn_english(trees):
        raise InputError(f"{source}: {cause}")


def _report_faults(faults: list[str], sound: int) -> None:
    """Large treebanks have a few faulty trees. Many faults mean that the files are misread."""
    total = sound + len(faults)
    if len(faults) > max(_FAULTS_ALLOWED, _FAULTY_SHARE * total) or 2 * len(faults) > sound:
        raise InputError(
            f"{faults[0]} In all, {len(faults):,} of {total:,} trees are faulty, too many to "
            "leave out. Mend or remove them."
        )
    for fault in faults:
        say(f"Left out a tree: {fault}")


def _is_tree(source: Any) -> bool:
    return hasattr(source, "label")


def _each(sources: Any) -> Iterable[Any]:
    if isinstance(sources, str) and sources == "open":
        yield from OPEN
    elif isinstance(sources, str | os.PathLike) or _is_tree(sources):
        yield sources
    elif isinstance(sources, Iterable):
        for source in sources:
            yield from _each(source)
    else:
        raise InputError(f"A treebank is a name, a path or trees, not {type(sources).__name__}.")


def _normalised(raw: list[Node], left_out: Counter[str]) -> list[Node]:
    trees = [tree for tree in map(normalise, raw) if tree is not None]
    if len(trees) < len(raw):
        left_out["nothing but mark-up"] += len(raw) - len(trees)
    return trees


def _without_copies(by_file: list[list[Node]], left_out: Counter[str]) -> list[list[Node]]:
    """MASC holds form letters and quoted e-mails several times over; each sentence counts once."""
    earlier: set[tuple[str, ...]] = set()
    kept = []
    for trees in by_file:
        texts = [tuple(word for word, _ in tagged_words(tree)) for tree in trees]
        kept.append([tree for tree, text in zip(trees, texts, strict=True) if text not in earlier])
        left_out["repeats another file's sentence"] += len(trees) - len(kept[-1])
        earlier.update(text for text in texts if len(text) >= _SHORTEST_COPY)
    return kept


def _files(source: str | os.PathLike[str]) -> dict[str, Path]:
    """The files of one source, under the names that provenance records."""
    name = os.fspath(source)
    stem, _, split = name.rpartition(":")
    if split not in _FULL_SPLITS or not stem or Path(name).exists():
        stem, split = name, ""
    if isinstance(source, str) and stem in _PATTERNS:
        folder = corpus_path(stem)
        paths = sorted(folder.rglob(_PATTERNS[stem]))
    elif (folder := Path(stem)).is_dir():
        paths = _tree_files(folder)
    elif folder.exists() and not split:
        return {name: folder}
    elif folder.exists():
        raise InputError(f"{name}: only a folder of wsj_NNNN.mrg files has splits.")
    else:
        raise InputError(f"{name}: no such file, folder or treebank. {suggestion(name, NAMES)}")
    if split:
        paths = _split(paths, split, name)
    if not paths:
        raise InputError(f"{folder}: holds no treebank files ({', '.join(_BRACKET_SUFFIXES)}).")
    return {f"{stem}/{path.relative_to(folder).as_posix()}": path for path in paths}


def _tree_files(folder: Path) -> list[Path]:
    """Files named as trees or, in a folder with none, those that start as trees do."""
    paths = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    data = data_files(paths)
    chosen = (
        [path for path in data if path.suffix.lower() in _BRACKET_SUFFIXES]
        or [path for path in data if path.suffix.lower() == ".txt" or _starts_with_bracket(path)]
        or [path for path in data if path.suffix.lower() in TREE_SUFFIXES]
    )
    if passed := sorted(set(paths) - set(chosen)):
        say(f"{folder}: passed over, as not named like tree files: {listing(passed, folder)}.")
    return chosen


def holds_trees(folder: Path) -> bool:
    files = data_files(folder.rglob("*"))
    return any(path.suffix.lower() in TREE_SUFFIXES or _starts_with_bracket(path) for path in files)


def _starts_with_bracket(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(200).removeprefix(codecs.BOM_UTF8).lstrip().startswith(b"(")


def _split(paths: list[Path], split: str, name: str) -> list[Path]:
    """The sample's split if the files are the sample's; otherwise sections 02–21, 22 or 23."""
    matches = {path: re.fullmatch(r"wsj_(\d{4})", path.stem.lower()) for path in paths}
    numbers = {path: int(match[1]) for path, match in matches.items() if match}
    splits = _SAMPLE_SPLITS if max(numbers.values(), default=0) < 200 else _FULL_SPLITS
    wanted = splits[split]
    chosen = [path for path, number in numbers.items() if number in wanted]
    if not chosen:
        raise InputError(f"{name}: no files from wsj_{wanted[0]:04} to wsj_{wanted[-1]:04}.")
    return chosen
