"""A tenth of the hosts hang, reset, loop, send bombs or are traps."""

import asyncio
import gzip
import re
import sys
import time
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from focused.generated_web import GeneratedWeb
from tests.harness import served, shortest_gaps, start_crawl

PAGES, DELAY, MEGABYTES = 500, 0.1, 500
WEB = GeneratedWeb(pages=10_000, sites=100)
BOMB = gzip.compress(bytes(200_000_000), 1)
# Spread over the four kinds of site, rich and poor.
HOSTILE = {f"site-{number}.test": number // 9 % 5 for number in range(13, 100, 9)}


def reply(head, body=b""):
    return f"HTTP/1.1 {head}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body


def misbehaving():
    numbers = count()

    async def intercept(url, headers, writer):
        fault = HOSTILE.get(urlsplit(url).netloc)
        if fault is None or url.endswith("/robots.txt"):
            return False
        if fault == 0:
            await asyncio.sleep(3600)
        elif fault == 1:
            writer.transport.abort()
        elif fault == 2:
            writer.write(reply(f"302 Found\r\nLocation: /again/{next(numbers)}"))
        elif fault == 3:
            writer.write(reply("200 OK\r\nContent-Encoding: gzip", BOMB))
        else:
            words = " ".join(WEB.keywords)
            links = "".join(f'<a href="/events?day={next(numbers)}">{words}</a> ' for _ in range(20))
            body = f"<title>{words}</title><p>What is on today: {words}. Nothing is planned for this day.</p>{links}"
            writer.write(reply("200 OK\r\nContent-Type: text/html", body.encode()))
        return True

    return intercept


def peak_megabytes(process):
    """`getrusage` would count the memory of this process, from which it was forked."""
    peak = 0
    while process.poll() is None:
        if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
            peak = int(found[1]) // 1024
        time.sleep(0.1)
    return peak


def harvest_on_healthy_hosts(out, intercept):
    """Relevant pages from healthy hosts per page of the budget, so that what the others waste counts against it."""
    seeds = [seed for seed in WEB.seeds(20) if urlsplit(seed).netloc not in HOSTILE][:8]
    settings = {"DOWNLOAD_DELAY": DELAY, "DOWNLOAD_TIMEOUT": 5, "LOG_LEVEL": "ERROR"}
    seeds += [f"http://{host}/" for host in HOSTILE if intercept]
    with WEB.serve(intercept=intercept) as server:
        process = start_crawl(
            out, seeds, settings, env=server.environment(), keywords=",".join(WEB.keywords), pages=PAGES, minutes=5
        )
        peak = peak_megabytes(process)
        output = process.communicate()[0]
    assert process.returncode == 0
    assert "the budget is spent" in output
    assert "Traceback" not in output
    assert 0 < peak < MEGABYTES
    assert min(shortest_gaps(server.log).values()) >= DELAY
    assert not [hit for hit in server.log if "/private/" in hit[1] and hit[2]]
    harvest = sum(map(WEB.is_relevant, served(server.log))) / PAGES
    print(f"harvest {harvest:.3f}, {peak} MB, {server.log[-1][0] - server.log[0][0]:.0f} s")
    return harvest


@pytest.mark.skipif(sys.platform != "linux", reason="reads memory from /proc")
def test_hostile_hosts_cost_little(tmp_path):
    healthy = harvest_on_healthy_hosts(tmp_path / "healthy", None)
    assert harvest_on_healthy_hosts(tmp_path / "hostile", misbehaving()) >= 0.9 * healthy
