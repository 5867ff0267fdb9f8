"""Fits the bundled link model again: `python benchmarks/fit_links.py [CORPORA]`.

It takes the corpora's own topics and the model-written ones in benchmarks/topics/. With the same source, libraries and
processor it writes the same file. Any change moves the harvests a little, so run tests/links and the harvest rows
before you keep a new one. Parsed pages and examples are cached, so the options, which only measure, are quick.
"""

import argparse
import gc
import hashlib
import logging
import lzma
import pickle
import random
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter, defaultdict
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
from running import ROOT, SHARED, table

from focused.documents import Document, Link, parse
from focused.generated_web import GeneratedWeb
from focused.links._features import SIGNS
from focused.links._network import BUNDLED
from focused.links._paths import read_path
from focused.links.fitting._corpus import Corpus, Task, read_corpus, read_task
from focused.links.fitting._examples import gather
from focused.links.fitting._simulation import Simulation
from focused.links.fitting._training import Examples, train
from focused.topics import Topic, read_labels

CORPORA = ("blogs", "schools", "webkb", "neighbours")
TOPICS = ROOT / "benchmarks/topics"
CACHE = ROOT / "build/fit_links"
SOURCES = (".py", ".npz", ".json", ".toml", ".tsv")
ROUNDS = 4
TAG = re.compile(r"/(?:tags?|categor(?:y|ies)|series|topics?)/(?:[^/]+/)*?([^/]+?)(?:\d?\.html|/(?:page/\d+/?)?)?$")


def site_of(key):
    return key.split("/")[2]


def tag_labels(corpus):
    """Each post's tags: the tag pages that it links to or, on a site whose posts show none, those that link to it."""
    sites, labels = defaultdict(dict), defaultdict(set)
    for key, page in corpus.answers.items():
        if isinstance(page, Document) and page.kind == "html":
            sites[site_of(key)][key] = {(link.slot, corpus.destination(link.url)) for link in page.links}
    for pages in sites.values():
        tags = {key: found[1].lower() for key in pages if (found := TAG.search(key))}
        posts = {key for key in pages if key not in tags and is_post(corpus.answers[key])}
        pairs = own_links(pages, posts, tags) or [(post, tag) for tag, post in own_links(pages, tags, posts)]
        for post, tag in pairs:
            labels[post].add(tags[tag])
    return labels


def is_post(page):
    path = read_path(page.url)
    return path.role == "page" and not (page.listing or path.page)


def own_links(pages, sources, targets):
    """Pairs of source and target, without the links that most sources have in the same slot, as in a sidebar."""
    repeats = Counter(link for source in sources for link in pages[source])
    links = ((source, link) for source in sources for link in pages[source])
    return [(source, link[1]) for source, link in links if link[1] in targets and repeats[link] < 0.7 * len(sources)]


def cached(name, sources, make):
    """What `make` gives. It is made again when one of the `sources`, files and folders, has changed."""
    files = sorted(
        it for source in sources for it in (source, *source.rglob("*")) if it.suffix in SOURCES and it != BUNDLED
    )
    file = CACHE / f"{name}-{hashlib.sha256(b''.join(map(Path.read_bytes, files))).hexdigest()[:12]}"
    if not file.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        for stale in CACHE.glob(f"{name}-*"):
            stale.unlink()
        (CACHE / "part").write_bytes(pickle.dumps(make()))
        (CACHE / "part").rename(file)
    return pickle.loads(file.read_bytes())


def parsed(folder):
    def read():
        archive = next(folder.glob("site.warc.?z"))
        with tempfile.NamedTemporaryFile(suffix=".warc") as plain:
            if archive.suffix == ".xz":
                with lzma.open(archive) as packed:
                    shutil.copyfileobj(packed, plain)
                plain.flush()
            return read_corpus(Path(plain.name) if archive.suffix == ".xz" else archive)

    return cached(folder.name, [ROOT / "focused/documents"], read)


