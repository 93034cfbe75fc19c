"""A declarative memory, and its file: a zip archive of one JSON header and NumPy arrays."""

import hashlib
import io
import json
import os
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from actr_parse.errors import InputError, suggestion
from actr_parse.files import StrPath, atomic_file, bundled
from actr_parse.memory.prototypes import PrototypeTable
from actr_parse.memory.provenance import Provenance
from actr_parse.memory.table import MAX_KINDS, MAX_WEIGHT, ChunkTable, Symbols

FORMAT = "actr-parse memory"
VERSION = 2  # the first with prototypes; a memory without them is still written as version 1
DEFAULT = "english"
SUFFIX = ".memory"
MAX_BYTES = 8 * 2**30  # unpacked; the open treebanks together take a fortieth of this

_HEADER = "header.json"
_TABLE_ARRAYS = ("values", "outcomes", "outcome_kinds", "counts", "sources")
_PROTOTYPE_ARRAYS = {
    **dict.fromkeys(("kinds", "blocks", "starts", "outcomes", "counts", "values"), np.int32),
    **{"base": np.float32, "slots": np.int8, "units": np.float32},
    **{"foci": np.int32, "losses": np.int8},
}


@dataclass(frozen=True, eq=False)
class Memory:
    """Named tables of chunks over one set of symbols, for one transition `system`.

    `tables` hold each use as it was, and `prototypes` hold consolidated chunks.
    `meta` (JSON) and `arrays` hold whatever else that system's parser needs.
    """

    system: str
    symbols: Symbols
    tables: Mapping[str, ChunkTable]
    provenance: Provenance = field(default_factory=Provenance)
    meta: Mapping[str, Any] = field(default_factory=dict)
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)
    prototypes: Mapping[str, PrototypeTable] = field(default_factory=dict)
    # Only `load_memory` sets this, so a changed copy never passes for the file.
    name: str = field(default="unsaved memory", init=False)

    @cached_property
    def packed(self) -> bytes:
        """The memory as its file holds it."""
        return _pack(self)

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.packed).hexdigest()

    def __reduce__(self) -> tuple[Any, ...]:
        # Workers get the small packed form, need no shared disk, and unpack it only once.
        return _unpack, (self.packed, self.name)

    @property
    def all_tables(self) -> dict[str, ChunkTable | PrototypeTable]:
        return {**self.tables, **self.prototypes}

    @property
    def summary(self) -> str:
        tables = ", ".join(f"{len(table):,} for {name}" for name, table in self.all_tables.items())
        return (
            f"{self.system} memory of {self.provenance.trees:,} trees and "
            f"{self.provenance.words:,} tokens (chunks: {tables})"
        )

    def __repr__(self) -> str:
        return f"<{self.summary}>"


def bundled_memories() -> dict[str, Path]:
    return {path.stem: path for path in sorted(bundled("treebank_chunks").glob(f"*{SUFFIX}"))}


def load_memory(source: "StrPath | Memory | None" = None) -> Memory:
    """A memory from a bundled name or a file; `None` is the default one."""
    if isinstance(source, Memory):
        return source
    source, names = DEFAULT if source is None else source, bundled_memories()
    path = names[source] if isinstance(source, str) and source in names else Path(source)
    if not os.path.exists(path):  # noqa: PTH110 (pathlib's raises on a very long name)
        hint = suggestion(str(source), names)
        raise InputError(f"{source}: no such memory file or bundled memory. {hint}")
    try:
        with path.open("rb") as stream:
            if not zipfile.is_zipfile(stream):
                raise _damaged(str(source))
            stream.seek(0)
            return _unpack(stream.read(), str(source))
    except OSError as error:
        raise InputError(f"{source}: {error.strerror}.") from None


def save_memory(memory: Memory, path: StrPath) -> None:
    with atomic_file(path) as scratch:
        scratch.write_bytes(memory.packed)


def _pack(memory: Memory) -> bytes:
    provenance = dict(vars(memory.provenance))
    arrays = {"fingerprints": provenance.pop("fingerprints")}
    arrays |= {f"arrays/{name}": array for name, array in memory.arrays.items()}
    tables = {}
    for name, table in memory.tables.items():
        tables[name] = {
            "cues": table.cues,
            "weights": table.weights.tolist(),
            "noise": float(table.noise),
            "words": int(table.words),
            "outcome_names": table.outcome_names,
        }
        arrays |= {f"tables/{name}/{part}": _narrow(getattr(table, part)) for part in _TABLE_ARRAYS}
    header: dict[str, Any] = {
        "format": FORMAT,
        "version": VERSION if memory.prototypes else 1,
        "system": memory.system,
        "provenance": provenance,
        "meta": dict(memory.meta),
        "tables": tables,
        "symbols": memory.symbols.names,
    }
    for name, own in memory.prototypes.items():
        about = {"cues": own.cues, "word_cues": own.word_cues, "outcome_names": own.outcome_names}
        header.setdefault("prototypes", {})[name] = about
        arrays |= {f"prototypes/{name}/{part}": getattr(own, part) for part in _PROTOTYPE_ARRAYS}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=2) as archive:
        with archive.open(_HEADER, "w") as member:
            member.write(json.dumps(header).encode())
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    return packed.getvalue()


