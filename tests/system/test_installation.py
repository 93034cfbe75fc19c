"""The wheel: what it holds, what it asks for, and the demo run from it as a stranger would."""

import ast
import os
import re
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import PathDistribution, packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FOLDERS = {"actr_parse": "", "models": "actr_parse/", "treebank_chunks": "actr_parse/"}
OPTIONAL = (
    "torch",
    "transformers",
    "tokenizers",
    "huggingface_hub",
    "distributed",
    "dask",
    "kenlm",
)
WITHOUT_EXTRAS = f"""
import atexit, sys
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name in {OPTIONAL} else find(name, *rest)
atexit.register(lambda: print(sys.modules["actr_parse"].__file__))
"""


def pip(*arguments):
    options = ("--no-deps", "--no-index", "--quiet", "--disable-pip-version-check")
    subprocess.run([sys.executable, "-m", "pip", *arguments, *options], check=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE", "NOTICE"):
        shutil.copy(ROOT / name, source)
    for name in FOLDERS:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    pip("wheel", source, "--no-build-isolation", "--wheel-dir", source / "dist")
    return next((source / "dist").glob("*-py3-none-any.whl"))


def test_the_wheel_holds_every_file(wheel):
    source = wheel.parents[1]
    wanted = {
        prefix + path.relative_to(source).as_posix()
        for folder, prefix in FOLDERS.items()
        for path in (source / folder).rglob("*")
        if path.is_file()
    }
    with zipfile.ZipFile(wheel) as archive:
        assert wanted - set(archive.namelist()) == set()


def test_the_wheel_asks_for_all_that_it_imports(wheel):
    def plain(name):
        return re.match(r"[\w-]+", name)[0].lower().replace("_", "-")

    with zipfile.ZipFile(wheel) as archive:
        about = next(path for path in zipfile.Path(archive).iterdir() if "dist-info" in path.name)
        lines = PathDistribution(about).requires
    required = {plain(line) for line in lines if ";" not in line}
    offered = {plain(line) for line in lines if ";" in line and 'extra == "dev"' not in line}
    imported = set()
    for path in (ROOT / "actr_parse").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [node.module] if hasattr(node, "module") else [n.name for n in node.names]
                imported |= {name.split(".")[0] for name in names}
    assert set(map(plain, imported & set(OPTIONAL))) <= offered
    imported -= {"actr_parse", *sys.stdlib_module_names, *OPTIONAL}
    homes = packages_distributions()
    assert {name for name in imported if required.isdisjoint(map(plain, homes[name]))} == set()
    assert required.isdisjoint(map(plain, OPTIONAL))
    assert [line for line in lines if ";" not in line and not re.search(">=|==", line)] == []


@pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's permissions")
def test_the_demo_runs_read_only_without_extras_or_a_compiler(wheel, tmp_path):
    site, home, work = (tmp_path / name for name in ("site", "home", "work"))
    pip("install", wheel, "--target", site)
    (site / "sitecustomize.py").write_text(WITHOUT_EXTRAS)
    home.mkdir()
    work.mkdir()
    subprocess.run(["chmod", "-R", "a-w", site, home], check=True)
    before = set(site.rglob("*"))
    # Root may write anywhere, unless it gives that up.
    humble = [shutil.which("setpriv"), "--bounding-set", "-dac_override"] * (os.geteuid() == 0)
    env = {"HOME": home, "PATH": home, "PYTHONPATH": site, "TMPDIR": work}
    env["PYTHONWARNINGS"] = "default::UserWarning"  # any setting has the command show warnings
    try:
        ended = subprocess.run(
            [*humble, site / "bin" / "actr-parse", "demo"],
            cwd=work, env=env, capture_output=True, text=True,
        )  # fmt: skip
    finally:
        subprocess.run(["chmod", "-R", "u+w", site, home], check=True)
    assert ended.returncode == 0, ended.stderr
    assert ended.stdout.splitlines()[-1].startswith(str(site))
    assert "warn" not in ended.stderr.lower()
    assert "latency_factor" in (work / "demo" / "report.html").read_text(encoding="utf-8")
    assert set(site.rglob("*")) == before and not any(home.iterdir())
    assert not any(work.glob("actr-parse-*"))
