import gzip
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest

_TYPES = {"js": "text/javascript", "json": "application/json", "txt": "text/plain"}


class Hit(NamedTuple):
    at: float
    method: str
    path: str
    headers: dict


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        site.log.append(Hit(time.monotonic(), self.command, self.path, dict(self.headers)))
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        answer = site.files.get(path, (404, {}, ""))
        answer = answer() if callable(answer) else answer
        status, headers, body = answer if isinstance(answer, tuple) else (200, {}, answer)
        body = gzip.compress(body if isinstance(body, bytes) else body.encode())
        self.send_response(status)
        usual = {"Content-Type": _TYPES.get(path.rpartition(".")[2], "text/html"), "Content-Encoding": "gzip"}
        for name, value in (usual | headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_OPTIONS = do_DELETE = do_GET

    def log_message(self, *arguments):
        pass


class Site(ThreadingHTTPServer):
    """`files` maps a path to its body, to its status, headers and body, or to a function that gives those."""

    def __init__(self, host):
        super().__init__((host, 0), _Handler)
        self.url = f"http://{host}:{self.server_port}"
        self.files, self.log, self.connections = {}, [], 0

    def verify_request(self, request, address):
        self.connections += 1
        return True

    @property
    def paths(self):
        return [hit.path for hit in self.log]

    @property
    def gaps(self):
        return [later.at - earlier.at for earlier, later in zip(self.log, self.log[1:], strict=False)]


@pytest.fixture
def serve():
    sites = []

    def start(host="127.0.0.1"):
        try:
            sites.append(Site(host))
        except OSError:
            pytest.skip(f"needs the loopback address {host}")
        threading.Thread(target=sites[-1].serve_forever, args=[0.02], daemon=True).start()
        return sites[-1]

    yield start
    for site in sites:
        site.shutdown()
        site.server_close()


@pytest.fixture
def chromium():
    if not importlib.util.find_spec("scrapy_playwright"):
        pytest.skip("needs the browser extra")
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on PATH")


class Crawls:
    def __init__(self, folder):
        self.out = folder / "crawl"
        self.processes = []

    def start(self, seeds, *arguments, **settings):
        # Containers often have no room for Chromium's sandbox, and these pages are the tests' own.
        settings = {"DOWNLOAD_DELAY": 0, "PLAYWRIGHT_LAUNCH_OPTIONS": '{"chromium_sandbox": false}'} | settings
        command = [sys.executable, "-m", "focused", "crawl", "--keywords", "volcano,lava,eruption"]
        command += ["--out", str(self.out), "--seeds", ",".join(seeds), *map(str, arguments)]
        command += [f"--set={name}={value}" for name, value in settings.items()]
        direct = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        process = subprocess.Popen(
            command,
            env=direct | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        self.processes.append(process)
        return process

    def run(self, *arguments, **settings):
        """Gives what the crawl printed."""
        return self.finish(self.start(*arguments, **settings))

    def finish(self, process):
        output = process.communicate(timeout=150)[0]
        assert process.returncode == 0 and "Traceback" not in output, output
        return output

    @property
    def kept(self):
        records = map(json.loads, (self.out / "pages.jsonl").read_text(encoding="utf-8").splitlines())
        return {record["url"]: record for record in records}


@pytest.fixture
def crawls(tmp_path):
    crawls = Crawls(tmp_path)
    yield crawls
    for process in crawls.processes:
        process.kill()
        process.wait()
        process.stdout.close()
