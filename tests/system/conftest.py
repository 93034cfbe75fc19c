import os
import runpy
import subprocess
import sys
import time
from contextlib import chdir
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

SCRIPT = Path(__file__).with_name("long_jobs.py")
CASES = runpy.run_path(str(SCRIPT))


def assert_same(found, wanted):
    if isinstance(wanted, tuple):
        for pair in zip(found, wanted, strict=True):
            assert_same(*pair)
    elif isinstance(wanted, pd.DataFrame):
        pd.testing.assert_frame_equal(found, wanted, check_exact=True)
    else:
        assert found.equals(wanted) if isinstance(wanted, pd.Series) else found == wanted


@pytest.fixture(scope="session")
def cases(tmp_path_factory):
    """The small cases of `long_jobs.py`, and the `folder` of their inputs."""
    folder = tmp_path_factory.mktemp("inputs")
    with chdir(folder):
        CASES["write_inputs"]()

    def run(name, **where):
        with chdir(folder):
            return CASES["JOBS"][name](**where)

    alone = cache(lambda name: run(name, jobs=1))

    def check(name, **where):
        assert_same(run(name, **where), alone(name))

    return SimpleNamespace(script=SCRIPT, folder=folder, alone=alone, check=check)


@pytest.fixture(params=CASES["JOBS"])
def name(request):
    """Each long job in turn."""
    return request.param


@pytest.fixture(scope="session")
def sentences():
    return CASES["SENTENCES"]


@pytest.fixture(autouse=True)
def parts_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ACTR_PARSE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "parts"


@pytest.fixture(scope="session")
def until():
    def wait(condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "waited in vain"
            time.sleep(0.02)

    return wait


@pytest.fixture
def start(tmp_path):
    """Start the command as a process in a group of its own, after the Python code in `prelude`."""
    started = []

    def run(*arguments, prelude="", env=None, **options):
        # A test run that a shell put in the background ignores Ctrl-C, and its children would too.
        heed = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
        code = f"{heed}\n{prelude}\nfrom actr_parse.cli.main import main\nmain()"
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": tmp_path} | options
        command = [sys.executable, "-c", code, *map(str, arguments)]
        env = os.environ | (env or {})
        started.append(subprocess.Popen(command, env=env, text=True, process_group=0, **options))
        return started[-1]

    yield run
    for process in started:
        process.kill()
        process.wait()
