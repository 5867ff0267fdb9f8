"""A crawl that is killed again and again, with what must hold after each kill."""

import random
import shutil
import time
from collections import Counter
from pathlib import Path

from warcio.archiveiterator import ArchiveIterator

import focused
from focused.generated_web import GeneratedWeb
from tests.harness import check_archive, crawl, kept, served, start_crawl, wait_until

IN_FLIGHT = 8


def check_store(out, log, committed_before):
    """Gives the addresses of the committed pages. Works on a copy, so that the next run meets the torn files."""
    copy = out.with_name("copy")
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(out, copy)
    collection = focused.open(copy)
    pages = [*collection, *collection.dropped()]
    committed = {page["url"] for page in pages}
    assert len(committed) == len(pages), "a page is there twice"
    assert committed >= committed_before
    assert not committed_before & set(served(log)), "a committed page was fetched again"
    assert len(set(served(log)) - committed) <= IN_FLIGHT
    for page in pages:
        if page["url"] not in committed_before:
            with (copy / "archive" / Path(page["warc_file"]).name).open("rb") as file:
                file.seek(page["warc_offset"])
                assert next(ArchiveIterator(file)).rec_headers["WARC-Target-URI"] == page["url"]
    if (out / "pages.jsonl").exists():
        assert kept(out) <= committed
    return committed


def crawl_with_kills(out, kills, seed=1):
    chance, web = random.Random(seed), GeneratedWeb(pages=60 * kills, sites=10)
    settings, committed, everything = {"FOCUSED_TUNNEL": 0, "CONCURRENT_REQUESTS": IN_FLIGHT}, set(), []
    with web.serve(latency=0.01) as server:
        arguments = {"env": server.environment(), "keywords": ",".join(web.keywords), "pages": 10**6}
        for _ in range(kills):
            process, requests = start_crawl(out, web.seeds(3), settings, **arguments), chance.randint(1, 60)
            wait_until(lambda: len(server.log) >= requests or process.poll() is not None)  # noqa: B023
            time.sleep(chance.random() * 0.05)
            assert process.poll() is None, process.communicate()[0]
            process.kill()
            process.communicate()
            time.sleep(0.05)
            committed = check_store(out, server.log, committed)
            everything += served(server.log)
            server.log.clear()
        crawl(out, web.seeds(3), settings, **arguments)
        assert check_store(out, server.log, committed) == set(web.urls()), "an address was lost"
    repeats = sum(count - 1 for count in Counter(everything + served(server.log)).values())
    assert repeats <= IN_FLIGHT * kills
    check_archive(out)
    return repeats
