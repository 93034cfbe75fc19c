"""The one rule for every output: it replaces only an earlier output of its kind, never an input.

An earlier output is known by how it begins. One that could as well be a user's own file, such as
a list of trees, is known by its checksum, which is noted in the cache folder when it is written.
"""

import hashlib
import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from actr_parse.errors import InputError
from actr_parse.files import StrPath, atomic_folder, cache_dir, sha256
from actr_parse.progress import say

UNCONVERGED = "not-converged"

Starts = dict[str, str | None]  # by a file's name, the pattern that it begins with, if it has one


def _report(title: str, figures: str) -> Starts:
    names = [f"figures/{name}.{form}" for name in figures.split() for form in ("png", "pdf")]
    return {"report.html": f"<!doctype html>.*<title>{title}.*actr-report"} | dict.fromkeys(names)


_KEYS = "item[,\t]zone[,\t]word[,\t]"
_TENSORS = r'.{8}\{"__metadata__":\{"actr-parse":"\{\\"kind\\": \\"'
_READING_FIGURES = "time-by-process timeline parse-growth retrieved-chunks"
_PATH_FIGURES = f"effects activation reading-times {_READING_FIGURES}"
_FIT_FIGURES = f"posteriors predicted-observed passages predictive-checks traces {_READING_FIGURES}"
_PATHS: Starts = {
    "words.csv": f"{_KEYS}pair,construction,condition,offset,predicted_ms",
    "effects.csv": "pair,construction,activation_drop,effect_ms",
}
_SAP: Starts = {
    "sap-items.csv": "pair,construction,effect_ms,readers_ms",
    "sap-constructions.csv": "construction,pairs,positive,effect_ms",
    "sap-correlations.csv": "predictor,r,r_within_constructions",
}
_EXPERIMENT: Starts = {
    "words.csv": f"{_KEYS}condition,(offset|region),predicted_ms",
    "conditions.csv": "condition,(offset|region),mean_ms,low_ms,high_ms",
    "contrasts.csv": "contrast,(offset|region),mean_ms,low_ms,high_ms",
    "retrievals.csv": "item,condition,(offset|region),zone,word,buffer,retrieved",
    "trials.csv": None,  # it looks just like real readers' times
    "benchmark.csv": "finding,mean_ms,low_ms,high_ms,readers_ms",
}
_FIT: Starts = {
    "summary.json": r'\{\s*"format_version": \d+,\s*"converged"',
    "predictions.csv": f"{_KEYS}observed_ms,predicted_ms,low_ms,high_ms,fitted",
    "regions.csv": f"{_KEYS}(condition,)?n,observed_ms,predicted_ms",
    **dict.fromkeys(("posterior.nc", "draws.csv", "model.toml")),
}
_COMPARISON: Starts = {
    "models.csv": "model,log_likelihood,gain,parameters,aic",
    "tests.csv": "predictor,added_to,gain,chi_squared",
    "pairs.csv": "first,second,held_out_difference,permutation_p",
    "coefficients.csv": "model,term,estimate,se",
    "random_effects.csv": "model,group,term,",
}
_FILES: Starts = {
    "harvest": r"PK\x03\x04.{22}\x0b\x00..header\.json",
    "parse": None,
    "read": f"{_KEYS}predicted_ms[,\t][^\n]*_ms[,\t]activation",
    "surprisal": f"{_KEYS}surprisal[,\t]syntactic_surprisal[,\t]lexical_surprisal[,\t]entropy",
    "train": f"{_TENSORS}parser",
    "train checkpoint": f"{_TENSORS}checkpoint",
}
_FOLDERS: dict[str, Starts] = {
    "garden-path": _PATHS | _SAP | _report("Garden paths", f"sap {_PATH_FIGURES}"),
    "experiment": _EXPERIMENT | _report("An experiment", "conditions contrasts benchmark"),
    "fit": _FIT | _report("A Bayesian fit", _FIT_FIGURES),
    "compare-fits": {"comparison.csv": "fit,model,elpd,se"} | _report("Which fit", "loo"),
    "compare": _COMPARISON | _report("Which predictor", "diamond gains"),
    "demo": _PATHS
    | {f"fit/{name}": start for name, start in _FIT.items()}
    | {"trace.csv": "start_ms,end_ms,word,offset,module"}
    | _report("A tour of actr-parse", f"{_PATH_FIGURES} {_FIT_FIGURES}"),
}


def input_paths(*sources: Any) -> tuple[Path, ...]:
    """The files and folders among a call's arguments, which may also be sentences or tables."""
    found: list[Path] = []
    for source in sources:
        if isinstance(source, list | tuple | dict):
            found += input_paths(*(source.values() if isinstance(source, dict) else source))
        elif isinstance(source, str | os.PathLike) and os.path.exists(source):  # noqa: PTH110
            found.append(Path(source).resolve())  # pathlib's `exists` raises on a long sentence
    return tuple(found)


