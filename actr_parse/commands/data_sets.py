"""Which of the things given to `fit` are data sets of their own, and which options are whose."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from actr_parse.data.corpora import CORPORA
from actr_parse.data.observed import ReadingTimes
from actr_parse.data.stimuli.predictors import attach_columns
from actr_parse.data.times import load_times
from actr_parse.data.times.effects import PUBLISHED
from actr_parse.errors import InputError, suggestion
from actr_parse.files import StrPath, sha256
from actr_parse.reading.model.definition import located

NAME = r"[\w.+-]+"  # of a data set, which becomes part of the names of parameters and files
_NAMED = re.compile(rf"({NAME})=(.+)")
_FOR_ALL = ("measure", "alignment")


@contextmanager
def in_set(name: str, sets: Mapping[str, Any]) -> Iterator[None]:
    """Name the data set in any complaint from the block, if there are several."""
    if len(sets) == 1:
        yield
    else:
        with located(f"Data set '{name}'"):
            yield


def _is_corpus(source: Any) -> bool:
    return isinstance(source, str) and source.partition(":")[0] in (*CORPORA, *PUBLISHED)


def _sentences(times: ReadingTimes) -> set[tuple[str, ...]]:
    return {sentence.tokens for sentence in times.text.sentences}


def _has_trials(times: ReadingTimes) -> bool:
    """With no column for the reader, whole milliseconds tell one reader's times from means."""
    rows = times.observations
    return "subject" in rows or ("se" not in rows and bool((rows["rt"] % 1 == 0).all()))


def _exports(paths: list[StrPath], options: Mapping[str, Any]) -> list[list[StrPath]]:
    """The files in groups, each one export: single readers' files, or trials of like sentences."""
    if len(paths) < 2:
        return [paths] if paths else []
    pieces: list[StrPath] = []
    groups: list[tuple[list[StrPath], set[tuple[str, ...]]]] = []
    for path in paths:
        try:
            times = load_times(path, **options)
        except InputError:  # it may lack words that others have; if not, it is refused with them
            pieces.append(path)
            continue
        if "subject" in times.observations and times.observations["subject"].nunique() == 1:
            pieces.append(path)
            continue
        read = _sentences(times) if _has_trials(times) else set()
        for files, others in groups:
            if 2 * len(read & others) > min(len(read), len(others)):
                files.append(path)
                others.update(read)
                break
        else:
            groups.append(([path], read))
    return [files for files, _ in groups] + [pieces] * bool(pieces)


def _default_name(source: Any) -> str:
    """Several files are not named after one, which may bear a reader's name."""
    if isinstance(source, list):
        source = source[0] if len(source) == 1 else Path(source[0]).resolve().parent
    if isinstance(source, str | os.PathLike):
        return "-".join(re.findall(NAME, Path(source).stem)) or "data"
    return "data"


