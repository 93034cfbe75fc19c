"""What a part needs in order to give the same result on another machine, or on another day."""

import hashlib
import tempfile
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

_LIBRARIES = ("numba", "numpy", "nutpie", "pandas", "pyactr", "pymc", "scipy", "wordfreq")


class JobError(RuntimeError):
    """Workers were lost. Nothing is wrong with the input, so commands exit 1."""


@cache
def code_version() -> str:
    """A digest of this package's source and of the versions of the libraries that compute."""
    from importlib.metadata import version

    digest = hashlib.sha256(" ".join(map(version, _LIBRARIES)).encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix):
        digest.update(path.read_text(encoding="utf-8").encode())
    return digest.hexdigest()


@dataclass(frozen=True)
class PortableFile:
    """A file that is pickled by its contents. On a worker, `path` is a temporary copy."""

    path: Path

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrive, (self.path.name, self.path.read_bytes())


@cache
def _arrivals() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="actr-parse-")


@lru_cache(maxsize=3)
def _arrive(name: str, contents: bytes) -> PortableFile:
    path = Path(_arrivals().name, f"{hashlib.sha256(contents).hexdigest()[:16]}-{name}")
    path.write_bytes(contents)
    return PortableFile(path)
