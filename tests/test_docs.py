"""The manual's examples, run page by page in an empty folder.

`sh` and `python` blocks run, and a block that opens with `# name.ext` is saved as that file.
`console` blocks are too slow or need the reader's own files, so only their options are checked.
"""

import os
import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command

import actr_parse
from actr_parse.cli.main import build_app
from actr_parse.data.corpora import CORPORA

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE = re.compile(r"# (\S+\.\w+)\n")


def blocks(page, *languages):
    found = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [(language, body) for language, body in found if not languages or language in languages]


def pages_with(*languages):
    pages = [page for page in PAGES if blocks(page, *languages)]
    return pytest.mark.parametrize("page", pages, ids=lambda p: p.relative_to(ROOT).as_posix())


def commands(body):
    for line in body.replace("\\\n", " ").splitlines():
        if line.startswith("actr-parse "):
            yield shlex.split(line, comments=True)[1:]


def has_its_data(example):
    return os.environ.get("ACTR_PARSE_DATA") or not any(
        re.search(rf"[ \"]{name}\b", example) for name in CORPORA
    )


@pages_with("sh", "python", "toml")
def test_examples_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for language, body in blocks(page):
        if file := FILE.match(body):
            Path(file[1]).write_text(body[file.end() :], encoding="utf-8")
            if language == "toml":
                actr_parse.load_model(file[1])
        elif language == "python" and has_its_data(body):
            exec(body, names)
        elif language == "sh" and has_its_data(body):
            for arguments in commands(body):
                result = cli(*arguments)
                assert result.status == 0, f"{shlex.join(arguments)}\n{result.err}"


@pages_with("console")
def test_commands_that_are_not_run_have_real_options(page):
    for _, body in blocks(page, "console"):
        for arguments in commands(body):
            command = get_command(build_app())
            while hasattr(command, "commands"):
                command = command.commands[arguments.pop(0)]
            command.make_context(command.name, arguments)


def test_the_cookbook_has_a_page_for_each_bundled_model():
    models = {path.stem for path in (ROOT / "models").glob("*.toml")}
    assert {path.stem for path in (ROOT / "docs/cookbook").glob("*.md")} == models | {"index"}


def test_the_reference_has_every_public_name():
    page = (ROOT / "docs/reference/python.md").read_text(encoding="utf-8")
    assert set(actr_parse.__all__) <= set(re.findall(r"^::: \S+\.(\w+)$", page, re.MULTILINE))


def test_pages_that_the_code_names_exist():
    for folder in ("actr_parse", "experiments"):
        for path in (ROOT / folder).rglob("*.py"):
            for page in re.findall(r"docs/[\w/-]+\.md", path.read_text(encoding="utf-8")):
                assert (ROOT / page).exists(), f"{path} names {page}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_work_in_the_plain_files(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
