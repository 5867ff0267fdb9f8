"""How often the forecast's range holds the true number: `python benchmarks/forecast.py`.

Each topic is crawled once, without Scrapy. At every budget in BUDGETS the crawl is judged again as at its end, and
forecasts what the next budget, which is twice as high, adds. The constants were fitted on the `further` topics and on
every second topic of `blogs`.
"""

import argparse
import json
import lzma
import shutil
import tempfile
from contextlib import nullcontext
from pathlib import Path
from statistics import mean, median
from unittest.mock import patch

from running import ROOT, SHARED, table

from focused.archive import Replay
from focused.collection.forecast import forecast
from focused.collection.revision import admit_without_pipelines
from focused.engine.crawl import Crawl
from focused.engine.simulation import crawl_archive
from focused.frontier.lease import Grant
from focused.options import Options
from focused.topics import Topic

BUDGETS = (25, 50, 100, 200, 400, 800)


def crawl_to(crawl, budget):
    lease = crawl.lease
    with patch.object(crawl, "lease", lambda count: lease(count) if crawl.spent < budget else Grant()):
        crawl_archive(crawl)
    admit_without_pipelines(crawl.store, crawl.judge, crawl.revise())


def trials(topic_file, archive, replay):
    """For each budget but the last: the budget, its forecast, and the true gain."""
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
    return [(BUDGETS[n], forecasts[n], max(0, kept[n + 1] - kept[n])) for n in range(len(BUDGETS) - 1)]


def unpacked(corpus, scratch):
    (archive,) = corpus.glob("site.warc*")
    if archive.suffix != ".xz":
        return archive
    with lzma.open(archive) as packed, (scratch / archive.stem).open("wb") as plain:
        shutil.copyfileobj(packed, plain)
    return scratch / archive.stem


def row(name, results):
    return [
        name,
        len(results),
        f"{mean(it.low <= true <= it.high for _, it, true in results):.0%}",
        f"{median((it.high - it.low) / it.pages for _, it, _ in results):.0%}",
        f"{median(abs(it.kept - true) / it.pages for _, it, true in results):.0%}",
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="?", default=SHARED / "corpora")
    parser.add_argument("--sets", nargs="+", choices=("schools", "blogs", "further"), default=("schools", "blogs"))
    options, rows = parser.parse_args(), []
    for name in options.sets:
        corpus = options.corpora / ("schools" if name == "further" else name)
        topics = ROOT / "benchmarks/topics/schools" if name == "further" else corpus / "topics"
        with tempfile.TemporaryDirectory() as scratch, Replay([archive := unpacked(corpus, Path(scratch))]) as replay:
            results = [it for file in sorted(topics.glob("*.json")) for it in trials(file, archive, replay)]
        rows += [row(f"{name}, after {n}", [it for it in results if it[0] == n]) for n in BUDGETS[:-1]]
        rows.append(row(f"{name}, all", results))
    table(["Pages", "Forecasts", "Range holds", "Median width, of the pages", "Median error, of the pages"], rows)
