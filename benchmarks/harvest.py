"""Harvest, as the corpora's own judge measures it from the server's side: `python benchmarks/harvest.py [--parts ...]`.

The further topics, in benchmarks/topics/, are model-written. `fit_links.py` gives held-out figures.
"""

import argparse
import lzma
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

from running import ROOT, SHARED, table

from focused.archive import ArchiveWriter, Replay
from focused.documents import Unreadable, parse
from focused.links import STRATEGIES

CORPORA = ("blogs", "schools", "webkb")
TAG_LINK = re.compile(
    rb"""<a\s[^>]*href=["']?[^"'\s>]*\b(?:tags?|categor(?:y|ies)|series)/[^/"'\s>][^>]*>.{0,300}?</a>""", re.DOTALL
)
FIGURES = ["Harvest", "Recall", "Yield", "Kept F1"]
CRAWL = (
    f"{shlex.quote(sys.executable)} -m scrapy crawl focused -a keywords={{keywords}} -a seeds={{seeds}} "
    "-a pages={pages} -a out={out} -s DOWNLOAD_DELAY=0"
)


class Bench:
    def __init__(self, corpora, only, scratch):
        self.corpora, self.only, self.scratch = corpora, only, scratch
        self.measure = cache(self._measure)

    def _measure(self, corpus, more="", topics=None, command=CRAWL):
        """The mean of each figure over the topics: by default the corpus's own."""
        files = topics or sorted((self.corpora / corpus / "topics").glob("*.json"))
        files = [file for file in files if not self.only or file.stem in self.only]
        if not files:
            return ["n/a"] * len(FIGURES)
        judge = [sys.executable, self.corpora.parent / "tools/harvest.py", self.corpora / corpus]
        env = os.environ | {"PYTHONPATH": str(ROOT / "benchmarks")}
        words = [*judge, "--run", f"{command} {more}", "--topics", *files]
        done = subprocess.run(words, cwd=ROOT, env=env, stdout=subprocess.PIPE, text=True, check=True)
        print(corpus, more, done.stdout, sep="\n", file=sys.stderr)
        return [figure.replace("nan", "n/a") for figure in re.findall(r"=(\S+)", done.stdout.splitlines()[-1])]

    def train(self, scorer, labels):
        """The argument that gives each topic a model of webkb's train.tsv, whose pages no crawl can reach."""
        webkb = self.corpora / "webkb"
        for label in labels:
            model = self.scratch / f"{label}.{scorer}"
            if not model.exists():
                source = [webkb / "site.warc.gz", "--labels", webkb / "train.tsv", "--positive", label]
                train = [sys.executable, "-m", "focused", "train", *source, "--scorer", scorer, "--out", model]
                subprocess.run(train, check=True, capture_output=True)
        return f"-a model={shlex.quote(str(self.scratch))}/{{topic}}.{scorer}"


def default(bench):
    table(["Corpus", *FIGURES], [[corpus, *bench.measure(corpus)] for corpus in CORPORA])


def strategies(bench):
    stock = shlex.join([sys.executable, str(bench.corpora.parent / "tools/peers/plain_scrapy.py")]) + " {seeds} {pages}"
    for corpus in CORPORA:
        rows = [["Stock Scrapy", *bench.measure(corpus, command=stock)]]
        for name in STRATEGIES:
            figures = (
                bench.measure(corpus) if name == "learned" else bench.measure(corpus, f"-s FOCUSED_STRATEGY={name}")
            )
            rows.append([f"`{name}`", *figures])
        table([f"Strategy on {corpus}", *FIGURES], rows)


def scorers(bench):
    rows = [["`cosine`", *bench.measure("webkb")]]
    for scorer in ("naive_bayes", "svm"):
        rows.append([f"`{scorer}`", *bench.measure("webkb", bench.train(scorer, ("course", "faculty")))])
    table(["Scorer on webkb", *FIGURES], rows)


def like(bench):
    figures = bench.measure("schools", command=CRAWL.replace("-a keywords={keywords} -a seeds=", "-a like="))
    table(["Corpus", *FIGURES], [["schools, with the seeds as `like` and no keywords", *figures]])


def semantic(bench):
    rows = []
    for corpus in CORPORA:
        rows.append([corpus, "no", *bench.measure(corpus)])
        rows.append([corpus, "yes", *bench.measure(corpus, "-s FOCUSED_SEMANTIC=1")])
    table(["Corpus", "Semantic", *FIGURES], rows)


def further(bench):
    rows = []
    for corpus in ("schools", "webkb"):
        files = tuple(sorted((ROOT / "benchmarks/topics" / corpus).glob("*.json")))
        for name in ("breadth_first", "learned"):
            rows.append([corpus, f"`{name}`", *bench.measure(corpus, f"-s FOCUSED_STRATEGY={name}", files)])
    table(["Further topics", "Strategy", *FIGURES], rows)


def without_tags(blogs, folder):
    """A copy of the corpus in which only listings show links to tags and categories."""
    folder.mkdir(parents=True)
    with lzma.open(blogs / "site.warc.xz") as packed, (folder / "plain.warc").open("wb") as plain:
        shutil.copyfileobj(packed, plain)
    writer = ArchiveWriter(folder / "archive", "site", 2**40)
    with Replay([folder / "plain.warc"]) as replay:
        for exchange in replay:
            body, removed = TAG_LINK.subn(b"", exchange.body)
            if removed and is_document(exchange):
                headers = [header for header in exchange.headers if header[0].lower() != "content-length"]
                exchange = replace(exchange, headers=[*headers, ("Content-Length", str(len(body)))], body=body)
            writer.write(exchange)
    writer.close()
    next((folder / "archive").glob("*.warc.gz")).rename(folder / "site.warc.gz")
    shutil.copy(blogs / "labels.tsv", folder)
    return folder


def is_document(exchange):
    try:
        page = parse(exchange.url, exchange.body, exchange.header("Content-Type"))
    except Unreadable:
        return False
    return page.kind == "html" and not page.listing


def untagged(bench):
    corpus = without_tags(bench.corpora / "blogs", bench.scratch / "untagged")
    topics = tuple(sorted((bench.corpora / "blogs/topics").glob("*.json")))
    table(["Corpus", *FIGURES], [["blogs, without a page's own tags", *bench.measure(corpus, "", topics)]])


PARTS = {part.__name__: part for part in (default, strategies, scorers, like, semantic, further, untagged)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="?", default=SHARED / "corpora")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--topics", nargs="+", default=(), metavar="NAME", help="only these topics")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.corpora.resolve(), options.topics, Path(folder))
        for name in options.parts:
            PARTS[name](bench)
