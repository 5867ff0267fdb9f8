"""Fits the cosine scorer, and writes focused/relevance/weights.json: `python benchmarks/fit_judge.py [CORPORA]`.

It learns from stand-ins for crawls, which depend on no fitted scorer, so every run gives the same weights. It then
prints kept F1 by cross-validation over topics. The parsed corpora stay in `--cache` until focused/documents changes.
"""

import argparse
import hashlib
import heapq
import json
import lzma
import math
import pickle
import random
import re
import shutil
import tempfile
import tomllib
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from statistics import mean

import numpy as np
from running import ROOT, SHARED, table
from scipy.linalg import solve_triangular
from scipy.optimize import lsq_linear

from focused import documents
from focused.archive import Replay
from focused.relevance import Judge
from focused.relevance._arrays import logistic
from focused.relevance._learning import Learner
from focused.relevance._sample import own_tags
from focused.topics import Topic, read_labels

TOPICS = ROOT / "benchmarks/topics"
SENTENCES = tomllib.loads((TOPICS / "sentences.toml").read_text())
TAG = re.compile(r"/(?:tags?|categor(?:y|ies)|series|topics?)/(?:[^/]+/)*?([^/]+?)(?:\d?\.html|/(?:page/\d+/?)?)?$")
MOST_PAGES, FOLDS = 400, 5
RIDGE, TIE = 0.1, 4
"""How strongly the weights are drawn to 0, and those for sentences and for keywords to each other."""
SAY = {
    "narrow": 4, "narrow, keywords": 0.2, "labelled": 1.5, "labelled, keywords": 0.05, "tagged": 0.6,
    "tagged, keywords": 0.3, "blogs": 5, "schools": 2, "neighbours": 1.2, "more blogs": 0.6, "more schools": 0.6,
    "broad sentences": 1, "few keywords": 0.7, "two subjects": 1.3, "rare in schools": 1.5, "rare in neighbours": 0.7,
    "only good pages": 1, "only bad pages": 0.35, "passing mentions": 0.2, "first pages": 0.15,
    "schools, by words": 4, "more schools, by words": 1,
}  # fmt: skip
"""How much one crawl of each group weighs."""
NEVER_AGAINST = {"whole", "strongest part", "heading", "any in heading", "lead", "tag"}
NEVER_AGAINST |= {"density", "near in meaning", "terms", "gist", "meaning"}
NEVER_FOR = {"joint shortfall"}


@dataclass
class Crawl:
    group: str
    name: str
    topic: Topic
    keys: list
    relevant: set
    near: set = frozenset()
    """Pages that count neither way."""
    hides_tags: bool = False
    """Its labels are the tags."""


def read_corpus(folder, cache_folder):
    """By address key, each HTML page. A link's address is the key of the page that it leads to."""
    readers = b"".join(file.read_bytes() for file in sorted((ROOT / "focused/documents").glob("*.*")))
    if (saved := cache_folder / f"{folder.name}-{hashlib.sha256(readers).hexdigest()[:12]}.pickle").exists():
        return pickle.loads(saved.read_bytes())
    pages, redirects, archive = {}, {}, next(folder.glob("site.warc.?z"))
    with tempfile.TemporaryDirectory() as scratch:
        if archive.suffix == ".xz":
            with lzma.open(archive) as packed, (archive := Path(scratch, "site.warc")).open("wb") as plain:
                shutil.copyfileobj(packed, plain)
        with Replay([archive]) as replay:
            for exchange in replay:
                url, kind = documents.normalise(exchange.url), exchange.header("Content-Type") or ""
                if url and (target := exchange.header("Location")) and (target := documents.normalise(target, url)):
                    redirects[documents.address_key(url)] = documents.address_key(target)
                elif url and exchange.status == 200 and "html" in kind:
                    with suppress(documents.Unreadable):
                        pages[documents.address_key(url)] = documents.parse(url, exchange.content(), kind)
    key_of, tags = cache(documents.address_key), {key: own_tags(page.links) for key, page in pages.items()}
    links = {}
    for key, page in pages.items():
        targets = ((redirects.get(key_of(link.url), key_of(link.url)), link) for link in page.links)
        links[key], page.links = [(to, link.anchor, link.slot) for to, link in targets if to in pages], []
    cache_folder.mkdir(parents=True, exist_ok=True)
    saved.write_bytes(pickle.dumps((pages, links, tags)))
    return pages, links, tags


