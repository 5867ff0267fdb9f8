"""Fits the forecast's weights, and measures how often its range holds: `python benchmarks/forecast.py [--real]`.

At every budget in BUDGETS a crawl forecasts what the next budget, which is twice as high, adds. The weights are fitted
on simulated crawls of the topics in benchmarks/topics/, and those in the source are measured on the corpora's own.
"""

import argparse
import json
import logging
import lzma
import shutil
import tempfile
from contextlib import nullcontext
from itertools import chain, pairwise
from pathlib import Path
from statistics import mean, median
from unittest.mock import patch

import numpy as np
from fit_links import all_tasks
from running import SHARED, table
from sklearn.linear_model import HuberRegressor

from focused.archive import Replay
from focused.collection.forecast import angle, estimate, forecast, predictors
from focused.collection.revision import admit_without_pipelines
from focused.engine.crawl import Crawl
from focused.engine.simulation import crawl_archive
from focused.frontier.lease import Grant
from focused.links._network import load_network
from focused.links.fitting._simulation import Simulation
from focused.options import Options
from focused.topics import Topic

BUDGETS = (25, 50, 100, 200, 400)


class Logged(Simulation):
    def __init__(self, task):
        super().__init__(task, load_network())
        self.fetched_at = {}

    def _request(self, entry):
        self.fetched_at[entry.id] = self.priorities[entry.id]
        super()._request(entry)


def simulated_trials(task):
    """For each budget but the last: the pages so far, the predictors, and what as many pages again add."""
    crawl, states = Logged(task), []
    for budget in BUDGETS[:-1]:
        crawl.run(budget)
        untried = {it.host for it in crawl.entries if it.waits} - {it.host for it in crawl.entries if not it.waits}
        pages = len(crawl.pages)
        states.append((pages, np.sort(crawl.priorities)[-pages:].clip(0, 1).sum(), len(untried)))
    crawl.run(2 * pages)
    kept = [it.relevant and not it.listing for it in crawl.pages.values()]
    priorities = [min(1.0, crawl.fetched_at[it.candidate.id]) for it in crawl.pages.values()]
    trials = []
    for n, ahead, untried in (state for state in states if state[0] < len(kept)):
        latest = slice(n - n // 2, n)
        given = predictors(kept[latest], sum(kept[:n]) / n, ahead / n / mean(priorities[latest]), untried / n)
        trials.append((n, given, sum(kept[n : 2 * n])))
    return trials


def crawl_to(crawl, budget):
    lease = crawl.lease
    with patch.object(crawl, "lease", lambda count: lease(count) if crawl.spent < budget else Grant()):
        crawl_archive(crawl)
    admit_without_pipelines(crawl.store, crawl.judge, crawl.revise())


def real_trials(topic_file, archive, replay):
    """For each budget but the last: the budget, the low, likely and high forecasts, and the true gain."""
    given = json.loads(topic_file.read_text())
    topic = Topic(topic_file.stem, tuple(given["keywords"]), seeds=tuple(given["seeds"]))
    # Indexing the archive takes longer than a crawl, so all topics share one index.
    with tempfile.TemporaryDirectory() as out, patch("focused.engine.crawl.Replay", lambda _: nullcontext(replay)):
        crawl = Crawl(Options(Path(out), [topic], pages=BUDGETS[-1], replay=[archive], archive=False))
        kept, forecasts = [], []
        for budget in BUDGETS:
            crawl_to(crawl, budget)
            kept.append(crawl.store.counters().kept)
            forecasts.append(forecast(crawl.store))
        crawl.close()
    return [
        (it.pages, it.low, it.kept, it.high, max(0, b - a))
        for it, (a, b) in zip(forecasts, pairwise(kept), strict=False)
    ]


def unpacked(corpus, scratch):
    (archive,) = corpus.glob("site.warc*")
    if archive.suffix != ".xz":
        return archive
    with lzma.open(archive) as packed, (scratch / archive.stem).open("wb") as plain:
        shutil.copyfileobj(packed, plain)
    return scratch / archive.stem


def row(name, results):
    widths = [(high - low) / pages for pages, low, _, high, _ in results]
    holds = mean(bool(low <= true <= high) for _, low, _, high, true in results)
    error = median(abs(kept - true) / pages for pages, _, kept, _, true in results)
    return [name, len(results), *(f"{it:.0%}" for it in (holds, mean(widths), max(widths), error))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="?", default=SHARED / "corpora")
    parser.add_argument(
        "--real", nargs="+", default=[], metavar="CORPUS", help="only measure, by whole crawls of these"
    )
    options, results = parser.parse_args(), {}
    logging.disable(logging.WARNING)
    for corpus in (options.corpora / name for name in options.real):
        with tempfile.TemporaryDirectory() as scratch, Replay([archive := unpacked(corpus, Path(scratch))]) as replay:
            topics = sorted((corpus / "topics").glob("*.json"))
            results[corpus.name] = [it for file in topics for it in real_trials(file, archive, replay)]
    if not options.real:
        own, further = all_tasks(options.corpora)
        fitted = [it for tasks in further.values() for task in tasks[:15] for it in simulated_trials(task)]
        # The few crawls that run dry or strike a new site at once must not bend the forecast for all others.
        regression = HuberRegressor(fit_intercept=False)
        weights = regression.fit([it[1] for it in fitted], [angle(true / n) for n, _, true in fitted]).coef_
        print("Weights:", ", ".join(f"{it:.2f}" for it in weights))
        for name in ("blogs", "narrow", "schools", "webkb", "neighbours"):
            trials = [it for task in own[name] for it in simulated_trials(task)]
            results[name] = [(n, *estimate(n, given), true) for n, given, true in trials]
    rows = [row(name, each) for name, each in results.items()] + [row("All", list(chain(*results.values())))]
    table(["Topics", "Forecasts", "Range holds", "Mean width", "Widest", "Median error"], rows)
