"""A crawl's rate in hard conditions: `python benchmarks/speed.py [PART ...]`, on a machine that does nothing else."""

import argparse
import asyncio
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from running import finish, page_times, shortest_gap, start, steady_rate, table

from focused.generated_web import GeneratedWeb
from focused.store import State, address_id, open_crawl


def _fill_frontier(folder, web):
    """Adds the web's addresses, each with the evidence and priority of one that the crawl found itself.

    They go in by id and before the indexes, which is several times quicker than through the store.
    """
    with closing(sqlite3.connect(folder / "crawl.sqlite")) as database, database:
        run = database.execute
        run("PRAGMA cache_size = -1000000")
        run("PRAGMA synchronous = OFF")
        run(f"CREATE TEMP TABLE models AS SELECT * FROM addresses WHERE state = {State.WAITING} AND NOT seed")
        models, last = run("SELECT count(*), (SELECT max(seq) FROM addresses) FROM models").fetchone()
        run("CREATE TEMP TABLE new (id, url, host, seq)")
        rows = ((address_id(url), url, url.split("/")[2], seq) for seq, url in enumerate(web.urls(), last + 1))
        database.executemany("INSERT INTO new VALUES (?, ?, ?, ?)", rows)
        indexes = run("SELECT name, sql FROM sqlite_schema WHERE type = 'index' AND tbl_name = 'addresses'").fetchall()
        for name, _ in indexes:
            run(f"DROP INDEX {name}")
        names = [name for (name,) in run("SELECT name FROM pragma_table_info('addresses')")]
        columns = ", ".join(f"{'new' if it in ('id', 'url', 'host', 'seq') else 'models'}.{it}" for it in names)
        run(
            f"INSERT OR IGNORE INTO addresses SELECT {columns} FROM (SELECT * FROM new ORDER BY id LIMIT -1) AS new "
            f"CROSS JOIN models ON models.rowid = 1 + new.seq % {models}"
        )
        for _, statement in indexes:
            run(statement)
    with open_crawl(folder) as store:
        store.atomically(lambda: store.hosts.refresh({f"site-{number}.test" for number in range(web.sites)}))
        store.atomically(lambda: store.add_to_counters({"addresses": web.pages}))


def frontier(scratch, addresses=5_050_000, pages=5000):
    """Time per page with 5 million addresses waiting on 50,000 hosts, against the same crawl without them."""
    web, rows = GeneratedWeb(pages=addresses, sites=addresses // 101), []
    for filled in (False, True):
        out = scratch / f"frontier-{filled}"
        with web.serve() as server:
            finish(start(out, web.keywords, web.seeds(20), 300, server.environment()))
            if filled:
                _fill_frontier(out, web)
            server.log.clear()
            usage = finish(start(out, web.keywords, web.seeds(20), 300 + pages, server.environment()))
        with open_crawl(out) as store:
            waiting = store.addresses.count_waiting()
        size = (out / "crawl.sqlite").stat().st_size
        requests = len(server.log) / len(page_times(server.log))
        rows.append([waiting, 1000 / steady_rate(server.log), requests, usage.megabytes, size // 2**20])
    shown = [[f"{it:,}" if isinstance(it, int) else f"{it:.2f}" for it in row] for row in rows]
    ratios = [f"{large / small:.2f}×" for small, large in zip(*rows, strict=True)]
    table(["Waiting", "ms per page", "Requests per page", "MB of memory", "MB of store"], [*shown, ratios])


def latency(scratch):
    """300 connections to 1,000 hosts."""
    web, rows, delay = GeneratedWeb(pages=200_000, sites=1000), [], 0.1
    settings = {"CONCURRENT_REQUESTS": 300, "DOWNLOAD_DELAY": delay, "FOCUSED_ALLOW_NETWORKS": "127.0.0.0/8"}
    for seconds in (0.0, 0.2):
        with web.serve(latency=seconds, direct=True) as server:
            finish(
                start(
                    scratch / f"latency-{seconds}", web.keywords, server.seeds(20), 6000, server.environment(), settings
                )
            )
        rows.append([seconds, f"{steady_rate(server.log):.0f}", f"{shortest_gap(server.log) / delay:.2f}"])
    table(["Latency, s", "Pages per second", "Shortest gap, in delays"], rows)


def defaults(scratch):
    """The default delay and concurrency, on hosts that answer after 50 ms."""
    rows = []
    for hosts, pages in ((200, 2000), (5, 100)):
        web = GeneratedWeb(pages=40_000, sites=hosts)
        with web.serve(latency=0.05) as server:
            usage = finish(
                start(
                    scratch / str(hosts),
                    web.keywords,
                    server.seeds(20),
                    pages,
                    server.environment(),
                    {"DOWNLOAD_DELAY": 1},
                )
            )
        fetched = [url for _, url, status in server.log if status == 200 and not url.endswith("/robots.txt")]
        harvest = sum(map(web.is_relevant, fetched)) / len(fetched)
        rows.append(
            [
                hosts,
                f"{steady_rate(server.log):.1f}",
                f"{harvest:.3f}",
                f"{shortest_gap(server.log):.2f}",
                round(usage.cpu),
            ]
        )
    table(["Hosts", "Pages per second", "Harvest", "Shortest gap, s", "CPU seconds"], rows)


def silent_hosts(scratch):
    """The rate of 20 sound hosts, alone and beside 40 that accept a connection and never answer."""

    async def hang(url, headers, writer):
        await asyncio.sleep(3600 * ("silent" in url))
        return False

    web, rates = GeneratedWeb(pages=10_000, sites=20), []
    for count in (0, 40):
        seeds = [*(f"http://silent-{n}.test/" for n in range(count)), *web.seeds(20)]
        with web.serve(intercept=hang) as server:
            settings = {"DOWNLOAD_DELAY": 1, "DOWNLOAD_TIMEOUT": 20}
            finish(start(scratch / str(count), web.keywords, seeds, 200, server.environment(), settings))
        times = page_times(server.log)
        rates.append(len(times) / (times[-1] - server.log[0][0]))
    table(
        ["Pages per second, alone", "Beside 40 silent hosts", "Ratio"],
        [[f"{it:.2f}" for it in (*rates, rates[1] / rates[0])]],
    )


PARTS = {part.__name__: part for part in (latency, defaults, silent_hosts, frontier)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    for name in parser.parse_args().parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[name](Path(folder))
