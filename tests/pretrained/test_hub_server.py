"""The real hub client, against a hub on the loopback address."""

import hashlib
import http.server
import json
import os
import subprocess
import sys
import threading

import pytest

COMMIT = "1" * 40
FILES = {"config.json": b"{}", "preprocessor_config.json": b"{ }", "model.safetensors": b"weights", "README.md": b"#"}


def digest(content):
    return hashlib.sha1(content).hexdigest()


class Hub(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"  # Connections stay open, as the hub's do.

    def content(self):
        if "/resolve/" in self.path:
            return FILES[self.path.rsplit("/", 1)[1]]
        if "/tree/" in self.path:
            tree = [{"type": "file", "path": name, "size": len(v), "oid": digest(v)} for name, v in FILES.items()]
            return json.dumps(tree).encode()
        siblings = [{"rfilename": name} for name in FILES]
        return json.dumps({"id": "lab/model", "sha": COMMIT, "siblings": siblings}).encode()

    def do_HEAD(self):
        self.send_response(200)
        self.send_header("Content-Length", len(self.content()))
        self.send_header("ETag", digest(self.content()))
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.content())


@pytest.fixture
def endpoint():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://localhost:{server.server_port}"
        server.shutdown()


def test_a_model_is_downloaded_though_the_timeout_is_years(endpoint, tmp_path):
    settings = {"HF_ENDPOINT": endpoint, "HF_HUB_CACHE": str(tmp_path), "HF_HUB_ETAG_TIMEOUT": str(10**9)}
    own = {"HF_HOME": str(tmp_path / "home"), "HF_HUB_OFFLINE": "0", "no_proxy": "localhost"}
    command = [sys.executable, "-m", "mmsem", "download", "encoder", "--model", "lab/model"]
    subprocess.run(command, env=os.environ | settings | own, check=True)
    folder = tmp_path / "models--lab--model/snapshots" / COMMIT
    wanted = {name: content for name, content in FILES.items() if name != "README.md"}
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == wanted
