"""The manual's examples, run page by page in an empty folder."""

import os
import re
import shlex
from pathlib import Path

import pytest

from actr_parse.data.corpora import CORPORA

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE = re.compile(r"# (\S+\.\w+)\n")
RUNNABLE = ["README.md", "tutorial.md", "rules.md", "garden-paths.md", "api.md"]


@pytest.mark.parametrize("page", [p for p in PAGES if p.name in RUNNABLE], ids=lambda p: p.name)
def test_examples_run(page, cli, tmp_path, monkeypatch):
    """`sh` and `python` blocks run; a block that opens with `# name.ext` is that file."""
    monkeypatch.chdir(tmp_path)
    names, ran = {}, 0
    for language, body in BLOCK.findall(page.read_text(encoding="utf-8")):
        if file := FILE.match(body):
            Path(file[1]).write_text(body[file.end() :], encoding="utf-8")
        elif language in ("sh", "python") and _has_its_data(body):
            ran += 1
            if language == "python":
                exec(body, names)
                continue
            for line in body.replace("\\\n", " ").splitlines():
                program, *arguments = shlex.split(line, comments=True) or [""]
                if program == "actr-parse":
                    result = cli(*arguments)
                    assert result.status == 0, f"{line}\n{result.err}"
    assert ran


def _has_its_data(example):
    return os.environ.get("ACTR_PARSE_DATA") or not any(
        re.search(rf"[ \"]{name}\b", example) for name in CORPORA
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
