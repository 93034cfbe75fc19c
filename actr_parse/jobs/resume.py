"""Finished parts, saved in the cache until their job succeeds, so that a second try skips them."""

import hashlib
import pickle
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from actr_parse.errors import InputError
from actr_parse.files import atomic_file, cache_dir
from actr_parse.jobs.portable import code_version
from actr_parse.progress import say

SAVE_AFTER_S = 3.0  # quicker work is not worth a write to disk
FORGET_AFTER_S = 30 * 24 * 3600


class _Digester(pickle.Pickler):
    """Pickles are only hashed here, so equal values must give equal bytes in every process."""

    def persistent_id(self, value: Any) -> Any:
        return sorted(map(repr, value)) if type(value) in (set, frozenset) else None


def digest(value: Any) -> str:
    hashed = hashlib.sha256()
    digester = _Digester(SimpleNamespace(write=hashed.update), protocol=5)
    digester.fast = True  # no memo, which depends on which equal objects are the same object
    digester.dump(value)
    return hashed.hexdigest()[:32]


@dataclass
class SavedFiles:
    """The files that one job has read or written."""

    paths: set[Path] = field(default_factory=set)
    resumed: bool = False

    def discard(self) -> None:
        """Remove them, and any that were abandoned long ago. Another run may be doing the same."""
        if not self.paths:
            return
        for path in _home().glob("*/*.npz"):
            with suppress(OSError):
                if path in self.paths or path.stat().st_mtime < time.time() - FORGET_AFTER_S:
                    path.unlink()
        for folder in _home().glob("*"):
            with suppress(OSError):
                folder.rmdir()


def _home() -> Path:
    return cache_dir() / "parts"


class SavedParts:
    """A folder for the work, and in it a file for each part, named for that part and the code."""

    def __init__(self, work: Any, parts: Sequence[Any], files: SavedFiles) -> None:
        self.parts, self.files, self.began = parts, files, time.monotonic()
        self.unsaved: dict[int, Any] = {}
        # Hashed before it runs, since running fills caches inside it.
        self.folder = _home() / digest(work) if len(parts) > 1 else None

    def _path(self, folder: Path, number: int) -> Path:
        return folder / f"{digest((code_version(), self.parts[number]))}.npz"

    def load(self, description: str) -> dict[int, Any]:
        """The results that an earlier try left, by part."""
        results: dict[int, Any] = {}
        if self.folder is None or not self.folder.is_dir():
            return results
        from actr_parse.jobs import codec

        for number in range(len(self.parts)):
            path = self._path(self.folder, number)
            with suppress(Exception):  # whatever is wrong with the file, the part is done again
                results[number] = codec.read(path)
                self.files.paths.add(path)
        if results:
            self.files.resumed = True
            say(f"{description}: resuming, with {len(results)} of {len(self.parts)} parts done.")
        return results

    def add(self, number: int, result: Any) -> None:
        if self.folder is None:
            return
        self.unsaved[number] = result
        if time.monotonic() - self.began < SAVE_AFTER_S:
            return
        from actr_parse.jobs import codec

        try:
            while self.unsaved:
                number, result = self.unsaved.popitem()
                path = self._path(self.folder, number)
                with atomic_file(path) as scratch:
                    codec.write(result, scratch)
                self.files.paths.add(path)
        except InputError as error:
            say(f"warning: this job could not be resumed after a stop: {error}")
            self.folder = None
