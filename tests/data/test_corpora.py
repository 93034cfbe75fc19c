import hashlib
import re
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from actr_parse.data import corpora as named
from actr_parse.data.corpora import downloads
from actr_parse.errors import InputError

HELLO_BLOB_ID = "ce013625030ba8dba906f756967f9e9ca394464a"  # echo hello | git hash-object --stdin


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A two-file `provo` on a loopback server, and an empty cache. Lists the paths asked for."""
    served = tmp_path / "served"
    served.mkdir()
    (served / "it's.txt").write_bytes(b"one\n")
    (served / "b.txt").write_bytes(b"hello\n")
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

        def log_message(self, *_):
            pass

    server = HTTPServer(("127.0.0.1", 0), partial(Handler, directory=served))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    files = {
        "it's.txt": "sha256:" + hashlib.sha256(b"one\n").hexdigest(),
        "b.txt": "git-blob:" + HELLO_BLOB_ID,
    }
    group = {"folder": "sub", "url": f"http://127.0.0.1:{server.server_port}/", "files": files}
    monkeypatch.setattr(downloads, "_registry", lambda: {"provo": [group]})
    monkeypatch.delenv("ACTR_PARSE_DATA", raising=False)
    monkeypatch.setenv("ACTR_PARSE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield served, asked
    server.shutdown()
    server.server_close()


def test_a_corpus_is_downloaded_once(mirror):
    folder = named.corpus_path("provo")
    assert (folder / "sub" / "it's.txt").read_text() == "one\n"
    assert named.corpus_path("provo") == folder
    assert mirror[1] == ["/it%27s.txt", "/b.txt"]


def test_fetch_repairs_only_the_damaged_file(mirror, cli):
    folder = named.corpus_path("provo")
    (folder / "sub" / "b.txt").write_text("hell")
    assert cli("data", "fetch", "provo").out.strip() == str(folder)
    assert (folder / "sub" / "b.txt").read_text() == "hello\n"
    assert mirror[1][2:] == ["/b.txt"]


@pytest.mark.parametrize("content, cause", [(None, "HTTP status 404"), ("x", "wrong checksum")])
def test_a_failed_download_says_what_to_save_and_where(mirror, cli, content, cause):
    upstream = mirror[0] / "b.txt"
    upstream.write_text(content) if content else upstream.unlink()
    result = cli("data", "fetch", "provo")
    folder = named.data_root() / "provo" / "sub"
    assert result.status == 2
    assert cause in result.err
    assert re.search(r"http://127.0.0.1:\d+/b.txt\s+as " + re.escape(str(folder)), result.err)
    assert [path.name for path in folder.iterdir()] == ["it's.txt"]


def test_a_named_folder_is_never_filled_unasked(mirror, tmp_path, monkeypatch):
    monkeypatch.setenv("ACTR_PARSE_DATA", str(tmp_path / "mine"))
    with pytest.raises(InputError, match="data fetch provo"):
        named.corpus_path("provo")
    assert mirror[1] == []


def test_the_treebank_sample_comes_through_nltk(mirror, monkeypatch):
    def download(package, download_dir, **_):
        combined = Path(download_dir, "corpora", package, "combined")
        combined.mkdir(parents=True)
        (combined / "wsj_0001.mrg").write_text("(S (NN x))")

    def fail(*_, **__):
        raise ValueError("no route")

    monkeypatch.setattr("nltk.download", fail)
    with pytest.raises(InputError, match=r"no route.*combined/\*.mrg in .*ptb-sample"):
        named.corpus_path("ptb-sample")
    monkeypatch.setattr("nltk.download", download)
    assert [path.name for path in named.corpus_path("ptb-sample").iterdir()] == ["wsj_0001.mrg"]


def test_list_and_a_misspelt_name(mirror, cli):
    assert re.search(r"^provo +absent", cli("data", "list").out, re.MULTILINE)
    assert "Did you mean 'provo'?" in cli("data", "fetch", "prova").err


def test_the_pins_match_the_real_files(corpora):
    for name in ("natural-stories", "masc", "gum", "sap", "grodner-gibson", "ucl", "vslk-2010"):
        pins = downloads.pins(name)
        assert pins
        assert all(downloads.is_intact(corpora / name / pin.path, pin) for pin in pins)
