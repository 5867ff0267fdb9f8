"""A crawl that is killed again and again, with what must hold after each kill."""

import random
import shutil
import time
from collections import Counter

from focused.archive import read_at, recover
from focused.generated_web import GeneratedWeb
from focused.store import State, open_crawl
from tests.harness import check_archive, crawl, kept, served, start_crawl, wait_until

IN_FLIGHT = 8


def check_store(out, log, committed_before):
    """Gives the addresses of the committed pages. Works on a copy, so that the next run meets the torn files."""
    copy = out.with_name("copy")
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(out, copy)
    with open_crawl(copy) as store:
        recover(copy / "archive", f"focused-{store.fact('id')}", store.archive_lengths())
        pages = list(store.read_pages())
        committed = {page.url for page, _ in pages}
        assert len(committed) == len(pages) == store.counters().spent, "a page is there twice"
        assert committed >= committed_before
        assert not committed_before & set(served(log)), "a committed page was fetched again"
        assert len(set(served(log)) - committed) <= IN_FLIGHT
        assert len(store.addresses._where("state = ?", State.LEASED)) <= IN_FLIGHT
        for page, content in pages:
            if page.url not in committed_before:
                assert len(store.addresses.get_many(content.links)) == len(content.links) > 0, "an address was lost"
                assert read_at(*store.locate(page)).url == page.url
    if committed:
        check_archive(copy)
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
        assert check_store(out, server.log, committed) == set(web.urls())
    repeats = sum(count - 1 for count in Counter(everything + served(server.log)).values())
    assert repeats <= IN_FLIGHT * kills
    check_archive(out)
    return repeats
