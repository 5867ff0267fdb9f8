"""Every feature at a usual size and at ten times that: `python benchmarks/timings.py [ROW ...]`.

Each figure is of a new process and its children, imports included. It exits with 1 if a row fails, if ten times the
input takes over twelve times the time or memory, or if `status`, `search` or `explain` takes over a second at first.
"""

import argparse
import gzip
import json
import random
import re
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import NamedTuple
from urllib.request import ProxyHandler, Request, build_opener

from running import ROOT, SHARED, finish
from wordfreq import top_n_list

from focused.generated_web import GeneratedWeb

MOST_RATIO, MOST_CPU_SECONDS = 12, 300
AT_ONCE = ("status", "search", "search-again", "explain")
FORMATS = ("jsonl", "csv", "parquet", "xml", "markdown", "chunks", "seeds", "links", "warc", "wacz")
VIEWS = ("pages?count=25", "pages?count=25&order=unsure", "pages?count=25&words=honey", "sites", "seeds", "manifest")
KEYWORDS = ["beekeeping", "hive", "honey", "apiary", "nectar", "pollen", "swarm", "honeycomb"]
ENGLISH = [word for word in top_n_list("en", 60_000) if word.isascii() and word.isalpha() and word not in KEYWORDS]
CHINESE_KEYWORDS = ["蜜蜂", "蜂蜜", "花粉", "养蜂", "蜂巢", "蜂王", "花蜜", "蜂箱"]


