"""The console on a crawl of 100,000 pages: `python benchmarks/console.py`. Needs Playwright, Chromium and psutil.

A crawl of the generated web is begun, and the pages are written straight into its store. With `--slowdown` the crawl
then goes on, with the console open and closed in turn. Every process has the generated web as its proxy.
"""

import argparse
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright
from running import finish, start, table

from focused.collection.judging import stored_judge
from focused.documents import Document
from focused.generated_web import GeneratedWeb
from focused.store import Address, Content, Fate, Page, State, address_id, open_crawl, public_id

FIRST = "http://site0.test/page/0"
VIEWS = (
    *("overview", "pages", "pages?order=unsure", "pages?order=newest&start=50000", "pages?fate=not+kept"),
    *("pages?words=e", "pages?words=page+9999", "pages?cluster=1", f"pages?open={public_id(address_id(FIRST))}"),
    *("clusters", "sites", "addresses", "addresses?kind=failed", "topic", "corrections"),
)


def crawl(out, web, server, pages):
    return start(out, web.keywords, web.seeds(20), pages, server.environment())


def fill(out, web, server, size):
    """The crawl is begun by the command that resumes it, so that resuming judges nothing again."""
    finish(crawl(out, web, server, 1))
    chance = random.Random(0)
    with open_crawl(out) as store:
        text = " ".join([*web.keywords, *["the river runs by the old market"] * 20] * 10)
        sample = stored_judge(store).analyse(Document(FIRST, "html", "", text, "en")).to_bytes()
        begun = store.counters()
        template = Content(0)
        template.text = text
        addresses, pages = [], []
        for number in range(5 * size):
            host = f"site{number % 2000}.test"
            url, id_ = (url := f"http://{host}/page/{number}"), address_id(url)
            state = State.DONE if number < 1.2 * size else State.WAITING
            note = "HTTP 404" if size <= number < 1.2 * size else None
            addresses.append(
                Address(id_, url, host, state=state, priority=chance.random() / 1e6, seq=number, note=note)
            )
            if number < size:
                score, title = chance.random(), f"Page {number} on the {chance.choice(web.keywords)} of Łódź"
                fate, day = Fate.KEPT if score >= 0.5 else Fate.OFF_TOPIC, f"20{chance.randrange(10, 25)}-01-01"
                pages.append(
                    Page(id_, begun.pages + number + 1, url, host, fate, day, "html", title, "en", day, score=score)
                )
        kept = [page.url for page in pages if page.fate == Fate.KEPT]
        clusters = [
            {
                "id": n + 1,
                "label": f"label {n}",
                "topic": "topic",
                "language": "en",
                "centre": kept[n],
                "pages": kept[n::20],
            }
            for n in range(20)
        ]

        def save():
            store.addresses.save(*sorted(addresses, key=lambda address: address.id))
            store.pages.save(*pages)
            store.contents.save(*(Content(page.id, template.packed_text, b"", sample) for page in pages))
            added = {"pages": size, "spent": size, "kept": len(kept), "addresses": len(addresses)}
            store.add_to_counters(added)
            store.set_fact("clusters", {"clusters": clusters})

        store.atomically(save)


def cpu(process):
    """With that of its children that have ended."""
    return sum(process.cpu_times()[:4])


def chromium_cpu():
    seconds = 0.0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            seconds += cpu(process) if "chrom" in process.name() else 0
    return seconds


@contextmanager
def ended(process):
    try:
        yield psutil.Process(process.pid)
    finally:
        process.kill()
        process.wait()


def views(tab, address, console):
    rows = []
    tab.goto(address)
    tab.wait_for_selector("main .card")
    for view in VIEWS:
        before, began = cpu(console), time.monotonic()
        tab.evaluate("(view) => navigate('#' + view, false, true)", view)
        rows.append([f"`{view}`", f"{time.monotonic() - began:.2f}", f"{cpu(console) - before:.2f}"])
    table(["View", "Seconds until drawn", "The server's CPU seconds"], rows)


