"""Loopback sites and real crawl processes."""

import json
import os
import random
import subprocess
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from focused.archive import Exchange
from focused.engine.simulation import judged
from focused.frontier.visit import Visit
from focused.store import address_id, open_crawl

ROOT = Path(__file__).resolve().parents[1]
KEYWORDS = "violin,orchestra,melody,concert"
TDM_FILE = "/.well-known/tdmrep.json"
SITE_FILES = ("/robots.txt", TDM_FILE)
MUSIC = [
    "violin",
    "orchestra",
    "melody",
    "concert",
    "symphony",
    "cello",
    "rhythm",
    "chord",
    "conductor",
    "sonata",
    "tempo",
    "harmony",
    "choir",
    "opera",
]
FARMING = [
    "tractor",
    "harvest",
    "barley",
    "fertiliser",
    "plough",
    "cattle",
    "irrigation",
    "orchard",
    "pasture",
    "silo",
    "wheat",
    "manure",
    "dairy",
]
FILLER = [
    "river",
    "window",
    "morning",
    "letter",
    "garden",
    "market",
    "bridge",
    "winter",
    "candle",
    "village",
    "ladder",
    "pocket",
    "mirror",
    "engine",
]


def prose(name, words=MUSIC, length=120):
    """Text that is the same for one name, and no replica of another name's."""
    chance = random.Random(str(name))
    own = ["".join(chance.choices("bcdfgklmnprtaeiou", k=7)) for _ in range(12)]
    chosen = chance.choices([*words, *words, *FILLER, *own], k=length)
    return " ".join(f"The {' and the '.join(chosen[at : at + 6])} were there." for at in range(0, length, 6))


def page(name, words=MUSIC, links=(), head="", extra=""):
    """`links` are addresses, or pairs of address and anchor."""
    pairs = [(link, "more") if isinstance(link, str) else link for link in links]
    items = "".join(f'<li><a href="{url}">{anchor}</a></li>' for url, anchor in pairs)
    return (
        f'<!doctype html><html lang="en"><head><title>Page {name}</title>{head}</head><body>'
        f"<main><article><p>{prose(name, words)}</p></article></main>{extra}<ul>{items}</ul></body></html>"
    )


@dataclass
class Reply:
    body: str | bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


def redirect(target, status=302):
    return Reply(status=status, headers={"Location": target})


class Hit(NamedTuple):
    time: float
    url: str
    status: int
    headers: dict


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        web, arrived = self.server.web, time.monotonic()
        self.url = self.path
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = web.pages.get(self.url) or web.fallback
        if callable(reply):
            reply = reply(self)
        if reply is False:
            web.log.append(Hit(arrived, self.url, 0, dict(self.headers)))
            self.close_connection = True
            return
        reply = Reply(status=404) if reply is None else reply if isinstance(reply, Reply) else Reply(reply)
        web.log.append(Hit(arrived, self.url, reply.status, dict(self.headers)))
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.send_response(reply.status)
        for name, value in ({"Content-Type": "text/html; charset=utf-8"} | reply.headers).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 200

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)


class Web:
    """A site when `pages` has paths as keys, and a proxy that forwards nothing when it has addresses.

    A value is HTML, a `Reply`, or a function of the request that gives one, None for 404, or False to hang up.
    """

    def __init__(self, pages=None, host="127.0.0.1", tls=None):
        self.pages, self.fallback, self.log = dict(pages or {}), None, []
        self._server = _Server((host, 0), _Handler)
        self._server.web = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.address = f"{'https' if tls else 'http'}://{host}:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def environment(self):
        return environment() | {"http_proxy": self.address, "https_proxy": self.address}

    @property
    def asked(self):
        return [hit.url for hit in self.log]


def served(log):
    """The pages that a server's log shows as sent, in order."""
    return [hit[1] for hit in log if hit[2] == 200 and not hit[1].endswith(SITE_FILES)]


def shortest_gaps(log):
    """By host, the shortest time between the arrivals of two requests."""
    times = {}
    for hit in log:
        times.setdefault(urlsplit(hit[1]).netloc, []).append(hit[0])
    return {host: min(b - a for a, b in pairwise(sorted(seen))) for host, seen in times.items() if len(seen) > 1}


def environment():
    return {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}


def command(*arguments):
    return [sys.executable, "-m", *map(str, arguments)]


def run(*arguments, env=None, cwd=None, status=0, timeout=240, **options):
    """Run a module, and check its exit status: a number, or None for any but 0."""
    done = subprocess.run(
        command(*arguments),
        env=env or environment(),
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=timeout,
        **options,
    )
    done.output = done.stdout + done.stderr
    assert done.returncode != 0 if status is None else done.returncode == status, done.output[-5000:]
    return done


def crawl_command(out, seeds, settings=None, **arguments):
    seeds = seeds if isinstance(seeds, str | Path | None) else ",".join(seeds)
    arguments = {"keywords": None if "topic" in arguments else KEYWORDS, "seeds": seeds, "out": out} | arguments
    words = [word for name, value in arguments.items() if value is not None for word in ("-a", f"{name}={value}")]
    for name, value in ({"DOWNLOAD_DELAY": 0} | (settings or {})).items():
        words += ["-s", f"{name}={value}"]
    return ["scrapy", "crawl", "focused", *words]


def crawl(out, seeds, settings=None, *, env=None, status=0, more=(), **arguments):
    """`scrapy crawl focused`, to its end."""
    return run(*crawl_command(out, seeds, settings, **arguments), *more, env=env, cwd=ROOT, status=status)


def start_crawl(out, seeds, settings=None, *, env=None, **arguments):
    words = command(*crawl_command(out, seeds, settings, **arguments))
    return subprocess.Popen(
        words, env=env or environment(), cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.005)


def records(out):
    return [json.loads(line) for line in (Path(out) / "pages.jsonl").read_text(encoding="utf-8").splitlines()]


def kept(out):
    urls = [record["url"] for record in records(out)]
    assert len(urls) == len(set(urls))
    return set(urls)


def fate(out, url):
    with open_crawl(Path(out)) as store:
        address = store.addresses.get(address_id(url))
        return store.fate_of(address) if address else None


def answered(crawl, lease, body="", status=200, headers=()):
    """The outcome of a lease, for a test that drives a `Crawl` without Scrapy."""
    exchange = Exchange(lease.address.url, status, list(headers), body.encode())
    return judged(crawl, Visit.answered(lease, exchange, [500]))


def check_archive(out):
    files = sorted((Path(out) / "archive").glob("*.warc.gz"))
    assert files
    run("warcio.cli", "check", *files)