@dataclass(frozen=True)
class Output:
    """The file or folder `path`, as the command `kind` writes it from `inputs`."""

    path: StrPath
    kind: str
    inputs: tuple[Path, ...] = ()

    def check(self, *unwritten: str) -> None:
        """Refuse now what writing would. This run writes no file with those words in its name."""
        names = _FOLDERS.get(self.kind, ())
        self._check(name for name in names if not any(word in name for word in unwritten))

    @contextmanager
    def folder(self) -> Iterator[Path]:
        """Yield a folder to fill. Its files take the place of all the earlier output's."""
        with atomic_folder(self.path) as scratch:
            yield scratch
            files = [path for path in sorted(scratch.rglob("*")) if path.is_file()]
            names = [path.relative_to(scratch).as_posix() for path in files]
            self._check(names)
            others = [name for name in _FOLDERS[self.kind] if name not in names]
            stale = [n for n in others if self._is_earlier(n) and not self._is_input(n)]
        for name in stale:
            Path(self.path, name).unlink()
        for name in names:
            self._note(name)

    def place(self, converged: bool) -> "Output":
        """Where a fit goes: if it did not converge, never in the place of one that did."""
        if converged or not self._holds_converged():
            return self
        for number in count(1):
            name = UNCONVERGED if number == 1 else f"{UNCONVERGED}-{number}"
            beside = Output(Path(self.path, name), self.kind, self.inputs)
            if not os.path.lexists(beside.path):
                break
            with suppress(InputError):
                beside.check()
                if not beside._holds_converged():
                    break
        say(
            f"The earlier fit, which converged, stays in {self.path}. "
            f"This one did not converge, and goes to {beside.path}."
        )
        return beside

    def _holds_converged(self) -> bool:
        if self.kind == "compare":
            report = self._bytes("report.html")
            return bool(report) and b"<b>Not every model converged</b>" not in report
        summary = self._bytes("fit/summary.json" if self.kind == "demo" else "summary.json")
        return b'"converged": true' in summary

    def _check(self, names: Iterable[str]) -> None:
        is_folder, path = self.kind in _FOLDERS, self._at("")
        if not is_folder and os.path.exists(self.path) and not os.path.isfile(self.path):  # noqa: PTH110, PTH113
            if path.is_dir():
                raise InputError(f"{self.path}: is a folder. --out needs the name of a file.")
            return  # a pipe or a device
        try:
            nearest = next(p for p in (path, *path.parents)[not is_folder :] if p.exists())
            tempfile.TemporaryFile(dir=nearest).close()
            for name in ("", *names):
                self._check_entry(name)
        except OSError as error:
            raise InputError(f"{self.path}: cannot write: {error.strerror}.") from None

    def _check_entry(self, name: str) -> None:
        path, shown = self._at(name), Path(self.path, name)
        if self._is_input(name):
            raise InputError(f"{shown}: this is the input too. Give --out another name.")
        if name and path.parent.exists() and not path.parent.is_dir():
            shown = shown.parent
        elif not os.path.lexists(path) or (not name and path.is_dir()):
            return
        elif self._is_earlier(name) or (not name and path.stat().st_size == 0):
            return  # an empty file, as mktemp makes, holds nothing to lose
        raise InputError(
            f"{shown}: is not an earlier output of `{self.kind}`, so it will not be replaced. "
            "Give --out another name, or move or delete that file."
        )

    def _at(self, name: str) -> Path:
        return Path(os.path.realpath(self.path), name)

    def _bytes(self, name: str, limit: int = -1) -> bytes:
        with suppress(OSError):
            if self._at(name).is_file():
                with self._at(name).open("rb") as stream:
                    return stream.read(limit)
        return b""

    def _is_input(self, name: str) -> bool:
        path = self._at(name)
        # A folder of trees is read to any depth, with whatever `parse` wrote there.
        places = [path, *(path.parents if self.kind == "parse" else ())]
        sources = [source for source in self.inputs if source.exists()]
        return path.exists() and any(p.samefile(source) for p in places for source in sources)

    def _begins_as_ours(self, name: str) -> bool:
        start = _FOLDERS[self.kind].get(name) if name else _FILES.get(self.kind)
        return bool(start and re.match(start.encode(), self._bytes(name, 4096), re.DOTALL))

    def _is_earlier(self, name: str) -> bool:
        path = self._at(name)
        if not path.is_file():
            return False
        if self._begins_as_ours(name):
            return True
        if name.startswith("figures/") and self._begins_as_ours("report.html"):
            return f"figures/{path.stem}.pdf".encode() in self._bytes("report.html")
        checksum = sha256(path)
        with suppress(ValueError, LookupError, TypeError):  # a fit lists its own files' checksums
            summary = self._bytes(name.removesuffix(path.name) + "summary.json") if name else b""
            if json.loads(summary)["files"][path.name] == checksum:
                return True
        with suppress(OSError):
            return self._record(name).read_text("ascii") == f"{self.kind} {checksum}"
        return False

    def _record(self, name: str) -> Path:
        return cache_dir() / "outputs" / hashlib.sha256(bytes(self._at(name))).hexdigest()

    def _note(self, name: str) -> None:
        with suppress(OSError):  # without the note, a second run is refused, and nothing is lost
            if self._at(name).is_file() and not self._begins_as_ours(name):
                self._record(name).parent.mkdir(parents=True, exist_ok=True)
                self._record(name).write_text(f"{self.kind} {sha256(self._at(name))}", "ascii")


@contextmanager
def output_file(out: StrPath | None, kind: str, *sources: Any) -> Iterator[None]:
    """The block does the work on `sources`, and writes the file `out`, if there is one."""
    if out is None:
        yield
        return
    output = Output(out, kind, input_paths(*sources))
    output.check()
    yield
    output._note("")
