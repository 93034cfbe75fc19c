"""Fetching the files of named corpora, each pinned to a commit and a checksum."""

import hashlib
import json
import logging
import shutil
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import quote

from actr_parse.errors import InputError
from actr_parse.files import atomic_file, atomic_folder, sha256
from actr_parse.progress import track

TIMEOUT_S = 30


@dataclass(frozen=True)
class Pin:
    """`path` is inside the corpus's folder; `checksum` starts with `sha256:` or `git-blob:`."""

    path: str
    url: str
    checksum: str


@cache
def _registry() -> dict[str, list[dict]]:
    return json.loads(Path(__file__).with_name("registry.json").read_text(encoding="utf-8"))


def pins(name: str) -> list[Pin]:
    return [
        Pin(Path(group["folder"], file).as_posix(), group["url"] + quote(file), checksum)
        for group in _registry().get(name, [])
        for file, checksum in group["files"].items()
    ]


def git_blob_id(path: Path) -> str:
    """What `git hash-object` prints for the file."""
    header = b"blob %d\0" % path.stat().st_size
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: hashlib.sha1(header)).hexdigest()


def is_intact(path: Path, pin: Pin) -> bool:
    kind, _, digest = pin.checksum.partition(":")
    return path.is_file() and {"sha256": sha256, "git-blob": git_blob_id}[kind](path) == digest


def fetch_pinned(name: str, folder: Path) -> None:
    """Download the files that are absent or damaged. Those already fetched survive a failure."""
    import pooch

    # pooch would announce every file and its hash.
    pooch.get_logger().setLevel(logging.ERROR)
    download = pooch.HTTPDownloader(timeout=TIMEOUT_S)
    wanted = [pin for pin in pins(name) if not is_intact(folder / pin.path, pin)]
    for done, pin in enumerate(track(wanted, f"Downloading {name}", len(wanted))):
        with atomic_file(folder / pin.path) as scratch:
            try:
                pooch.retrieve(pin.url, None, scratch.name, scratch.parent, downloader=download)
            except OSError as error:
                status = getattr(getattr(error, "response", None), "status_code", None)
                cause = f"HTTP status {status}" if status else type(error).__name__
                raise _failed(name, cause, wanted[done:], folder) from error
            if not is_intact(scratch, pin):
                raise _failed(name, f"{pin.path} has the wrong checksum", wanted[done:], folder)


def _failed(name: str, cause: str, remaining: list[Pin], folder: Path) -> InputError:
    shown = remaining[:10]
    lines = [f"  {pin.url}\n    as {folder / pin.path}" for pin in shown]
    if len(remaining) > len(shown):
        registry = Path(__file__).with_name("registry.json")
        lines.append(f"  and {len(remaining) - len(shown)} more, listed in {registry}")
    return InputError(f"Could not download {name} ({cause}). By hand, save\n" + "\n".join(lines))


def fetch_ptb_sample(folder: Path) -> None:
    """NLTK distributes the sample and checks it; only its `combined` trees are kept."""
    import nltk

    with tempfile.TemporaryDirectory() as downloads:
        try:
            nltk.download("treebank", download_dir=downloads, quiet=True, raise_on_error=True)
        except (OSError, ValueError) as error:
            raise InputError(
                f"Could not download ptb-sample ({error}). By hand, get the 'treebank' package "
                f"from https://www.nltk.org/nltk_data/ and put its combined/*.mrg in {folder}"
            ) from error
        with atomic_folder(folder) as scratch:
            shutil.copytree(
                Path(downloads, "corpora", "treebank", "combined"), scratch, dirs_exist_ok=True
            )