def with_model(task, webkb):
    model, label = CACHE / f"{task.topic.name}.model", task.topic.name
    source = [webkb / "site.warc.gz", "--labels", webkb / "train.tsv", "--positive", label, "--scorer", "svm"]
    subprocess.run([sys.executable, "-m", "focused", "train", *source, "--out", model], check=True, capture_output=True)
    return replace(task, model=model, samples={})


def generated():
    web = GeneratedWeb(pages=1000, sites=8, words=80, share=0.1, seed=1)
    corpus = Corpus({url: parse(url, web.html(url).encode(), "text/html") for url in web.urls()})
    relevant = set(filter(web.is_relevant, corpus.answers))
    topic = Topic("generated", tuple(web.keywords), seeds=tuple(web.seeds()))
    return Task(topic, corpus, relevant, len(relevant), len(relevant))


def sentences(corpus, tags):
    """Narrow topics on `blogs`, each from a sentence and from the front pages of its two best sites."""
    given, labels = tomllib.loads((TOPICS / "sentences.toml").read_text()), read_labels(TOPICS / "narrow.tsv")
    topics = [(name, about, {key for key in labels if name in labels[key]}) for name, about, _ in given["labelled"]]
    for site, names, about, _ in given["tagged"]:
        topics.append((names, about, {key for key in tags if site_of(key) == site and tags[key] & {*names.split()}}))
    for name, about, relevant in topics:
        seeds = tuple(f"http://{site}/" for site, _ in Counter(map(site_of, sorted(relevant))).most_common(2))
        if relevant:
            yield Task(Topic(name, (), seeds=seeds, about=about), corpus, relevant, len(relevant), 40 + len(relevant))


class WithDecoys(dict):
    """A corpus's answers, and on all other sites pages of made-up words with three links into their own site."""

    def __init__(self, answers):
        super().__init__(answers)
        self.sites = set(map(site_of, answers))

    def get(self, key):
        return self[key]

    def __missing__(self, key):
        if site_of(key) in self.sites or key.endswith((".xml", ".txt", ".json")):
            return None
        chance = random.Random(key)
        title, *words = ("".join(chance.choices("bdfgklmnprtaeiou", k=6)) for _ in range(40))
        links = [Link(f"http://{site_of(key)}/{it}-12", it, place="list", slot="ul li a") for it in words[:3]]
        return Document(key, title=title, text=" ".join(words), language="en", links=links)


def all_tasks(corpora, names=CORPORA):
    """The corpora's own topics, and the further ones, each by group."""
    own, further = {}, {"generated": [generated()]}
    gc.disable()  # The corpora are millions of objects, and all of them stay.
    for name in names:
        corpus, labels = parsed(corpora / name), read_labels(corpora / name / "labels.tsv")
        own[name] = [read_task(file, corpus, labels) for file in sorted((corpora / name / "topics").glob("*.json"))]
        labels = tag_labels(corpus) if name == "blogs" else labels
        further[name] = [read_task(file, corpus, labels) for file in sorted((TOPICS / name).glob("*.json"))]
        if name == "blogs":
            further["sentences"], labels = list(sentences(corpus, labels)), read_labels(corpora / "narrow/labels.tsv")
            own["narrow"] = [read_task(it, corpus, labels) for it in sorted((corpora / "narrow/topics").glob("*.json"))]
            for task in further[name]:  # Few links join the blogs.
                task.budget = sum(site_of(page) in set(map(site_of, task.topic.seeds)) for page in task.relevant)
        elif name == "webkb":
            own["webkb, trained"] = [with_model(task, corpora / name) for task in own[name]]
        elif name == "neighbours":
            decoys = Corpus(WithDecoys(corpus.answers), corpus.sitemaps)
            own["decoys"] = [replace(task, corpus=decoys) for task in own[name]]
    gc.freeze()
    gc.enable()
    return own, further


