"""Speed and scale: `python benchmarks/speed.py [PART ...]`, on a machine that does nothing else."""

import argparse
import asyncio
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import astuple
from itertools import islice
from pathlib import Path
from statistics import median

from running import ROOT, SHARED, finish, page_times, shortest_gap, start, steady_rate, table

from focused.archive import Exchange
from focused.documents import refine
from focused.engine.crawl import Crawl
from focused.engine.simulation import judged
from focused.frontier.scope import site_of
from focused.frontier.visit import Visit
from focused.generated_web import GeneratedWeb
from focused.options import Options
from focused.store import Address, State, address_id, open_crawl
from focused.topics import Topic

BIN = Path(sys.executable).parent
SCHOOLS = SHARED / "corpora/schools"
NEWS = ("government", "police", "company", "people")


def stock(_):
    """Pages per CPU second and peak memory, against a stock spider that only follows links."""
    ours = (
        f"{BIN}/scrapy crawl focused -a keywords={{keywords}} -a seeds={{seeds}} -a pages={{pages}} -a out={{out}} "
        "-s DOWNLOAD_DELAY=0 -s CONCURRENT_REQUESTS_PER_DOMAIN=8"
    )
    theirs = f"{sys.executable} {SHARED}/tools/peers/plain_scrapy.py {{seeds}} {{pages}}"
    for corpus, topic, pages in (("schools", "music", "3000"), ("blogs", "powershell", "1500")):
        print(f"\n{corpus}, the stock spider first:", flush=True)
        options = ["--topic", topic, "--pages", pages, "--run", theirs, "--run", ours]
        subprocess.run(
            [sys.executable, SHARED / "tools/speed.py", SHARED / "corpora" / corpus, *options], cwd=ROOT, check=True
        )


def many_seeds(scratch):
    """Seconds from the command to the first request."""
    web, rows, seeds = GeneratedWeb(pages=100_000, sites=50_000), [], scratch / "seeds.txt"
    for count in (20, 100_000):
        seeds.write_text("\n".join(islice(web.urls(), count)))
        with web.serve() as server:
            began = time.monotonic()
            finish(start(scratch / str(count), web.keywords, [str(seeds)], 1, server.environment()))
        rows.append([f"{count:,}", f"{server.log[0][0] - began:.1f}"])
    table(["Seeds", "Seconds to the first request"], rows)


def growth(scratch):
    """Time per page, start-up and closing included, as the crawl grows."""
    web, rows = GeneratedWeb(pages=1_000_000, sites=1000), []
    for pages in (10_000, 100_000):
        with web.serve() as server:
            began = time.monotonic()
            usage = finish(start(scratch / str(pages), web.keywords, web.seeds(20), pages, server.environment()))
            ended, times = time.monotonic(), page_times(server.log)
        each = [1000 * seconds / len(times) for seconds in (ended - began, ended - times[-1])]
        rows.append(
            [len(times), *each, 1000 / steady_rate(server.log), usage.megabytes_until(times[-1]), usage.megabytes]
        )
    _compare(
        ["Pages", "ms per page", "Of that, closing", "ms per page while crawling", "MB while crawling", "MB"], rows
    )


def _compare(head, rows):
    ratios = [f"{large / small:.2f}×" for small, large in zip(*rows, strict=True)]
    table(head, [*([f"{it:,}" if isinstance(it, int) else f"{it:.2f}" for it in row] for row in rows), ratios])


def _fill_frontier(folder, web, count):
    """Adds the web's addresses, each with the evidence and priority of one that the crawl found itself."""
    with open_crawl(folder) as store:
        store._database.execute("PRAGMA cache_size = -2000000")
        waiting = [astuple(it) for batch in store.addresses.undecided() for it in batch if it.state == State.WAITING]
        urls, seq = islice(web.urls(), count), store.counters().addresses
        while batch := {address_id(url): url for url in islice(urls, 1_000_000)}:
            rows = []
            for id_ in sorted(batch.keys() - store.addresses.get_many(batch).keys()):
                rows.append(Address(id_, batch[id_], site_of(batch[id_]), *waiting[id_ % len(waiting)][3:]))
                rows[-1].seq = seq = seq + 1
            store.atomically(lambda: (store.addresses.save(*rows), store.hosts.refresh({it.host for it in rows})))  # noqa: B023
        store.atomically(lambda: store.add_to_counters({"addresses": seq - store.counters().addresses}))