def tag_labels(pages, links):
    """Each post's tags: the tag pages that it links to or, on a site whose posts show none, those that link to it."""

    def own_links(sources, targets):
        """Without the links that most sources have in the same slot, as in a sidebar."""
        found = [(key, link) for key in sources for link in {(to, slot) for to, _, slot in links[key] if to in targets}]
        repeats = Counter(link for _, link in found)
        return [(key, link[0]) for key, link in found if repeats[link] < 0.7 * len(sources)]

    sites, labels = defaultdict(list), defaultdict(set)
    for key in pages:
        sites[site_of(key)].append(key)
    for keys in sites.values():
        tags = {key: found[1].lower() for key in keys if (found := TAG.search(key))}
        posts = {key for key in keys if key not in tags and not pages[key].listing}
        for post, tag in own_links(posts, tags) or [(post, tag) for tag, post in own_links(tags, posts)]:
            labels[post].add(tags[tag])
    return labels


def site_of(key):
    return key.split("/")[2]


def having(labels, wanted):
    starts = tuple(f"{label}." for label in wanted)
    return {key for key, own in labels.items() if any(f"{label}.".startswith(starts) for label in own)}


def stand_in(pages, links, starts, relevant, keywords, budget, by_words=False):
    """The pages of a best-first crawl whose guesses about links are right more often than not.

    One that goes `by_words` alone meets the near misses of a real crawl: pages that hold the keywords, off topic.
    """
    noise, insight, of_parent = (0.2, 0, 0.2) if by_words else (0.5, 0.8, 0.4)
    chance, words = random.Random(0), [word.lower()[:6] for word in keywords]
    waiting, fetched, luck, best = [(-9, key) for key in sorted(starts) if key in pages], {}, {}, {}
    while waiting and len(fetched) < budget:
        if (key := heapq.heappop(waiting)[1]) in fetched:
            continue
        fetched[key] = None
        for target, anchor, _ in links[key]:
            if target not in luck:
                mentions = min(sum(map(pages[target].text[:3000].lower().count, words)), 6)
                luck[target] = chance.gauss(0, noise) + insight * (target in relevant) + mentions / 15
            guess = luck[target] + 0.5 * any(word in anchor.lower() for word in words) + of_parent * (key in relevant)
            if guess > best.get(target, -9):
                best[target] = guess
                heapq.heappush(waiting, (-guess, target))
    return list(fetched)


def best_matches(pages, relevant, keywords, budget):
    """The pages of the topic's sites that are richest in its keywords, where a crawl for a narrow topic ends up."""
    chance, sites = random.Random(0), set(map(site_of, relevant))

    def richness(key):
        text = (3 * pages[key].title + pages[key].text[:6000]).lower()
        counts = (min(text.count(word.lower()[:6]), 8) for word in keywords)
        return sum(map(math.log1p, counts)) + 2 * (key in relevant) + chance.gauss(0, 1)

    return heapq.nlargest(budget, (key for key in pages if site_of(key) in sites and not pages[key].listing), richness)


def both_forms(group, name, about, keywords, *rest):
    yield Crawl(group, name, Topic(name, about=about), *rest)
    yield Crawl(f"{group}, keywords", name, Topic(name, tuple(keywords)), *rest)


def topics_in(folder):
    return {file.stem: json.loads(file.read_text()) for file in sorted(folder.glob("*.json"))}


