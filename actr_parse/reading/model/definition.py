"""A reading model: loaded from a file, extended in Python, and written out again."""

import os
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import pandas as pd
import tomli_w
from pydantic import ValidationError

from actr_parse.errors import InputError, suggestion
from actr_parse.files import StrPath, bundled, read_text
from actr_parse.parsing.registry import is_parser_name
from actr_parse.reading.model.schema import (
    FORMAT,
    Fitted,
    Likelihood,
    ModelFile,
    Parameter,
    extended,
)
from actr_parse.reading.model.settings import Place, left_over

DEFAULT_MODEL = "reader"
MAX_EXTENSIONS = 20
MAX_FILE_BYTES = 1_000_000


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` in front of any complaint from the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


@dataclass(frozen=True, repr=False)
class ReadingModel:
    """A model file with all that it extends laid in. Methods return changed copies.

    `draws` is the posterior of the fit in `file.fitted`, which a changed model may no longer match.
    `bases` are the models that it extends. `stored` is the model of the fit that it is read from,
    which nobody can edit, so a setting there that does nothing is not held against it.
    `reads_passages` says that the text is of long passages, for which a parameter may have a value.
    """

    name: str
    source: str
    file: ModelFile
    draws: pd.DataFrame | None = field(default=None, compare=False)
    bases: tuple[ModelFile, ...] = field(default=(), compare=False)
    stored: ModelFile | None = field(default=None, compare=False)
    paths: tuple[Path, ...] = field(default=(), compare=False)  # its file, and those it extends
    reads_passages: bool = field(default=False, compare=False)

    def __repr__(self) -> str:
        return f"<ReadingModel {self.name}: {len(self.file.rules)} rules; fits {list(self.free)}>"

    @property
    def parameters(self) -> dict[str, Parameter]:
        return dict(self.file.parameters)

    @property
    def free(self) -> tuple[str, ...]:
        return tuple(name for name, parameter in self.parameters.items() if parameter.prior)

    @property
    def passage_values(self) -> dict[str, float]:
        values = {name: parameter.passage_value for name, parameter in self.parameters.items()}
        return {name: value for name, value in values.items() if value is not None}

    @property
    def likelihood(self) -> Likelihood:
        return self.file.likelihood

    @property
    def memory(self) -> str | None:
        return self.file.memory

    @property
    def converged(self) -> bool:
        """False if the values come from a fit that did not converge."""
        return self.file.fitted is None or self.file.fitted.converged

    @property
    def left_over(self) -> set[Place]:
        return left_over(self.file, self.bases, self.stored)

    def values(self, changed: Mapping[str, float] | None = None) -> dict[str, float]:
        """Each parameter's value, with `changed` ones in place of the model's own."""
        values = {name: parameter.value for name, parameter in self.parameters.items()}
        values |= self.passage_values if self.reads_passages else {}
        for name, value in (changed or {}).items():
            if name not in values:
                raise InputError(
                    f"{self.source}: no parameter '{name}'. {suggestion(name, values)}"
                )
            values[name] = float(value)
        return values

    def extend(self, **tables: Any) -> "ReadingModel":
        """Lay tables over the model, exactly as a file that extends it would."""
        return self._laid_over(tables, Path())

    def with_rule(self, name: str, production: str | None = None, **keys: Any) -> "ReadingModel":
        """Add or change a rule. `keys` are those of a rule's table, such as `duration`."""
        return self.extend(rules={name: keys | ({"production": production} if production else {})})

    def without_rule(self, name: str) -> "ReadingModel":
        return self.extend(rules={name: {"remove": True}})

    def with_parameter(self, name: str, **keys: Any) -> "ReadingModel":
        """Fix a parameter with `value=`, or have it fitted with `prior=`."""
        return self.extend(parameters={name: keys})

    def with_values(
        self, values: Mapping[str, float], passage_values: Mapping[str, float] | None = None
    ) -> "ReadingModel":
        """New values for parameters, whose priors stay. They hold for long passages too, unless
        `passage_values` has others.
        """
        tables = self._tables()
        for name in values:
            value = self.values(values)[name]
            tables["parameters"][name] |= {"value": value, "passage_value": None}
        for name in passage_values or ():
            value = self.values(passage_values)[name]
            tables["parameters"][name]["passage_value"] = value
        return replace(self, file=_validated(self.source, tables, {}))

    def with_free(self, names: Sequence[str]) -> "ReadingModel":
        """The model with only these parameters to be fitted, and the rest held at their values."""
        self.values(dict.fromkeys(names, 0))
        for name in sorted(set(names) - set(self.free)):
            raise InputError(
                f"{self.source}: '{name}' has no prior, so it cannot be fitted. Give it one in a "
                f"model file that extends this one. These have priors: {', '.join(self.free)}."
            )
        tables = self._tables()
        for name in set(self.free) - set(names):
            tables["parameters"][name] |= {"prior": None, "varies": None}
        return replace(self, file=_validated(self.source, tables, {}))

    def as_fitted(self, summary: Mapping[str, Any]) -> "ReadingModel":
        """The model, saying that its values come from the fit with this summary."""
        memory = summary["memory"]
        fitted = Fitted(
            model_sha256=self.file.sha256,
            memory_sha256=memory["sha256"],
            converged=summary["converged"],
            data=summary.get("named_data", []),
        )
        file = self.file.model_copy(update={"memory": memory["name"], "fitted": fitted})
        return replace(self, file=file, draws=None)

    def without(self, *processes: str) -> "ReadingModel":
        """The model with these processes taking no time."""
        return self.extend(off=[*self.file.off, *processes])

    def to_toml(self) -> str:
        """A model file that stands alone, without settings left over from rules that are gone."""
        tables: Any = {"format": FORMAT} | self.file.model_dump(exclude_defaults=True)
        for *path, key in self.left_over:
            del reduce(getitem, path, tables)[key]
        return tomli_w.dumps(tables, multiline_strings=True)

    def _tables(self) -> dict[str, Any]:
        return self.file.model_dump(exclude_none=True)

    def _laid_over(self, changes: dict[str, Any], folder: Path) -> "ReadingModel":
        if isinstance(memory := changes.get("memory"), str) and not is_parser_name(memory):
            changes = changes | {"memory": os.path.realpath(folder / memory)}
        file = _validated(self.source, self._tables(), changes)
        model = replace(self, file=file, bases=(*self.bases, self.file))
        if "fitted" not in changes or file.fitted is None:
            return model
        own = {name for name, keys in changes.get("parameters", {}).items() if "value" in keys}
        values, passage_values = (
            {name: value for name, value in table.items() if name not in own}
            for table in (file.fitted.values, file.fitted.passage_values)
        )
        fitted = file.fitted.laid_in
        file = file.model_copy(update={"fitted": fitted})
        model = replace(model, file=file, draws=_bundled_draws(fitted))
        return model.with_values(values, passage_values)


def _validated(source: str, base: dict[str, Any], changes: dict[str, Any]) -> ModelFile:
    with located(source):
        try:
            return ModelFile.model_validate(extended(base, changes))
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"][:3]))
            cause = first["msg"].removeprefix("Value error, ").rstrip(".")
            if first["type"] == "string_pattern_mismatch":
                cause = "a name starts with a letter, and holds only letters, digits and _"
            stop = "" if cause.endswith("?") else "."
            raise InputError(f"{f'[{place}]: ' if place else ''}{cause}{stop}") from None


def _bundled_draws(fitted: Fitted) -> pd.DataFrame | None:
    """The posterior is found by what was fitted, so a copy of a bundled file finds it too."""
    for path in bundled("models").glob("*.draws.csv"):
        tie = _read(path.with_name(path.name.replace(".draws.csv", ".toml"))).get("fitted")
        if tie and Fitted.model_validate(tie).laid_in == fitted:
            return pd.read_csv(path)
    return None


def load_model(model: "ReadingModel | StrPath | None" = None) -> ReadingModel:
    """A bundled model by name, or a model file."""
    if isinstance(model, ReadingModel):
        return model
    return _load(_find(model or DEFAULT_MODEL, Path()), ())


def _find(model: StrPath, folder: Path) -> Path:
    shipped = {path.stem: path for path in bundled("models").glob("*.toml")}
    if isinstance(model, str) and model in shipped:
        return shipped[model]
    if not (folder / model).is_file():
        raise InputError(f"{model}: no such model or file. {suggestion(str(model), shipped)}")
    return folder / model


def _load(path: Path, extending: tuple[Path, ...]) -> ReadingModel:
    if path.resolve() in extending or len(extending) > MAX_EXTENSIONS:
        raise InputError(f"{path}: extends itself, or more than {MAX_EXTENSIONS} files in a chain.")
    tables = _read(path)
    folder, base = path.resolve().parent, ReadingModel("", "", ModelFile())
    if (parent := tables.pop("extends", None)) is not None:
        with located(f"{path}: extends"):
            parent_path = _find(str(parent), folder)
        base = _load(parent_path, (*extending, path.resolve()))
    paths = (path.resolve(), *base.paths)
    return replace(base, name=path.stem, source=str(path), paths=paths)._laid_over(tables, folder)


def _read(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: a model file may have {MAX_FILE_BYTES:,} bytes at most.")
    try:
        tables = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}.") from None
    if tables.get("format", FORMAT) != FORMAT:
        raise InputError(
            f"{path}: model file format {tables['format']}; this release reads format {FORMAT}. "
            "Upgrade actr-parse."
        )
    if not tables:
        raise InputError(f"{path}: the model file is empty.")
    return tables
