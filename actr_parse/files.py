"""Where files live, and how they are read and written without loss."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from actr_parse.errors import InputError

StrPath = str | os.PathLike[str]


def bundled(folder: str) -> Path:
    """`models` or `treebank_chunks`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def cache_dir() -> Path:
    """The folder for downloads and for anything that can be made again."""
    return Path(os.environ.get("ACTR_PARSE_CACHE") or platformdirs.user_cache_dir("actr-parse"))


def sha256(path: StrPath) -> str:
    with Path(path).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def read_text(path: StrPath, encoding: str = "utf-8-sig") -> str:
    try:
        return Path(path).read_text(encoding=encoding)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None


@contextmanager
def _staging(folder: Path, target: Path) -> Iterator[Path]:
    """A scratch folder on the target's own disk, where a rename is atomic."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".writing-") as scratch:
            yield Path(scratch)
    except OSError as error:
        raise InputError(f"{target}: cannot write: {error.strerror or error}.") from error


@contextmanager
def atomic_file(path: StrPath) -> Iterator[Path]:
    """Yield a path to write to. It replaces `path` only if the block succeeds."""
    target = Path(path)
    if target.exists() and not target.is_file() and not target.is_dir():
        yield target  # a pipe or a device, such as /dev/stdout, must not be replaced
        return
    target = target.resolve()
    with _staging(target.parent, Path(path)) as scratch:
        yield scratch / target.name
        (scratch / target.name).replace(target)


@contextmanager
def atomic_folder(path: StrPath) -> Iterator[Path]:
    """Yield a folder to fill. Its entries move into `path` only if the block succeeds.

    Entries of `path` with other names are the user's, and stay.
    """
    target = Path(path)
    with _staging(target, target) as scratch:
        yield scratch
        for entry in sorted(scratch.iterdir()):
            if entry.is_dir() and (target / entry.name).is_dir():
                shutil.copytree(
                    entry, target / entry.name, copy_function=os.replace, dirs_exist_ok=True
                )
            else:
                entry.replace(target / entry.name)
