"""Harvest, as the corpora's own judge measures it from the server's side: `python benchmarks/harvest.py [--parts ...]`.

The topics in benchmarks/topics/ are model-written. Those in HELD_OUT had no part in choosing any default.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import ablations
from running import ROOT, SHARED, table

from focused.links import STRATEGIES

CORPORA = ("schools", "webkb")
HELD_OUT = ("africa", "chemistry", "dinosaurs", "food", "games", "geology", "plants", "war", "project")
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


def semantic(bench):
    rows = []
    for corpus in CORPORA:
        rows.append([corpus, "no", *bench.measure(corpus)])
        rows.append([corpus, "yes", *bench.measure(corpus, "-s FOCUSED_SEMANTIC=1")])
    table(["Corpus", "Semantic", *FIGURES], rows)


def _further(bench, held_out):
    rows = []
    for corpus in CORPORA:
        files = sorted((ROOT / "benchmarks/topics" / corpus).glob("*.json"))
        files = tuple(file for file in files if (file.stem in HELD_OUT) == held_out)
        for name in ("breadth_first", "learned"):
            rows.append([corpus, f"`{name}`", *bench.measure(corpus, f"-s FOCUSED_STRATEGY={name}", files)])
    table(["Held-out topics" if held_out else "Further topics", "Strategy", *FIGURES], rows)


def held_out(bench):
    _further(bench, held_out=True)


def further(bench):
    _further(bench, held_out=False)


def evidence(bench):
    def row(name, *more):
        schools, webkb = (bench.measure(corpus, *more) for corpus in CORPORA)
        return [name, schools[0], webkb[0], webkb[2]]

    rows = [row(it.__doc__, f"-s FOCUSED_STRATEGY=ablations.{it.__name__}") for it in ablations.ALL]
    table(["Taken away", "Harvest on schools", "Harvest on webkb", "Yield on webkb"], [row("Nothing"), *rows])


PARTS = {part.__name__: part for part in (default, strategies, scorers, semantic, held_out, further, evidence)}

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