def frontier(scratch):
    """Time per page with 5 million addresses waiting on 50,000 hosts, against the same crawl without them."""
    web, rows = GeneratedWeb(pages=5_050_000, sites=50_000), []
    for filled in (False, True):
        out = scratch / f"frontier-{filled}"
        with web.serve() as server:
            finish(start(out, web.keywords, web.seeds(20), 300, server.environment()))
            if filled:
                _fill_frontier(out, web, 5_050_000)
            server.log.clear()
            usage = finish(start(out, web.keywords, web.seeds(20), 5300, server.environment()))
        with open_crawl(out) as store:
            waiting = store.addresses.count_waiting()
        size = (out / "crawl.sqlite").stat().st_size
        requests = len(server.log) / len(page_times(server.log))
        rows.append([waiting, 1000 / steady_rate(server.log), requests, usage.megabytes, size // 2**20])
    _compare(["Waiting", "ms per page", "Requests per page", "MB of memory", "MB of store"], rows)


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


def start_up(_):
    def seconds(*command):
        began = time.monotonic()
        subprocess.run(command, check=True, capture_output=True)
        return time.monotonic() - began

    commands = [("scrapy", "version"), ("focused", "--help")]
    rows = [[f"{name} {word}", f"{median(seconds(BIN / name, word) for _ in range(9)):.3f}"] for name, word in commands]
    table(["Command", "Seconds"], rows)


def _articles():
    folder = SHARED / "corpora/articles"
    truth = json.loads((folder / "ground-truth.json").read_text())
    return {
        f"http://a{number}.test/": gzip.decompress((folder / f"html/{name}.html.gz").read_bytes())
        for number, name in enumerate(truth)
    }


def stages(scratch):
    """CPU per page on today's pages, by stage. A process's first crawl also loads libraries and languages."""
    first, second = (_stages_of_one_crawl(scratch / name) for name in ("first", "second"))
    table(["Stage", "ms per page", "In a new process"], [[name, second[name], first[name]] for name in first])


def _stages_of_one_crawl(out):
    """Every page gets the clean text that only kept pages get in a crawl."""
    pages, spent = _articles(), Counter()
    topic = Topic("news", NEWS, seeds=tuple(pages))
    crawl = Crawl(Options(out, [topic], delay=0, obey_robots=False))

    def timed(name, work, *arguments):
        began = time.process_time()
        result = work(*arguments)
        spent[name] += time.process_time() - began
        return result

    for _ in pages:
        [lease] = timed("Lease", crawl.lease, 1).leases
        body = pages[lease.address.url]
        answer = Visit.answered(lease, Exchange(lease.address.url, 200, [], body))
        visit = timed("Parse, score links and judge", judged, crawl, answer)
        if visit.document:
            timed("Main text", refine, visit.document, body)
        timed("Archive, pool links and commit", crawl.commit, [visit])
    crawl.close()
    return {name: f"{1000 * cpu / len(pages):.1f}" for name, cpu in [*spent.items(), ("All", spent.total())]}


def _serving(articles):
    """Answers for the articles' hosts, whatever the query."""

    async def answer(url, headers, writer):
        if url.startswith("http://site-"):
            return False
        body = articles.get(url.partition("?")[0], b"")
        writer.write(b"HTTP/1.1 %d X\r\nContent-Length: %d\r\n\r\n%s" % (200 if body else 404, len(body), body))
        return True

    return answer


def cores(scratch):
    """Pages per second on today's pages, without and with processes for the heavy ones."""
    articles, rows = _articles(), []
    seeds = scratch / "seeds.txt"
    seeds.write_text("\n".join(f"{url}?copy={copy}" for copy in range(6) for url in articles))
    for processes in sorted({0, min(os.cpu_count() - 1, 4)}):
        # A replica is spared the work that is to be measured.
        settings = {"FOCUSED_PROCESSES": processes, "ITEM_PIPELINES": '{"focused.pipelines.ReplicaPipeline": null}'}
        with GeneratedWeb().serve(intercept=_serving(articles)) as server:
            finish(
                start(scratch / str(processes), NEWS, [str(seeds)], 6 * len(articles), server.environment(), settings)
            )
        copies = [(moment, url, 200) for moment, url, _ in server.log if "?copy=" in url]
        rows.append([processes, f"{steady_rate(copies):.1f}"])
    table(["Further processes", "Pages per second"], rows)


def stalls(scratch):
    """The event loop's lateness and the disk used, on small and on large pages."""
    web, articles, rows = GeneratedWeb(pages=20_000, sites=100), _articles(), []
    for name, keywords, seeds, pages in [
        ("generated", web.keywords, web.seeds(10), 3000),
        ("articles", NEWS, list(articles), len(articles)),
    ]:
        out, settings = scratch / name, {"EXTENSIONS": '{"stalls.Stalls": 0}', "STALLS_FILE": scratch / "stalls.json"}
        with web.serve(intercept=_serving(articles)) as server:
            finish(start(out, keywords, seeds, pages, server.environment(), settings))
        late = [round(1000 * seconds) for seconds in json.loads((scratch / "stalls.json").read_text())]
        sizes = [sum(file.stat().st_size for file in out.glob(pattern)) for pattern in ("archive/*", "crawl.sqlite")]
        rows.append([name, *late, *(f"{size / pages / 1000:.1f}" for size in sizes)])
    table(["Pages", "99th percentile, ms", "Worst stall, ms", "Archive, KB per page", "Store, KB per page"], rows)


def classify(scratch):
    keywords = ",".join(json.loads((SCHOOLS / "topics/music.json").read_text())["keywords"])
    with (scratch / "verdicts").open("w+") as verdicts:
        command = [BIN / "focused", "classify", SCHOOLS / "site.warc.gz", "--keywords", keywords]
        usage = finish(subprocess.Popen(command, stdout=verdicts))
        verdicts.seek(0)
        pages = sum(1 for _ in verdicts)
    table(["Pages classified", "Per CPU second", "MB"], [[pages, round(pages / usage.cpu), usage.megabytes]])


PARTS = {
    part.__name__: part
    for part in (
        *(stock, start_up, many_seeds, stages, stalls, cores, classify),
        *(latency, defaults, silent_hosts, frontier, growth),
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    for name in parser.parse_args().parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[name](Path(folder))
