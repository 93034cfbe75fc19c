from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def samples():
    return Path(__file__).parent.parent / "samples"


@pytest.fixture
def saved(tmp_path):
    """Write text to a file of this name, exactly, and give its path."""

    def save(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode(encoding))
        return path

    return save


@pytest.fixture
def timed():
    """Each observation as (item, the words that it covers, ms)."""

    def rows(times):
        words = times.text.words
        return [
            (words["item"][first], " ".join(words["word"][first : last + 1]), rt)
            for first, last, rt in times.observations[["first_row", "last_row", "rt"]].itertuples(
                index=False
            )
        ]

    return rows
