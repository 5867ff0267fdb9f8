"""Workers that share a crawl: `FOCUSED_STORE=postgresql://… python benchmarks/workers.py [PART ...]`.

It leaves its crawls in the database, so give it one to throw away, on this machine and otherwise idle.
"""

import argparse
import asyncio
import multiprocessing
import os
import secrets
import socket
import tempfile
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
from running import finish, start, steady_rate, table

from focused.archive import Exchange
from focused.engine.crawl import Crawl
from focused.engine.simulation import judged
from focused.frontier.visit import Visit
from focused.generated_web import GeneratedWeb
from focused.options import Options
from focused.topics import Topic


def database_cpu():
    """Seconds so far, of all the server's processes, living and ended. It must run on this machine."""

    def fields(stat):
        with suppress(OSError):
            return [int(it) for it in stat.read_text().rpartition(")")[2].split()[1:15]]

    with psycopg.connect(os.environ["FOCUSED_STORE"]) as connection:
        server = fields(Path(f"/proc/{connection.info.backend_pid}/stat"))[0]
    family = [it for stat in Path("/proc").glob("[0-9]*/stat") if (it := fields(stat)) and it[0] == server]
    return sum(sum(it[10:14]) for it in [fields(Path(f"/proc/{server}/stat")), *family]) / os.sysconf("SC_CLK_TCK")


def _relay(listener, host, port, seconds):
    async def pipe(reader, writer):
        loop = asyncio.get_running_loop()
        with suppress(ConnectionError):
            while data := await reader.read(1 << 20):
                loop.call_later(seconds / 2, writer.write, data)
        loop.call_later(seconds, writer.close)

    async def connected(reader, writer):
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        far_reader, far_writer = await asyncio.open_connection(host, port)
        await asyncio.gather(pipe(reader, far_writer), pipe(far_reader, writer))

    async def serve():
        await (await asyncio.start_server(connected, sock=listener)).serve_forever()

    asyncio.run(serve())


@contextmanager
def database_away(seconds):
    """Gives an address of the database at which every round trip takes that much longer."""
    address, listener = urlsplit(os.environ["FOCUSED_STORE"]), socket.create_server(("127.0.0.1", 0))
    relay = multiprocessing.Process(target=_relay, args=(listener, address.hostname, address.port or 5432, seconds))
    relay.start()
    try:
        user = address.netloc.rpartition("@")[0]
        yield address._replace(netloc=f"{user}@127.0.0.1:{listener.getsockname()[1]}").geturl()
    finally:
        relay.terminate()
        listener.close()


def timed_crawl(workers, pages, latency, settings, sites=300):
    """Pages a second, and the database's milliseconds of CPU for each."""
    web, name, before = GeneratedWeb(pages=100_000, sites=sites), secrets.token_hex(4), database_cpu()
    with web.serve(latency=latency) as server, tempfile.TemporaryDirectory() as folder:
        arguments = folder, web.keywords, web.seeds(sites // 5), pages, server.environment(), settings
        for worker in [start(*arguments, crawl=name) for _ in range(workers)]:
            finish(worker)
    served = [url for _, url, status in server.log if status == 200 and not url.endswith("/robots.txt")]
    assert len(served) == len(set(served)) == pages
    return steady_rate(server.log), 1000 * (database_cpu() - before) / pages


def distance(pages=4000):
    """Three workers on hosts that answer in 20 ms, with the database next door and 10 ms away."""
    near, cpu = timed_crawl(3, pages, 0.02, {})
    with database_away(0.01) as address:
        far, _ = timed_crawl(3, pages, 0.02, {"FOCUSED_STORE": address})
    row = [f"{near:.1f}", f"{far:.1f}", f"{far / near:.2f}", f"{cpu:.1f}"]
    table(["Pages a second, next door", "10 ms away", "Ratio", "Database, ms a page"], [row])


def scaling(pages=250):
    """One worker and eight, each with 4 connections to hosts that answer in 0.5 s, so that the CPU is no limit."""
    one, eight = (timed_crawl(count, count * pages, 0.5, {"CONCURRENT_REQUESTS": 4})[0] for count in (1, 8))
    table(["Pages a second, one worker", "Eight", "Ratio"], [[f"{one:.1f}", f"{eight:.1f}", f"{eight / one:.1f}"]])


def cost(pages=5000, workers=3):
    """Workers take turns in one process to commit batches of 16, with no network."""
    web, name, store = GeneratedWeb(pages=1_000_000, sites=1000), secrets.token_hex(4), os.environ["FOCUSED_STORE"]
    topic = Topic("music", tuple(web.keywords), seeds=tuple(web.seeds(200)))
    with tempfile.TemporaryDirectory() as folder:
        limits = {"pages": pages, "delay": 0, "patience": 0, "concurrency": 128, "deny_patterns": ["/private/"]}
        options = Options(Path(folder), [topic], store=store, crawl=name, obey_robots=False, **limits)
        held = {Crawl(replace(options, lease_seconds=600)): [] for _ in range(workers)}
        before, ended = database_cpu(), None
        while not ended:
            for crawl, leases in held.items():
                exchanges = [Exchange(it.address.url, 200, [], web.html(it.address.url).encode()) for it in leases]
                answers = map(Visit.answered, leases, exchanges)
                grant = crawl.trade([judged(crawl, visit) for visit in answers], (), 16)[1]
                held[crawl], ended = grant.leases, grant.ended
        seconds = database_cpu() - before
        addresses = crawl.store.counters().addresses
        for crawl in held:
            crawl.close()
    with psycopg.connect(store) as connection:
        query = "SELECT relname, pg_total_relation_size(relid) FROM pg_stat_user_tables WHERE schemaname = %s"
        sizes = dict(connection.execute(query, [f"focused_{name}"]))
    figures = {
        "The database's CPU, ms per page": f"{1000 * seconds / pages:.2f}",
        "Addresses per page": f"{addresses / pages:.1f}",
        "Bytes per address": sizes["addresses"] // addresses,
        "Bytes per page, verdict and replica keys": (sizes["pages"] + sizes["replica_keys"]) // pages,
        "Bytes per page, text and terms": sizes["contents"] // pages,
    }
    table(["Cost", "Measured"], figures.items())


PARTS = {part.__name__: part for part in (distance, scaling, cost)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    for name in parser.parse_args().parts or PARTS:
        PARTS[name]()