def _sources(data: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    """What each data set is loaded from, by its name, in the order given."""
    if isinstance(data, Mapping):
        for name in data:
            if not re.fullmatch(NAME, str(name)):
                raise InputError(f"A data set's name is of letters, digits and .+-_, not '{name}'.")
        return {str(name): source for name, source in data.items()}
    is_one = isinstance(data, str | os.PathLike | pd.DataFrame) or not hasattr(data, "__iter__")
    given = [data] if is_one else list(data)
    named: dict[str, list[str]] = {}
    found: list[tuple[int, str | None, Any]] = []
    paths: dict[StrPath, int] = {}
    for place, source in enumerate(given):
        is_path = isinstance(source, str | os.PathLike) and not _is_corpus(source)
        match = _NAMED.fullmatch(source) if isinstance(source, str) else None
        if match and not os.path.exists(source):  # noqa: PTH110 (pathlib's raises on a long name)
            if match[1] not in named:
                found.append((place, match[1], named.setdefault(match[1], [])))
            named[match[1]].append(match[2])
        elif is_path:
            paths.setdefault(source, place)
        else:
            found.append((place, None, source))
    found += [(paths[files[0]], None, files) for files in _exports(list(paths), options)]
    sources: dict[str, Any] = {}
    for _, own, source in sorted(found, key=lambda entry: entry[0]):
        name = stem = own or _default_name(source)
        while name in sources or (not own and name in named):
            name = f"{stem}-{len(sources) + 1}" if name == stem else f"{name}+"
        sources[name] = source[0] if isinstance(source, list) and len(source) == 1 else source
    return sources


def _options_for(source: Any, sources: Mapping[str, Any], options: Mapping[str, Any]) -> dict:
    """Beside a user's own data, a named corpus is read as it is published."""
    own = dict(options)
    if _is_corpus(source) and not all(map(_is_corpus, sources.values())):
        own = {key: own[key] for key in _FOR_ALL if key in own}
    stories = [s for s in sources.values() if _is_corpus(s) and s == "natural-stories"]
    if stories and not (_is_corpus(source) and source in stories):
        own.pop("alignment", None)
    return own


def _items_by_name(items: Any) -> dict[str | None, Any]:
    """`None` has the choice that names no data set."""
    if isinstance(items, Mapping):
        return dict(items)
    chosen: dict[str | None, Any] = {}
    is_one = isinstance(items, str | int)
    for part in () if items is None else [items] if is_one else items:
        match = _NAMED.fullmatch(str(part))
        chosen.setdefault(match[1] if match else None, []).append(match[2] if match else part)
    return chosen or ({} if items is None else {None: items})


def load_data_sets(data: Any, items: Any = None, **options: Any) -> dict[str, ReadingTimes]:
    """`items` that name no data set are those of the long passages if any, or else of every set."""
    sources, chosen = _sources(data, options), _items_by_name(items)
    if not sources:
        raise InputError("Reading times are a path, a list of paths, a name or a DataFrame.")
    for name in chosen:
        if name is not None and name not in sources:
            raise InputError(f"--items: there is no data set '{name}'. {suggestion(name, sources)}")

    def loaded(name: str, items: Any) -> ReadingTimes:
        with in_set(name, sources):
            own = _options_for(sources[name], sources, options)
            return load_times(sources[name], items=items, **own)

    if len(sources) == 1:
        return {name: loaded(name, chosen.get(name, chosen.get(None))) for name in sources}
    sets = {name: loaded(name, chosen.get(name)) for name in sources}
    if None in chosen:
        rest = [name for name in sets if name not in chosen]
        passages = [name for name in rest if sets[name].text.has_long_passages]
        sets |= {name: loaded(name, chosen[None]) for name in passages or rest}
    _refuse_repeats(sets)
    return sets


def _refuse_repeats(sets: Mapping[str, ReadingTimes]) -> None:
    seen: dict[bytes, str] = {}
    for name, times in sets.items():
        first = seen.setdefault(times.observations["rt"].to_numpy(float).tobytes(), name)
        if first != name:
            raise InputError(f"'{first}' and '{name}' are the same reading times. Give them once.")


def with_predictors(
    sets: Mapping[str, ReadingTimes], tables: Sequence[StrPath | pd.DataFrame], encoding: str | None
) -> dict[str, ReadingTimes]:
    """Each table's columns go to every data set whose words it has. It must suit at least one."""
    sets = dict(sets)
    for table in tables:
        errors = []
        for name, times in sets.items():
            try:
                with in_set(name, sets):
                    text = attach_columns(times.text, table, encoding=encoding)
            except InputError as error:
                errors.append(str(error))
                continue
            hashes = {} if isinstance(table, pd.DataFrame) else {Path(table).name: sha256(table)}
            sets[name] = replace(times, text=text, hashes=hashes | times.hashes)
        if len(errors) == len(sets):
            raise InputError(" ".join(errors))
    return sets
