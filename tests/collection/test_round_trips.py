"""What reads the whole collection asks a database server by the batch."""

import socket
import threading
from contextlib import closing, suppress
from dataclasses import replace
from urllib.parse import urlsplit

import pytest

from focused.store import Fate, address_id
from tests.collection.stores import Builder
from tests.harness import prose

FORMATS = ("jsonl", "csv", "xml", "markdown", "chunks", "seeds", "links", "warc", "wacz")
FEW, MANY = 30, 330


class Relay:
    """Stands before the tests' server, and counts how often an answer follows a request."""

    def __init__(self, address):
        self._port, self._listener = urlsplit(address).port, socket.create_server(("127.0.0.1", 0))
        self.address = address.replace(f":{self._port}/", f":{self._listener.getsockname()[1]}/")
        self.round_trips, self._asked = 0, False
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while client := self._listener.accept()[0]:
                server = socket.create_connection(("127.0.0.1", self._port))
                for ends in ((client, server, True), (server, client, False)):
                    threading.Thread(target=self._pass_on, args=ends, daemon=True).start()

    def _pass_on(self, source, target, is_request):
        with suppress(OSError), source:
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(2**20):
                self.round_trips += self._asked and not is_request
                self._asked = is_request
                target.sendall(data)

    def close(self):
        self._listener.close()


def fill(crawl, count):
    """Each page has its own site, a page that led to it, a canonical address and a verdict that is due to change."""
    urls = [f"http://site{number}.test/page" for number in range(count)]
    for number, url in enumerate(urls):
        text, fate = prose(f"n{number}", length=12), Fate.KEPT if number % 5 else Fate.OFF_TOPIC
        rights = {"markup_rights": "", "header_rights": ""}
        crawl.page(url, "Violin", text, fate, f"<p>{text}", urls[:3], canonical=urls[1], waits=True, **rights)
        parent = address_id(urls[number // 4])
        crawl.store.addresses.save(replace(crawl.store.addresses.get(address_id(url)), parent=parent, seed=not number))
    crawl.store.set_fact("options", {})
    crawl.store.set_fact("project_settings", {})


@pytest.fixture
def relay(postgres):
    with closing(Relay(postgres.address)) as relay:
        yield relay


def test_a_few_round_trips_for_a_hundred_pages(focused, postgres, relay, tmp_path, monkeypatch):
    monkeypatch.setenv("FOCUSED_STORE", relay.address)
    commands = {"report": ["report"], "search": ["search", "violin", "--limit", MANY, "--no-opt-outs"]}
    commands |= {name: ["export", "--format", name, "--out", tmp_path / name] for name in FORMATS}
    counts = {}
    for size in (FEW, MANY):
        with closing(Builder(tmp_path / str(size), postgres.address, f"trips{size}")) as crawl:
            fill(crawl, size)
        for name, (command, *arguments) in commands.items():
            before = relay.round_trips
            focused(command, crawl.folder, *arguments)
            counts[name, size] = relay.round_trips - before
        assert len((tmp_path / "seeds").read_text().split()) > size / 2
    per_hundred = {name: 100 * (counts[name, MANY] - counts[name, FEW]) / (MANY - FEW) for name in commands}
    assert min(counts.values()) > 0
    # `report` does all that a closing does: it judges, tidies, clusters and writes four files.
    assert per_hundred.pop("report") < 25, counts
    assert max(per_hundred.values()) < 8, counts
