"""Downloads, through the real hub client, from a stand-in hub on loopback."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from deftool import hub

WEIGHTS = bytes(range(256)) * 12_000
FILES = ["mmproj-Q4_K_M.gguf", "tiny-F16.gguf", "tiny-Q4_K_M-00001-of-00002.gguf", "tiny-Q4_K_M-00002-of-00002.gguf"]
FETCH = "from deftool.hub import fetch; print(fetch('acme/tiny', ['tiny-F16.gguf'], what='the test model'))"


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.command, self.path, self.headers["User-Agent"]))
        listing = self.path.startswith("/api/models/acme/tiny")
        siblings = [{"rfilename": name} for name in FILES]
        body = json.dumps({"id": "acme/tiny", "siblings": siblings}).encode() if listing else WEIGHTS
        self.send_response(200 if listing or self.path.rpartition("/")[2] in FILES else 404)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("X-Repo-Commit", "a" * 40)
        self.end_headers()
        return body

    def do_GET(self):
        body = self.do_HEAD()
        if self.server.stall:
            self.wfile.write(body[: len(body) // 2])
            self.server.stalled.set()
            self.rfile.read()
        else:
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.stall, server.stalled = [], False, threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        monkeypatch.setenv("DEFTOOL_MODELS", str(tmp_path / "models"))
        for name in ("HF_TOKEN", "HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):
            monkeypatch.delenv(name, raising=False)
        yield server
        server.shutdown()


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_a_file_is_announced_and_fetched_once(server, tmp_path):
    first = python(FETCH)
    assert first.stderr.startswith("Downloading the test model once: 3 MB from huggingface.co/acme/tiny")
    assert (tmp_path / "models/acme/tiny/tiny-F16.gguf").read_bytes() == WEIGHTS
    server.requests.clear()
    second = python(FETCH)
    assert (second.stdout, second.stderr, server.requests) == (first.stdout, "", [])


def test_a_killed_download_leaves_nothing_that_looks_whole(server, tmp_path):
    server.stall = True
    with subprocess.Popen([sys.executable, "-c", FETCH]) as process:
        assert server.stalled.wait(120)
        process.kill()
    assert not list(tmp_path.rglob("*.gguf"))
    server.stall = False
    assert python(FETCH).returncode == 0
    assert (tmp_path / "models/acme/tiny/tiny-F16.gguf").read_bytes() == WEIGHTS
    assert not list(tmp_path.rglob("*.incomplete"))


def test_a_missing_file_is_one_line(server):
    last_line = python(FETCH.replace("tiny-F16", "absent")).stderr.splitlines()[-1]
    assert "DownloadError: Could not download the test model from acme/tiny:" in last_line
    assert "404" in last_line


def test_a_repository_name_gives_its_best_file_for_a_cpu_with_all_its_parts(server, tmp_path):
    code = "from deftool.assistant.models.local.files import gguf_file; print(gguf_file('acme/tiny').name)"
    assert python(code).stdout.strip() == FILES[2]
    assert sorted(path.name for path in tmp_path.rglob("*.gguf")) == FILES[2:]
    server.requests.clear()
    assert python(code).stdout.strip() == FILES[2]
    assert not server.requests


@pytest.mark.parametrize(
    ("repo", "file"), [("acme/..", "a"), ("acme/tiny", "../a"), ("acme/tiny", "/a"), ("acme/tiny", "D:a"), ("", "a")]
)
def test_a_name_cannot_leave_the_models_folder(server, repo, file):
    with pytest.raises(hub.DownloadError, match="does not name files"):
        hub.fetch(repo, [file], what="the test model")


def test_a_file_is_prepared_once_and_never_in_part(server):
    def fail(path):
        path.write_text("half")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        hub.prepared("made", fail)
    assert set(os.listdir(hub.models_folder())) <= {"made.lock"}

    builds = []
    with ThreadPoolExecutor(4) as pool:
        paths = list(pool.map(lambda _: hub.prepared("made", lambda p: builds.append(p.write_text("whole"))), range(4)))
    assert [path.read_text() for path in paths] == ["whole"] * 4
    assert len(builds) == 1
