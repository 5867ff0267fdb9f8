"""Fits the bundled link model again: `python benchmarks/fit_links.py [CORPORA]`.

It takes the corpora's own topics and the model-written ones in benchmarks/topics/. It prints the simulated figures of
the corpora's own topics, each crawled with a network that was fitted on the other half of them.
"""

import argparse
import logging
import lzma
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
from running import ROOT, SHARED, table

from focused.documents import Document, parse
from focused.generated_web import GeneratedWeb
from focused.links._inputs import SIGNS
from focused.links._network import BUNDLED
from focused.links.fitting._corpus import Corpus, Task, read_corpus, read_task
from focused.links.fitting._rounds import crawl, gather, train_on
from focused.topics import read_labels

CORPORA = ("blogs", "schools", "webkb", "neighbours")
ROUNDS = 3
TAG = re.compile(r"/(?:tags?|categor(?:y|ies)|series|topics?)/(?:[^/]+/)*?([^/]+?)(?:\d?\.html|/(?:page/\d+/?)?)?$")


def tag_labels(corpus):
    """Each post's tags: the tag pages that it links to or, on a site whose posts show none, those that link to it."""
    sites, labels = defaultdict(dict), defaultdict(set)
    for key, page in corpus.answers.items():
        if isinstance(page, Document) and page.kind == "html":
            sites[key.split("/")[2]][key] = {(link.slot, corpus.destination(link.url)) for link in page.links}
    for pages in sites.values():
        tags = {key: found[1].lower() for key in pages if (found := TAG.search(key))}
        posts = {key for key in pages if key not in tags and not corpus.answers[key].listing}
        pairs = own_links(pages, posts, tags) or [(post, tag) for tag, post in own_links(pages, tags, posts)]
        for post, tag in pairs:
            labels[post].add(tags[tag])
    return labels


def own_links(pages, sources, targets):
    """Pairs of source and target, without the links that most sources have in the same slot, as in a sidebar."""
    repeats = Counter(link for source in sources for link in pages[source])
    links = ((source, link) for source in sources for link in pages[source])
    return [(source, link[1]) for source, link in links if link[1] in targets and repeats[link] < 0.7 * len(sources)]


def parsed(folder, scratch):
    archive = next(folder.glob("site.warc.?z"))
    if archive.suffix == ".xz":
        with lzma.open(archive) as packed, (archive := scratch / "site.warc").open("wb") as plain:
            shutil.copyfileobj(packed, plain)
    return read_corpus([archive])


def with_model(task, webkb, scratch):
    model = scratch / f"{task.name}.model"
    source = [webkb / "site.warc.gz", "--labels", webkb / "train.tsv", "--positive", task.name, "--scorer", "svm"]
    subprocess.run([sys.executable, "-m", "focused", "train", *source, "--out", model], check=True, capture_output=True)
    return replace(task, model=model, samples={})


def generated():
    web = GeneratedWeb(pages=1000, sites=8, words=80, share=0.1, seed=1)
    corpus = Corpus({url: parse(url, web.html(url).encode(), "text/html") for url in web.urls()}, {})
    relevant = set(filter(web.is_relevant, corpus.answers))
    return Task("generated", corpus, web.keywords, web.seeds(), relevant, len(relevant))


def all_tasks(corpora, scratch):
    """The corpora's own topics, and the further ones, each by corpus."""
    own, further = {}, {"generated": [generated()]}
    for name in (*CORPORA, "narrow"):
        corpus = own["blogs"][0].corpus if name == "narrow" else parsed(corpora / name, scratch)
        labels = read_labels(corpora / name / "labels.tsv")
        own[name] = [read_task(file, corpus, labels) for file in sorted((corpora / name / "topics").glob("*.json"))]
        files = sorted((ROOT / "benchmarks/topics" / name).glob("*.json"))
        labels = tag_labels(corpus) if name == "blogs" else labels
        further[name] = [read_task(file, corpus, labels) for file in files]
    for task in further["blogs"]:  # Few links join the blogs.
        task.pages = sum(page.split("/")[2] in {seed.split("/")[2] for seed in task.seeds} for page in task.relevant)
    own["decoys"] = [replace(task, decoys=True) for task in own["neighbours"]]
    own["webkb, trained"] = [with_model(task, corpora / "webkb", scratch) for task in own["webkb"]]
    return own, further


def rounds(own, further):
    """Each round's crawls. They start from other seeds in turn, and take a share of the further topics."""
    for number in range(ROUNDS):
        chance = random.Random(number)
        tasks = [task for name in own if name not in ("neighbours", "decoys") for task in own[name]]
        for topics in further.values():
            tasks += [replace(it, pages=min(it.pages, 200)) for it in topics[number::ROUNDS] or topics]
        for place, task in enumerate(own.get("neighbours", ())):
            site = chance.choice(sorted(site for site, linked in task.corpus.neighbours.items() if len(linked) > 1))
            decoys = (place + number) % 2 == 0
            tasks += [replace(task, decoys=decoys), replace(task, seeds=[f"http://{site}/"], decoys=not decoys)]
        for task in own["webkb"] + further["webkb"]:
            site = chance.choice(task.seeds).split("/")[2]
            tasks.append(replace(task, seeds=[seed for seed in task.seeds if site in seed], pages=150))
        yield tasks


def figures(task, network):
    """Harvest, recall and the share of sites, as the scoreboard has them."""
    budget = task.budget or task.pages
    pages, most = crawl(task, network, budget).pages[:budget], min(budget, task.pages)
    found = task.relevant.intersection(pages)
    sites = len({it.split("/")[2] for it in found}) / len({it.split("/")[2] for it in task.relevant})
    return len(task.relevant.intersection(pages[:most])) / most, len(found) / most, sites


def report(own, crawled, inputs):
    results = defaultdict(list)
    for half in range(2):
        left_out = {(task.corpus, task.name) for tasks in own.values() for task in tasks[half::2]}
        network = train_on([it for it in crawled if (it[0].corpus, it[0].name) not in left_out], inputs)
        for name, tasks in own.items():
            results[name] += [figures(task, network) for task in tasks[half::2]]
    rows = [[name, *(f"{it:.3f}" for it in np.mean(each, axis=0))] for name, each in results.items()]
    table(["Corpus", "Harvest", "Recall", "Sites"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="?", default=SHARED / "corpora")
    parser.add_argument("--leave-out", choices=CORPORA, help="write nothing, and fit without this corpus")
    parser.add_argument("--without", nargs="+", default=[], help="write nothing; drop inputs, as in 'led:*'")
    options = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    with tempfile.TemporaryDirectory() as folder:
        own, further = all_tasks(options.corpora, Path(folder))
        unseen = own[options.leave_out][0].corpus if options.leave_out else None
        crawled = gather([task for task in tasks if task.corpus is not unseen] for tasks in rounds(own, further))
        if not (options.leave_out or options.without):
            with BUNDLED.open("wb") as file:
                train_on(crawled).save(file)
        report(own, crawled, [name for name in SIGNS if not any(fnmatch(name, it) for it in options.without)])