def _narrow(array: np.ndarray) -> np.ndarray:
    """Column by column and in few bytes, sorted chunks pack to a fraction of their size."""
    return np.asfortranarray(array, np.int16 if array.max(initial=0) < 2**15 else np.int32)


def _damaged(name: str, cause: object = "it is not a complete zip archive") -> InputError:
    return InputError(
        f"{name}: damaged, or not a memory file ({cause}). `actr-parse harvest` makes one."
    )


@lru_cache(maxsize=3)
def _unpack(packed: bytes, name: str) -> Memory:
    try:
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            memory = _read(archive, name)
    except InputError:
        raise
    except (
        *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError),
        *(LookupError, TypeError, ValueError, AttributeError),
    ) as error:
        raise _damaged(name, error.args[0] if error.args else "it ends early") from None
    vars(memory).update(name=name, packed=packed)
    return memory


def _read(archive: zipfile.ZipFile, name: str) -> Memory:
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise InputError(f"{name}: unpacks to more than the limit of {MAX_BYTES // 2**30} GB.")
    header = json.loads(archive.read(_HEADER))
    if header["format"] != FORMAT:
        raise ValueError(f"its format is {header['format']!r}")
    if header["version"] > VERSION:
        raise InputError(
            f"{name}: a memory file of version {header['version']}, but this release reads up to "
            f"version {VERSION}. Upgrade actr-parse, or harvest the memory again."
        )

    def array(member: str) -> np.ndarray:
        return np.load(io.BytesIO(archive.read(f"{member}.npy")), allow_pickle=False)

    symbols = Symbols(header["symbols"])
    tables = {}
    for table, about in header["tables"].items():
        parts = {p: array(f"tables/{table}/{p}").astype(np.int32, "C") for p in _TABLE_ARRAYS}
        tables[table] = ChunkTable(
            cues=tuple(about["cues"]),
            outcome_names=tuple(about["outcome_names"]),
            words=int(about["words"]),
            weights=np.array(about["weights"], float),
            noise=float(about["noise"]),
            **parts,
        )
        if not _consistent(tables[table], len(symbols)):
            raise ValueError(f"the parts of its table '{table}' do not fit together")
    prototypes = {
        table: PrototypeTable(
            cues=tuple(about["cues"]),
            word_cues=int(about["word_cues"]),
            outcome_names=tuple(about["outcome_names"]),
            **{
                part: np.ascontiguousarray(array(f"prototypes/{table}/{part}"), kind)
                for part, kind in _PROTOTYPE_ARRAYS.items()
            },
        )
        for table, about in header.get("prototypes", {}).items()
    }
    origin = header["provenance"] | {"corpora": tuple(header["provenance"]["corpora"])}
    extras = [Path(member).stem for member in archive.namelist() if member.startswith("arrays/")]
    return Memory(
        header["system"],
        symbols,
        tables,
        Provenance(**origin, fingerprints=array("fingerprints")),
        header["meta"],
        {extra: array(f"arrays/{extra}") for extra in extras},
        prototypes,
    )


def _consistent(table: ChunkTable, symbols: int) -> bool:
    """Compiled code does not check its indices, so they are checked once, here."""

    def within(array: np.ndarray, shape: tuple[int, ...], limit: float) -> bool:
        return array.shape == shape and (not array.size or 0 <= array.min() <= array.max() < limit)

    chunks, cues, outcomes = len(table), len(table.cues), len(table.outcome_names)
    return (
        within(table.values, (chunks, cues), symbols)
        and within(table.outcomes, (chunks,), outcomes)
        and within(table.outcome_kinds, (outcomes,), MAX_KINDS)
        and within(table.weights, (cues,), MAX_WEIGHT + 1)
        and table.counts.shape == table.sources.shape == (chunks,)
        and bool(np.all(table.counts > 0))
        and table.words > 0
        and table.noise >= 0
    )
