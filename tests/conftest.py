import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from actr_parse.cli.main import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def corpora():
    """The folder of real corpora; tests that ask for it skip without one."""
    folder = os.environ.get("ACTR_PARSE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("ACTR_PARSE_DATA does not name a folder of corpora")
    return Path(folder)


@pytest.fixture
def cli(capsys, monkeypatch):
    """Run a command in this process; gives its `status`, `out` and `err`."""
    monkeypatch.setattr("sys.warnoptions", ["error"])  # or the command would hide warnings

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        captured = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code or 0, out=captured.out, err=captured.err)

    return run