def broad_crawls(folder, pages, links, further_labels):
    corpus, labels = folder.name, read_labels(folder / "labels.tsv")
    further = []
    for group, topics in ((corpus, folder / "topics"), (f"more {corpus}", TOPICS / corpus)):
        for number, (name, topic) in enumerate(topics_in(topics).items()):
            relevant = having(labels if group == corpus else further_labels or labels, topic["labels"]) & pages.keys()
            starts = [documents.address_key(documents.normalise(url)) for url in topic["seeds"]]
            if corpus == "neighbours":  # A crawl takes long to find its sites.
                starts += random.Random(1).sample(sorted(relevant), 10)
            budget = min(topic.get("budget", 2 * topic.get("reachable", len(relevant))), MOST_PAGES)
            keys = stand_in(pages, links, starts, relevant, topic["keywords"], budget)
            yield (crawl := Crawl(group, name, Topic(name, tuple(topic["keywords"])), keys, relevant))
            if corpus == "schools":
                near = stand_in(pages, links, starts, relevant, topic["keywords"], budget, by_words=True)
                yield replace(crawl, group=f"{group}, by words", keys=near)
            if group in ("schools", "neighbours"):
                some = random.Random(0).sample(sorted(pages), 2 * MOST_PAGES)
                yield replace(crawl, group=f"rare in {corpus}", keys=list(dict.fromkeys(some + starts[-3:])))
            if group != corpus:
                further.append(crawl)
                if about := SENTENCES[corpus].get(name):
                    yield replace(crawl, group="broad sentences", topic=Topic(name, about=about))
                if number % 2:
                    few = Topic(name, crawl.topic.keywords[: 1 + number % 3])
                    yield replace(crawl, group="few keywords", topic=few)
    half = len(further) // 2 if corpus == "schools" else 0
    for number, (one, other) in enumerate(zip(further[:half], further[half:], strict=False)):
        keywords = tuple(word for it in (one, other) for word in it.topic.keywords[: 2 + number % 2 * 2])
        keys = list(dict.fromkeys(one.keys + other.keys[: len(other.keys) // 2]))
        yield Crawl("two subjects", one.name, Topic(one.name, keywords), keys, one.relevant | other.relevant)


def narrow_crawls(folder, pages, links, tags):
    own = [(name, it["about"], it["keywords"], it["budget"]) for name, it in topics_in(folder / "topics").items()]
    ours = [(name, about, keywords.split(", "), 100) for name, about, keywords in SENTENCES["labelled"]]
    for group, topics, file in (("narrow", own, folder / "labels.tsv"), ("labelled", ours, TOPICS / "narrow.tsv")):
        labels = read_labels(file)
        for name, about, keywords, budget in topics:
            relevant, near = having(labels, [name]), having(labels, [f"near-{name}"])
            keys = best_matches(pages, relevant, keywords, min(budget * 85 // 100, MOST_PAGES))
            yield from both_forms(group, name, about, keywords, keys, relevant, near - relevant)
    for site, wanted, about, keywords in SENTENCES["tagged"]:
        relevant = {key for key in having(tags, wanted.split()) if site_of(key) == site}
        starts = heapq.nsmallest(3, (key for key in pages if site_of(key) == site), len)
        keys = stand_in(pages, links, starts, relevant, keywords.split(", "), max(100, 3 * len(relevant)))
        keys = [key for key in keys if site_of(key) == site]
        yield from both_forms("tagged", wanted, about, keywords.split(", "), keys, relevant, set(), True)


@dataclass
class Weighed:
    """A crawl's documents. `relevant` and `counted` have an entry for each."""

    group: str
    name: str
    queries: dict
    pages: list
    relevant: np.ndarray
    counted: np.ndarray

    def some(self, group, rows):
        return Weighed(
            group, self.name, self.queries, [self.pages[row] for row in rows], self.relevant[rows], self.counted[rows]
        )

    def learner(self, weights):
        learner = Learner(self.queries.__getitem__, [], 1.0, weights)
        learner.start_over((page, False, None, None) for page in self.pages)
        return learner

    def f1(self, weights):
        """Of a crawl without a relevant page, the share that is dropped."""
        learner = self.learner(weights)
        kept = np.array([learner.best(page)[1] >= 0 and not learner.flaw(page) for page in self.pages]) & self.counted
        wanted = self.relevant.sum()
        return 2 * (kept & self.relevant).sum() / (kept.sum() + wanted) if wanted else 1 - kept.mean()


def weigh(crawl, pages, tags):
    judge, keys = Judge([crawl.topic]), [key for key in crawl.keys if not pages[key].listing]
    samples = (replace(judge.analyse(pages[key]), tags=() if crawl.hides_tags else tags[key]) for key in keys)
    weighed = list(map(judge._weigher.weigh, samples))
    queries = {code: judge._weigher.queries(code) for code in {"en", *(page.language for page in weighed)}}
    relevant, near = (np.array([key in some for key in keys], bool) for some in (crawl.relevant, crawl.near))
    return Weighed(crawl.group, crawl.name, queries, weighed, relevant, ~near)


def all_crawls(corpora, cache_folder):
    for name in ("blogs", "schools", "neighbours"):
        pages, links, tags = read_corpus(corpora / name, cache_folder)
        labels = tag_labels(pages, links) if name == "blogs" else None
        crawls = list(broad_crawls(corpora / name, pages, links, labels))
        crawls += narrow_crawls(corpora / "narrow", pages, links, labels) if name == "blogs" else []
        for number, crawl in enumerate(crawls):
            if not (whole := weigh(crawl, pages, tags)).relevant.any():
                continue
            yield whole
            if crawl.group in ("narrow", "blogs", "schools", "tagged", "broad sentences"):
                if whole.relevant.sum() > 8:
                    yield whole.some("only good pages", np.flatnonzero(whole.relevant)[:40])
                yield whole.some("only bad pages", np.flatnonzero(~whole.relevant & whole.counted)[-40:])
                in_passing = [0 < page.matches[0].mentions < 3 for page in whole.pages]
                yield whole.some("passing mentions", np.flatnonzero(~whole.relevant & whole.counted & in_passing)[:40])
                yield whole.some("first pages", np.arange(min(3 + number % 15, len(whole.pages))))


def examples(crawls, weights, stage):
    """For each form of topic: the features of the pages, whether they are relevant, and how much they weigh."""
    found = {"all": [], "any": []}
    for crawl in crawls:
        rows = {page.key: row for row, page in enumerate(crawl.pages)}
        say = SAY[crawl.group] * crawl.counted / (crawl.relevant.sum() + 0.1 * min(len(rows), 300) + 2)
        for language, fits in crawl.learner(weights).fits.items():
            for fit in fits:
                features, own = fit.features[stage], [rows[page.key] for page in fit.pages]
                values = np.array([np.broadcast_to(value, len(own)) for value in features.values()]).T
                form = "all" if crawl.queries[language][0].needs_all else "any"
                found[form].append((values, crawl.relevant[own], say[own]))
    return list(features), [[np.concatenate(part) for part in zip(*own, strict=True)] for own in found.values()]


def regress(names, forms):
    """Logistic regression by Newton's method, with the signs of some weights fixed."""
    size, spread = len(names), np.diag(np.maximum(*(values.var(axis=0) for values, _, _ in forms)))
    penalty = np.kron(RIDGE * np.eye(2) + TIE * np.array([[1, -1], [-1, 1]]), spread) + 1e-3 * np.eye(2 * size)
    lowest = np.tile([0 if name in NEVER_AGAINST else -np.inf for name in names], 2)
    highest = np.tile([0 if name in NEVER_FOR else np.inf for name in names], 2)
    weights = np.zeros(2 * size)
    for _ in range(8):
        curvature, slope = penalty.copy(), -penalty @ weights
        for own, (values, relevant, say) in zip((slice(size), slice(size, None)), forms, strict=True):
            chances = logistic(values @ weights[own])
            curvature[own, own] += (values.T * (say * chances * (1 - chances))) @ values
            slope[own] += values.T @ (say * (relevant - chances))
        root = np.linalg.cholesky(curvature)
        target = root.T @ weights + solve_triangular(root, slope, lower=True)
        weights = lsq_linear(root.T, target, (lowest, highest), method="bvls").x
    rows = (weights.reshape(2, size).round(2) + 0.0).tolist()
    return {form: dict(zip(names, row, strict=True)) for form, row in zip(("all", "any"), rows, strict=True)}


def fit(crawls):
    weights = {stage: {"all": {}, "any": {}} for stage in ("first", "second")}
    for stage in weights:
        weights[stage] = regress(*examples(crawls, weights, stage))
    return weights


def leave_out(crawls):
    names, figures = sorted({crawl.name for crawl in crawls}), defaultdict(list)
    for fold in range(FOLDS):
        weights = fit([crawl for crawl in crawls if crawl.name not in names[fold::FOLDS]])
        for crawl in crawls:
            if crawl.name in names[fold::FOLDS]:
                figures[crawl.group].append(crawl.f1(weights))
    table(["Crawls", "Topics", "Kept F1"], [[it, str(len(figures[it])), f"{mean(figures[it]):.3f}"] for it in SAY])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="?", default=SHARED / "corpora")
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache/focused")
    options = parser.parse_args()
    every = [crawl for crawl in all_crawls(options.corpora, options.cache) if crawl.pages]
    (ROOT / "focused/relevance/weights.json").write_text(json.dumps(fit(every), indent=1) + "\n")
    leave_out(every)
