"""Ctrl-C, kills, a full disk and a closed pipe, dealt to real processes."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from actr_parse import files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses signals, /proc and /dev/full")

SAVE_AT_ONCE = "from actr_parse.jobs import resume; resume.SAVE_AFTER_S = 0"
NO_FORKS = "from actr_parse.jobs import local; local.can_fork = lambda: False"
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"


@pytest.fixture
def text(tmp_path, sentences):
    """Many parts, so that there is time to stop it."""
    path = tmp_path / "text.txt"
    path.write_text("\n".join(f"{a[:-1]} and {a} {n}" for n in range(3) for a in sentences))
    return path


def group(process):
    """The living processes of its group."""
    found = subprocess.run(["pgrep", "-g", str(process.pid), "-r", "RSD"], capture_output=True)
    return [int(pid) for pid in found.stdout.split()]


@pytest.mark.parametrize(
    ("number", "jobs", "prelude"),
    [
        (signal.SIGINT, 1, ""),
        (signal.SIGINT, 2, ""),
        (signal.SIGINT, 2, NO_FORKS),
        (signal.SIGTERM, 2, ""),
        (signal.SIGKILL, 2, ""),
    ],
)
def test_a_stopped_job_resumes(start, cli, text, parts_folder, until, number, jobs, prelude):
    out = text.with_name("trees.txt")
    assert cli("parse", "An earlier result.", "--out", out).status == 0
    earlier = out.read_text()
    command = "parse", text, "--out", out, "--beam", 30
    job = start(*command, "--jobs", jobs, prelude=f"{SAVE_AT_ONCE}\n{prelude}")
    until(lambda: any(parts_folder.glob("*/*.npz")))
    (os.killpg if number == signal.SIGINT else os.kill)(job.pid, number)  # as a terminal does
    _, message = job.communicate(timeout=60)
    if number != signal.SIGKILL:
        assert (job.returncode, message) == (128 + number, f"Stopped by {number.name}.\n")
    until(lambda: not group(job), 30)
    assert out.read_text() == earlier

    assert "resuming" in cli(*command).err
    assert out.read_text().count("\n") == 2 * 3 * 245
    assert not any(parts_folder.glob("*/*.npz"))


def test_a_killed_worker_process_is_reported(start, text, parts_folder, until):
    job = start("parse", text, "--jobs", 2, prelude=SAVE_AT_ONCE)
    until(lambda: any(parts_folder.glob("*/*.npz")))
    os.kill(next(pid for pid in group(job) if pid != job.pid), signal.SIGKILL)
    out, message = job.communicate(timeout=60)
    assert (job.returncode, out, message.count("\n")) == (1, "", 1)
    assert "worker process was killed" in message


def test_ctrl_c_stops_chains_in_their_threads(start, tmp_path, until):
    (tmp_path / "times.csv").write_text("item,zone,word,rt\n1,1,Old,330\n1,2,dogs,350\n1,3,nap,340")
    prelude = (
        "from actr_parse.fitting import nuts; nuts.THREADED_OPERATIONS = 0; import pathlib\n"
        "report = nuts.report_progress\n"
        "nuts.report_progress = lambda share: (pathlib.Path('began').touch(), report(share))"
    )
    options = ("--model", "paper", "--draws", 240_000, "--jobs", 2, "--out", "fit")
    job = start("fit", "times.csv", *options, prelude=prelude)
    until((tmp_path / "began").exists, 300)
    os.killpg(job.pid, signal.SIGINT)
    _, message = job.communicate(timeout=30)
    assert job.returncode == 130
    assert message.endswith("Stopped by SIGINT.\n") and "Traceback" not in message


def test_two_runs_share_a_cache(start, cli, text, parts_folder):
    runs = [start("parse", text, "--memory", "paper", prelude=SAVE_AT_ONCE) for _ in range(2)]
    outputs = [run.communicate(timeout=120)[0] for run in runs]
    assert [run.returncode for run in runs] == [0, 0]
    assert outputs == [cli("parse", text, "--memory", "paper").out] * 2
    assert not any(parts_folder.glob("*/*.npz"))


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (("read", "text.txt", "--model", "paper", "--out", "out/words.csv"), "words.csv"),
        (("read", "text.txt", "--model", "paper", "--out", "out/words.xlsx"), "words.xlsx"),
        (("garden-path", "--model", "paper", "--out", "out"), "effects.csv"),
    ],
)
def test_a_full_disk_leaves_earlier_results(
    start, cli, text, tmp_path, monkeypatch, arguments, name
):
    monkeypatch.chdir(tmp_path)
    assert cli(*arguments).status == 0
    earlier = {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}
    assert Path("out", name) in earlier
    job = start(*arguments, prelude=FULL_DISK)
    _, message = job.communicate(timeout=120)
    assert job.returncode == 2
    # A job that runs long enough also tries to save its parts, and says that it cannot.
    message = re.sub(r"^warning: this job could not be resumed.*\n", "", message)
    assert re.fullmatch(r"error: (.*/)?out(/\w[\w.]*)*: cannot write: File too large.\n", message)
    assert {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()} == earlier


@pytest.mark.parametrize("arguments", [("parse", "Dogs bark."), ("read", "--help")])
def test_output_that_nobody_takes(start, arguments):
    with Path("/dev/full").open("w") as full:
        job = start(*arguments, stdout=full)
    assert (job.communicate()[1], job.returncode) == ("error: No space left on device.\n", 1)
    job = start(*arguments)
    job.stdout.close()
    with job.stderr:
        assert (job.stderr.read(), job.wait()) == ("", 1)


def test_ctrl_c_cannot_leave_a_folder_half_new(tmp_path, monkeypatch):
    replace, calls = Path.replace, []

    def interrupted(source, target):
        calls.append(source)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt), files.atomic_folder(tmp_path) as folder:
        for name in "abc":
            (folder / name).touch()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b", "c"]


def test_a_signal_that_a_finaliser_swallows_still_stops(start):
    prelude = """
import signal, time
from actr_parse.cli import parse
class Unlucky:
    def __del__(self):
        signal.raise_signal(signal.SIGTERM)
def command():
    Unlucky()
    for _ in range(3000):
        time.sleep(0.01)
parse.command = command
"""
    job = start("parse", prelude=prelude)
    assert (job.communicate(timeout=20)[1], job.returncode) == ("Stopped by SIGTERM.\n", 143)