def while_judging(tab):
    """An answer has all other pages judged again, in the console's own process."""
    began = time.monotonic()
    tab.evaluate("(id) => act('answer', {ids: [id], keep: false})", public_id(address_id(FIRST)))
    rows = [["The answer", f"{time.monotonic() - began:.2f}"]]
    time.sleep(3)
    for view in VIEWS:
        began = time.monotonic()
        tab.evaluate("(view) => navigate('#' + view, false, true)", view)
        seconds, judging = time.monotonic() - began, tab.evaluate("poll().then(() => state.history.at(-1).pending)")
        rows.append([f"`{view}`", f"{seconds:.2f}" + ("" if judging else ", when the judging was over")])
    table(["While judging again", "Seconds until drawn"], rows)


def slowdown(tab, address, console, crawling, log, seconds):
    """The turns are in an order in which a steady drift of the crawl's rate cancels out.

    Opening the console is part of its turn. That has the overview made anew, which is most of the server's work.
    """
    deadline = time.time() + 300
    while len(log) < 300:
        if time.time() > deadline:
            sys.exit("The crawl has not got under way within five minutes.")
        time.sleep(0.5)
    rows, pages = [], Counter()
    for name in ("Closed", "Open", "Open", "Closed", "Open", "Closed", "Closed", "Open"):
        if name == "Closed":
            tab.goto("about:blank")
            time.sleep(1)
        end, before = time.monotonic() + seconds, (len(log), cpu(crawling), cpu(console), chromium_cpu())
        if name == "Open" and tab.url != address:
            tab.goto(address)
        time.sleep(max(0, end - time.monotonic()))
        after = len(log), cpu(crawling), cpu(console), chromium_cpu()
        assert name == "Closed" or tab.inner_text("#run") == "running", "The console must be watching the crawl."
        fetched, working, serving, drawing = (b - a for a, b in zip(before, after, strict=True))
        pages[name] += fetched
        shares = (f"{used / seconds:.1%}" for used in (serving, drawing))
        rows.append([name, f"{fetched / seconds:.0f}", f"{fetched / working:.0f}", *shares])
    table(["Console", "Pages a second", "Pages a CPU second", "Server, of a core", "Chromium, of a core"], rows)
    print(f"\nThe open console slows the crawl by {1 - pages['Open'] / pages['Closed']:.1%}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000, help="the size of the crawl, from 1,000")
    parser.add_argument("--slowdown", action="store_true", help="measure the crawl's rate in place of the views")
    parser.add_argument("--seconds", type=int, default=30, help="the length of each of its eight turns")
    options, web = parser.parse_args(), GeneratedWeb(pages=1_000_000, sites=1000)
    with ExitStack() as stack:
        out, server = Path(stack.enter_context(tempfile.TemporaryDirectory()), "out"), stack.enter_context(web.serve())
        assert server.proxy, "The made-up hosts must never be looked up."
        fill(out, web, server, options.pages)
        command = [sys.executable, "-m", "focused", "serve", out]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=server.environment())
        console = stack.enter_context(ended(process))
        flags = [f"--proxy-server={server.proxy}", "--disable-background-networking"]
        browser = stack.enter_context(sync_playwright()).chromium.launch(
            executable_path=shutil.which("chromium"), args=flags
        )
        address, tab = (
            re.search(r"http\S+", process.stdout.readline())[0],
            stack.enter_context(closing(browser)).new_page(),
        )
        print(f"Ready after {cpu(console):.1f} CPU seconds, in {console.memory_info().rss / 2**20:.0f} MB.")
        if options.slowdown:
            crawling = stack.enter_context(ended(crawl(out, web, server, 10**6)))
            slowdown(tab, address, console, crawling, server.log, options.seconds)
        else:
            views(tab, address, console)
            while_judging(tab)
