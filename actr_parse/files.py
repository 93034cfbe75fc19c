"""Where files live, and how they are read and written without loss."""

import atexit
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from actr_parse.errors import InputError

StrPath = str | os.PathLike[str]
_SCRATCH = ".writing-"
_ENCODINGS = "Common ones are cp1252, mac-roman, utf-16 and utf-16-le."


def bundled(folder: str) -> Path:
    """`models` or `treebank_chunks`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def cache_dir() -> Path:
    """The folder for downloads and for anything that can be made again."""
    folder = os.environ.get("ACTR_PARSE_CACHE") or platformdirs.user_cache_dir("actr-parse")
    return Path(folder).expanduser()


def move_library_caches() -> None:
    """For a home folder that cannot be written, as in a container or on a compute node.

    Numba, PyTensor and ArviZ would fail there, and Matplotlib would warn.
    """
    if cache_dir().is_dir():
        os.environ.setdefault("ACTR_PARSE_CACHE", str(cache_dir()))  # it may hold corpora
    folder = cache_dir() / "libraries"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        folder = Path(tempfile.mkdtemp(prefix="actr-parse-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    os.environ["XDG_CACHE_HOME"] = str(folder)
    os.environ.setdefault("NUMBA_CACHE_DIR", str(folder / "numba"))
    os.environ.setdefault("MPLCONFIGDIR", str(folder / "matplotlib"))
    flags = os.environ.get("PYTENSOR_FLAGS", "")  # later flags win
    os.environ["PYTENSOR_FLAGS"] = f'base_compiledir="{(folder / "pytensor").as_posix()}",{flags}'


def sha256(path: StrPath) -> str:
    with Path(path).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def read_text(path: StrPath, encoding: str | None = None) -> str:
    """A file's text, without its byte-order mark. `encoding` is UTF-8 unless it is given."""
    try:
        text = Path(path).read_text(encoding=encoding or "utf-8")
    except LookupError:
        raise InputError(f"--encoding {encoding}: no such encoding. {_ENCODINGS}") from None
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(error.encoding, "replace")
        raise _undecodable(path, before, encoding) from None
    except UnicodeError:  # UTF-16 that does not say which end of a character comes first
        raise _undecodable(path, "", encoding) from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    if "\0" in text:  # no text has one, and UTF-16 is otherwise valid as UTF-8
        raise _undecodable(path, text.partition("\0")[0], encoding)
    return text.removeprefix("\ufeff")


def _undecodable(path: StrPath, before: str, encoding: str | None) -> InputError:
    line = len(f"{before}.".splitlines())
    return InputError(
        f"{path}, line {line}: not {encoding or 'UTF-8'} text. Save it as UTF-8, or name its "
        f"encoding with --encoding. {_ENCODINGS}"
    )


@contextmanager
def _staging(folder: Path, target: Path) -> Iterator[Path]:
    """A scratch folder on the target's own disk, where a rename is atomic."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=_SCRATCH) as scratch:
            yield Path(scratch)
    except OSError as error:
        final = Path(*(part for part in target.parts if not part.startswith(_SCRATCH)))
        raise InputError(f"{final}: cannot write: {error.strerror or error}.") from error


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
        try:
            _move_entries(scratch, target)
        except KeyboardInterrupt:  # too late to stop: half would be old and half new
            _move_entries(scratch, target)
            raise


def _move_entries(source: Path, target: Path) -> None:
    for entry in sorted(source.iterdir()):
        if entry.is_dir() and (target / entry.name).is_dir():
            _move_entries(entry, target / entry.name)
        else:
            entry.replace(target / entry.name)