class Bench:
    """A scratch folder, and a proxy that serves a generated web and the `pages` that a row adds.

    The web grows with `factor`, as every input does, so that crawls of both sizes keep the same share of their pages.
    """

    def __init__(self, stack, factor, peers):
        self.scratch, self.factor, self.peers = Path(stack.enter_context(TemporaryDirectory())), factor, peers
        size, topic = round(3000 * factor), KEYWORDS + ENGLISH[9000:9200]
        self.web, self.pages = GeneratedWeb(size, max(1, size // 100), 400, 0.2, topic, ENGLISH[:4500], seed=1851), {}
        self.seeds = self.web.seeds(10)
        self.env = stack.enter_context(self.web.serve(log=False, intercept=self._answer)).environment()

    async def _answer(self, url, headers, writer):
        if url.startswith("http://site-"):
            return False
        body = self.pages.get(url, b"")
        head = b"HTTP/1.1 %d -\r\nContent-Type: text/html; charset=utf-8\r\nContent-Length: %d\r\n\r\n"
        writer.write(head % (200 if body else 404, len(body)) + body)
        return True

    def path(self, name="out"):
        return Path(mkdtemp(dir=self.scratch), name)

    def file(self, name, text):
        (path := self.path(name)).write_text(text, encoding="utf-8")
        return path

    def run(self, *words, python=sys.executable, meanwhile=None):
        """`meanwhile` is given the process, and may read what it prints."""
        with self.path("log").open("w+") as log, ThreadPoolExecutor() as pool:
            output = subprocess.PIPE if meanwhile else subprocess.DEVNULL
            process = subprocess.Popen([python, *map(str, words)], cwd=ROOT, env=self.env, stdout=output, stderr=log)
            resource.prlimit(process.pid, resource.RLIMIT_CPU, (MOST_CPU_SECONDS, MOST_CPU_SECONDS))
            driver = meanwhile and pool.submit(meanwhile, process)
            try:
                return finish(process)
            except subprocess.CalledProcessError:
                log.seek(0)
                print(log.read()[-2000:], file=sys.stderr)
                raise
            finally:
                if driver:
                    driver.result()

    def focused(self, *words, **more):
        return self.run("-m", "focused", *words, **more)

    def peer(self, *words):
        return self.run("benchmarks/peers.py", *words, python=self.peers)

    def crawl(self, *words):
        return self.focused("crawl", "-s", "DOWNLOAD_DELAY=0", *words)


@cache
def crawled(bench, pages):
    """A crawl of the generated web, and what it took."""
    out = bench.path()
    return out, bench.crawl(
        "--keywords", ",".join(KEYWORDS), "--seeds", ",".join(bench.seeds), "--pages", pages, "--out", out
    )


def a_crawl(bench, pages, made_by=crawled):
    """A copy, so that no row depends on another."""
    return shutil.copytree(made_by(bench, pages)[0], bench.path())


def command(name, *words):
    """`focused NAME CRAWL WORDS`. The word OUT stands for a new path, and SEED for the first seed."""

    def run(bench, pages):
        places = {"OUT": bench.path(), "SEED": bench.seeds[0]}
        return bench.focused(name, a_crawl(bench, pages), *(places.get(word, word) for word in words))

    return run


def script(code):
    """Python, in which `pages` is the collection."""
    opening = "import focused, sys; pages = focused.open(sys.argv[1])"
    return lambda bench, pages: bench.run("-c", f"{opening}; {code}", a_crawl(bench, pages))


def resume(bench, pages):
    return bench.crawl("--out", a_crawl(bench, pages), "--pages", pages + pages // 20)


def recrawl(bench, pages):
    return command("recrawl", "--pages", pages // 20)(bench, pages)


def search_again(bench, pages):
    bench.focused("search", out := a_crawl(bench, pages), "pollen")
    return bench.focused("search", out, "honey swarm")


def stream(bench, pages):
    call = f"keywords={KEYWORDS}, seeds={bench.seeds}, pages={pages}, out=sys.argv[1], settings={{'DOWNLOAD_DELAY': 0}}"
    return bench.run("-c", f"import focused, sys; assert sum(1 for _ in focused.stream({call}))", bench.path())


def many_seeds(bench, count):
    bench.pages = dict.fromkeys((f"http://host{n // 10}.test/{n}" for n in range(count)), large_page(3000, 0))
    seeds = bench.file("seeds.txt", "\n".join(bench.pages))
    return bench.crawl("--keywords", ",".join(KEYWORDS), "--seeds", seeds, "--pages", 10, "--out", bench.path())


def console(bench, pages, correct=False):
    """Opens each view and a page. With `correct` it drops that page, and waits until all is judged again."""

    def browse(process):
        def ask(path, body=None):
            sent = Request(f"{address}api/{path}", body and json.dumps(body).encode())
            sent.add_header("Content-Type", "application/json")
            return json.load(build_opener(ProxyHandler({})).open(sent))

        try:
            address = re.search(r"http\S+", process.stdout.readline().decode())[0]
            first, *_ = (ask(view) for view in (*VIEWS, "state", "addresses?kind=waiting&count=50"))
            assert ask(f"page?id={first['pages'][0][0]}")["text"]
            if correct:
                ask("answer", {"ids": [first["pages"][0][0]], "keep": False})
            while ask("state")["busy"]:
                time.sleep(0.5)
        finally:
            process.terminate()

    return bench.focused("serve", a_crawl(bench, pages), meanwhile=browse)


def labelled_texts(bench, pages):
    """The pages that `train` learns from, for the peer."""
    code = (
        "import focused, json, sys; pages = focused.open(sys.argv[1]); file = open(sys.argv[2], 'w')\n"
        "for it in (*pages, *pages.dropped()): print(json.dumps(it | {'kept': 'fate' not in it}), file=file)"
    )
    bench.run("-c", code, crawled(bench, pages)[0], path := bench.path("pages.jsonl"))
    return path


def saved(bench, bodies):
    (folder := bench.path()).mkdir()
    for number, body in enumerate(bodies):
        (folder / f"{number}.html.gz").write_bytes(gzip.compress(body, 1))
    return folder


@cache
def articles(bench, count):
    files = sorted((SHARED / "corpora/articles/html").iterdir())
    return saved(bench, (gzip.decompress(files[number % len(files)].read_bytes()) for number in range(count)))


def large_page(size, seed, words=ENGLISH, keywords=KEYWORDS, space=" ", stop=". "):
    """About `size` bytes of paragraphs. Words have Zipf's frequencies, and the page has favourites of its own."""
    chance = random.Random(seed)
    words = [*words[:30], *keywords, *chance.sample(words[30:], 400), *words[30:]]
    weights, paragraphs = list(accumulate(1 / (rank + 10) for rank in range(len(words)))), []
    while size > 0:
        sentences = (space.join(chance.choices(words, cum_weights=weights, k=16)) + stop for _ in range(6))
        paragraphs.append(f"<p>{''.join(sentences)}</p>".encode())
        size -= len(paragraphs[-1])
    title = space.join([*keywords[:2], words[200]])
    head = f"<!doctype html><html><meta charset=utf-8><title>{title}</title><body><article><h1>{title}</h1>"
    return head.encode() + b"".join(paragraphs) + b"</article></body></html>"


def crawl_of(bench, bodies, keywords):
    bench.pages = {f"http://large.test/{number}": body for number, body in enumerate(bodies)}
    out = bench.path()
    usage = bench.crawl("--keywords", ",".join(keywords), "--seeds", ",".join(bench.pages), "--out", out)
    with (out / "pages.jsonl").open("rb") as kept:
        assert 2 * sum(1 for _ in kept) > len(bench.pages), "Most pages must be kept, or the closing has no work."
    return out, usage


@cache
def large_pages(bench, count):
    return crawl_of(bench, (large_page(1_900_000, seed) for seed in range(count)), KEYWORDS)


@cache
def chinese_page(kilobytes):
    words = [word for word in top_n_list("zh", 40_000) if not word.isascii()]
    return large_page(1000 * kilobytes, 0, words, CHINESE_KEYWORDS, "", "。")


def long_list(bench, count, prefix=""):
    keywords = [*KEYWORDS, *(prefix + word for word in ENGLISH[20_000 : 20_000 + count])]
    topic = bench.file("long.toml", f"keywords = {json.dumps(keywords)}\nseeds = {json.dumps(bench.seeds)}\n")
    return bench.crawl(topic, "--pages", 200, "--out", bench.path())


class Row(NamedTuple):
    size: int
    unit: str
    ours: Callable
    peer: Callable | None = None


ROWS = {
    "crawl": Row(1000, "pages", lambda bench, pages: crawled(bench, pages)[1]),
    "resume": Row(1000, "pages, 5% more", resume),
    "recrawl": Row(1000, "pages", recrawl),
    "closing": Row(1000, "pages", command("report", "--clustering", "method=refined")),
    "status": Row(1000, "pages", command("status")),
    "search": Row(1000, "pages", command("search", "honey swarm")),
    "search-again": Row(1000, "pages", search_again),
    "explain": Row(1000, "pages", command("explain", "SEED")),
    "review": Row(1000, "pages", command("review", "--no", "SEED")),
    **{f"export-{it}": Row(1000, "pages", command("export", "--format", it, "--out", "OUT")) for it in FORMATS},
    "train": Row(
        1000,
        "pages",
        command("train", "--scorer", "svm", "--out", "OUT"),
        lambda bench, pages: bench.peer("train", labelled_texts(bench, pages)),
    ),
    "cluster": Row(
        1000,
        "pages",
        command("cluster", "--out", "OUT"),
        lambda bench, pages: bench.peer("cluster", crawled(bench, pages)[0] / "pages.jsonl"),
    ),
    "classify": Row(
        18,
        "real articles",
        lambda bench, count: bench.focused("classify", articles(bench, count), "--keywords", "police,court"),
        lambda bench, count: bench.peer("classify", articles(bench, count), "police court"),
    ),
    "python-stream": Row(200, "pages", stream),
    "python-iterate": Row(1000, "pages", script("assert sum(len(page['text']) for page in pages)")),
    "python-pandas": Row(1000, "pages", script("assert len(pages.to_pandas())")),
    "console": Row(1000, "pages", console),
    "console-answer": Row(1000, "pages", partial(console, correct=True)),
    "seeds": Row(10_000, "seeds", many_seeds),
    "keywords": Row(2000, "words", long_list),
    "phrases": Row(2000, "with one first word", partial(long_list, prefix="honey ")),
    "chinese": Row(
        900,
        "KB in one page",
        lambda bench, size: crawl_of(bench, [chinese_page(size)], CHINESE_KEYWORDS)[1],
        lambda bench, size: bench.peer("classify", saved(bench, [chinese_page(size)]), CHINESE_KEYWORDS[0]),
    ),
    "large-crawl": Row(10, "pages of 1.9 MB", lambda bench, count: large_pages(bench, count)[1]),
    "large-closing": Row(
        10,
        "pages of 1.9 MB",
        lambda bench, count: bench.focused(
            "report", a_crawl(bench, count, large_pages), "--clustering", "method=refined"
        ),
    ),
}


def measure(benches, name, row):
    """Prints the row, and tells whether it is within the limits."""
    sizes = [max(1, round(row.size * bench.factor)) for bench in benches]
    start = f"| `{name}` | {sizes[0]:,} {row.unit} |"
    try:
        small, large = map(row.ours, benches, sizes)
    except (subprocess.CalledProcessError, AssertionError) as error:
        print(f"{start} failed | | | | | | |", flush=True)
        print(f"{error!r:.500}", file=sys.stderr)
        return False
    ratios = [after / before for before, after in zip(small, large, strict=True)]
    peer = ""
    if row.peer:
        try:
            peer = "{:.1f} s, {} MB".format(*row.peer(benches[1], sizes[1]))
        except subprocess.CalledProcessError:
            peer = "did not run"
    times, memory = f"{small.cpu:.1f} | {large.cpu:.1f}", f"{small.megabytes} | {large.megabytes}"
    print(f"{start} {times} | {ratios[0]:.1f} | {memory} | {ratios[1]:.1f} | {peer} |", flush=True)
    return max(ratios) <= MOST_RATIO and (name not in AT_ONCE or small.cpu <= 1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"The rows: {', '.join(ROWS)}.")
    parser.add_argument("rows", nargs="*", metavar="ROW", help="a row's name, or its start, such as export")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    parser.add_argument("--peers", default=sys.executable, metavar="PYTHON", help="one that has Trafilatura")
    options = parser.parse_args()
    if unknown := [start for start in options.rows if not any(name.startswith(start) for name in ROWS)]:
        parser.error(f"no row's name starts with {unknown[0]}")
    chosen = {name: row for name, row in ROWS.items() if name.startswith(tuple(options.rows or [""]))}
    print(
        "| Job | Usual size | CPU s | At 10× | Ratio | Peak MB | At 10× | Ratio | Peer, at 10× |\n" + "|---" * 9 + "|"
    )
    with ExitStack() as stack:
        benches = [Bench(stack, times * options.scale, options.peers) for times in (1, 10)]
        missed = [name for name, row in chosen.items() if not measure(benches, name, row)]
    sys.exit(f"Beyond the limits: {', '.join(missed)}" if missed else 0)