def seeded(task, seeds, budget):
    return replace(task, topic=replace(task.topic, seeds=tuple(seeds)), budget=budget)


def rounds(own, further):
    """Each round's crawls. They start from other seeds in turn, and take a share of the further topics."""
    for number in range(ROUNDS):
        chance = random.Random(number)
        tasks = [task for name in ("blogs", "schools", "webkb", "webkb, trained") for task in own[name]]
        tasks += [replace(task, budget=50 + task.pages) for task in own["narrow"]]
        for topics in further.values():
            tasks += [replace(it, budget=min(it.budget, 200)) for it in topics[number::ROUNDS] or topics]
        for place, pair in enumerate(zip(own["neighbours"], own["decoys"], strict=True)):
            task = pair[(place + number) % 2]
            sites = chance.sample(sorted(set(map(site_of, task.relevant))), 2)
            tasks.append(seeded(task, [f"http://{site}/" for site in sites], 400))
        for task in own["webkb"] + further["webkb"]:
            site = site_of(chance.choice(task.topic.seeds))
            tasks.append(seeded(task, [seed for seed in task.topic.seeds if site in seed], 150))
        yield tasks


def figures(task, network):
    """Harvest, recall and the share of sites, as the scoreboard has them, and the requests for each page."""
    crawl, most = Simulation(task, network), min(task.budget, task.pages)
    found = task.relevant.intersection(pages := crawl.run(task.budget))
    sites = len(set(map(site_of, found))) / len(set(map(site_of, task.relevant)))
    requests = sum(not entry.waits for entry in crawl.entries) / len(pages)
    return len(task.relevant.intersection(pages[:most])) / most, len(found) / most, sites, requests


def report(folds, gathered, without):
    """Each fold of topics is crawled with a network that was fitted on the examples of all other topics."""
    results = defaultdict(list)
    for fold in folds:
        left_out = {task.topic.name for _, task in fold}
        network = train([it for it in gathered if it.task.topic.name not in left_out], without)
        for name, task in fold:
            results[name].append(figures(task, network))
    rows = [[name, *(f"{it:.3f}" for it in np.mean(each, axis=0))] for name, each in results.items()]
    table(["Corpus", "Harvest", "Recall", "Sites", "Requests a page"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="?", default=SHARED / "corpora")
    parser.add_argument("--measure", action="store_true", help="crawl each half of the topics, fitted on the other")
    parser.add_argument("--leave-out", choices=CORPORA, help="crawl this corpus, fitted on the others")
    parser.add_argument("--without", nargs="+", default=[], help="as --measure, without some inputs, as in 'led:*'")
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s", level=logging.ERROR)
    logging.getLogger("focused.links").setLevel(logging.INFO)
    own, further = all_tasks(options.corpora)
    tasks = list(rounds(own, further))
    crawls = [task for each in tasks for task in each]

    def examples():
        places = {task: place for place, task in reversed(list(enumerate(crawls)))}
        return [(places[it.task], it.rows, it.targets) for it in gather(tasks)]

    sources = [ROOT / "focused" / it for it in ("documents", "text", "relevance", "links")] + [TOPICS, Path(__file__)]
    gathered = [Examples(crawls[place], *arrays) for place, *arrays in cached("examples", sources, examples)]
    without = [name for name in SIGNS if any(fnmatch(name, it) for it in options.without)]
    if options.leave_out:
        groups = [name for name in own if own[name][0].corpus.sitemaps is own[options.leave_out][0].corpus.sitemaps]
        unseen = {own[name][0].corpus for name in groups}
        fold = [(name, task) for name in groups for task in own[name]]
        report([fold], [it for it in gathered if it.task.corpus not in unseen], without)
    elif options.measure or without:
        report([[(name, task) for name in own for task in own[name][half::2]] for half in (0, 1)], gathered, without)
    else:
        with BUNDLED.open("wb") as file:
            np.savez(file, **train(gathered)._asdict())
