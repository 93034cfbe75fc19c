"""A reading model: loaded from a file, extended in Python, and written out again."""

import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd
import tomli_w
from pydantic import ValidationError

from actr_parse.errors import InputError, suggestion
from actr_parse.files import StrPath, bundled, read_text
from actr_parse.reading.schema import FORMAT, Likelihood, ModelFile, Parameter, extended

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

    `draws` is a table of posterior draws that belongs to exactly these parameter values.
    """

    name: str
    source: str
    file: ModelFile
    draws: pd.DataFrame | None = field(default=None, compare=False)

    def __repr__(self) -> str:
        return f"<ReadingModel {self.name}: {len(self.file.rules)} rules; fits {list(self.free)}>"

    @property
    def parameters(self) -> dict[str, Parameter]:
        return dict(self.file.parameters)

    @property
    def free(self) -> tuple[str, ...]:
        return tuple(name for name, parameter in self.parameters.items() if parameter.prior)

    @property
    def likelihood(self) -> Likelihood:
        return self.file.likelihood

    @property
    def memory(self) -> str | None:
        return self.file.memory

    def values(self, changed: Mapping[str, float] | None = None) -> dict[str, float]:
        """Each parameter's value, with `changed` ones in place of the model's own."""
        values = {name: parameter.value for name, parameter in self.parameters.items()}
        for name, value in (changed or {}).items():
            if name not in values:
                raise InputError(
                    f"{self.source}: no parameter '{name}'. {suggestion(name, values)}"
                )
            values[name] = float(value)
        return values

    def extend(self, **tables: Any) -> "ReadingModel":
        """Lay tables over the model, exactly as a file that extends it would."""
        return _build(self.name, self.source, self._tables(), tables)

    def with_rule(self, name: str, production: str | None = None, **keys: Any) -> "ReadingModel":
        """Add or change a rule. `keys` are those of a rule's table, such as `duration`."""
        return self.extend(rules={name: keys | ({"production": production} if production else {})})

    def without_rule(self, name: str) -> "ReadingModel":
        return self.extend(rules={name: {"remove": True}})

    def with_parameter(self, name: str, **keys: Any) -> "ReadingModel":
        """Fix a parameter with `value=`, or have it fitted with `prior=`."""
        return self.extend(parameters={name: keys})

    def with_values(self, values: Mapping[str, float]) -> "ReadingModel":
        """New values for parameters, whose priors stay."""
        tables = self._tables()
        for name, value in self.values(values).items():
            tables["parameters"][name]["value"] = value
        return _build(self.name, self.source, tables, {})

    def without(self, *processes: str) -> "ReadingModel":
        """The model with these processes taking no time."""
        return self.extend(off=[*self.file.off, *processes])

    def to_toml(self) -> str:
        """A model file that stands alone."""
        tables = {"format": FORMAT} | self.file.model_dump(exclude_defaults=True)
        return tomli_w.dumps(tables, multiline_strings=True)

    def _tables(self) -> dict[str, Any]:
        return self.file.model_dump(exclude_none=True)


def _build(name: str, source: str, base: dict[str, Any], changes: dict[str, Any]) -> ReadingModel:
    with located(source):
        try:
            return ReadingModel(name, source, ModelFile.model_validate(extended(base, changes)))
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"][:3]))
            cause = first["msg"].removeprefix("Value error, ").rstrip(".")
            if first["type"] == "string_pattern_mismatch":
                cause = "a name starts with a letter, and holds only letters, digits and _"
            stop = "" if cause.endswith("?") else "."
            raise InputError(f"{f'[{place}]: ' if place else ''}{cause}{stop}") from None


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
    if isinstance(memory := tables.get("memory"), str) and (path.parent / memory).is_file():
        tables["memory"] = str((path.parent / memory).resolve())
    base = ModelFile()
    if (parent := tables.pop("extends", None)) is not None:
        with located(f"{path}: extends"):
            parent_path = _find(str(parent), path.parent)
        base = _load(parent_path, (*extending, path.resolve())).file
    model = _build(path.stem, str(path), base.model_dump(exclude_none=True), tables)
    posterior = path.with_suffix(".draws.csv")
    if path.parent != bundled("models") or not posterior.is_file():
        return model
    draws = pd.read_csv(posterior)
    return replace(model.with_values(draws[list(model.free)].mean().to_dict()), draws=draws)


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
