"""A crawl of a parsed corpus with the real judge, pooling and strategy, and a queue in memory for the store."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from focused.documents import Document, Link, address_key
from focused.links._evidence import Candidate, Evidence, Lesson
from focused.links._learned import Learned, Prediction
from focused.links._pooling import Parent, Pooling, Target
from focused.links._scoring import ScoredLink, score_links
from focused.links._surveys import index_priority
from focused.links.fitting._corpus import Task
from focused.relevance import Judge
from focused.topics import Topic

# As in a crawl with the default settings.
_BATCH, _PER_HOST = 8, 2
_SEED_PRIORITY = 1.5
_BEST_SLICE, _SLICE_OF_A_HOST, _STALEST_SLICE = 32, 8, 12

_key = cache(address_key)


@dataclass(slots=True)
class _Entry(Candidate):
    seed: bool = False
    is_index: bool = False
    waits: bool = True
    score: float | None = None


@dataclass
class CrawlSoFar:
    """What a simulated crawl has done so far. Pages go by their address keys."""

    pages: list[str] = field(default_factory=list)
    fetched: set[str] = field(default_factory=set)
    """With the feeds and sitemaps."""
    sites: Counter[str] = field(default_factory=Counter)
    """How many pages each has given."""
    requests: int = 0
    chances: dict[str | None, float] = field(default_factory=dict)
    """The latest chance of being relevant that the strategy gave each page."""


Observer = Callable[[Sequence[Candidate], Prediction, CrawlSoFar], None]
"""Sees each batch of ranked candidates."""


class Simulation:
    """Nothing in the crawl reads the task's labels."""

    def __init__(self, task: Task, strategy: Callable[[Judge], Learned], observer: Observer | None = None) -> None:
        self._task, self._observer = task, observer
        self._judge = Judge(
            [Topic(task.name, () if task.about else tuple(task.keywords), about=task.about)], model=task.model
        )
        self._strategy, self._pooling = strategy(self._judge), Pooling(self._judge)
        self._ids: dict[str, int] = {}
        self._entries: list[_Entry] = []
        self._of_host: defaultdict[str, list[int]] = defaultdict(list)
        self._priorities = np.zeros(1024)
        """By id, and 0 for what doesn't wait."""
        self._touched: set[int] = set()
        self._lessons: list[Lesson] = []
        self._linking: list[tuple[Parent, dict[int, Target]]] = []
        self._indexes: Counter[str] = Counter()
        self._texts: set[str] = set()
        self.progress = CrawlSoFar()

    def run(self, pages: int) -> CrawlSoFar:
        for url in self._task.seeds:
            self._entry(url, 0, 0, None).seed = True
        self._rank(observed=False)
        cursor = 0
        while len(self.progress.pages) < pages and (best := self._best()):
            batch, before = self._next_batch(best), len(self.progress.pages)
            for entry in batch:
                self._request(entry)
            self._strategy.learn_all(self._lessons)
            waiting = [self._entries[id_] for _, own in self._linking for id_ in own if self._entries[id_].waits]
            pooled = self._pooling.pool_pages(self._linking, {it.id: it.evidence.to_bytes() for it in waiting})
            for id_, packed in pooled.items():
                self._entries[id_].evidence = Evidence(packed)
            self._lessons, self._linking = [], []
            for ids in (np.array(self._of_host[host]) for host in {entry.host for entry in batch}):
                self._touched.update(ids[np.argsort(-self._priorities[ids])[:_SLICE_OF_A_HOST]].tolist())
            start, cursor = cursor, cursor + _STALEST_SLICE * (len(self.progress.pages) - before)
            self._touched.update(best, (7919 * step % len(self._entries) for step in range(start, cursor)))
            self._rank(observed=len(self.progress.pages) > before)
        return self.progress

    def _best(self) -> list[int]:
        priorities = -self._priorities[: max(len(self._entries), _BEST_SLICE + 1)]
        ids = np.sort(np.argpartition(priorities, _BEST_SLICE)[:_BEST_SLICE])
        return [id_ for id_ in ids[np.argsort(priorities[ids], kind="stable")].tolist() if priorities[id_]]

    def _next_batch(self, best: list[int]) -> list[_Entry]:
        floor, hosts = self._strategy.patience * min(1.0, self._priorities[best[0]]), Counter[str]()
        batch = []
        for entry in (self._entries[id_] for id_ in best if self._priorities[id_] >= floor):
            hosts[entry.host] += 1
            batch += [entry] * (hosts[entry.host] <= _PER_HOST)
        return batch[:_BATCH]

    def _entry(self, url: str, depth: int, misses: int, parent: int | None, is_index: bool = False) -> _Entry:
        id_ = self._ids.setdefault(_key(url), len(self._entries))
        if id_ == len(self._entries):
            self._entries.append(_Entry(id_, url, url.split("/")[2], depth, misses, parent, Evidence()))
            self._entries[id_].is_index = is_index
            self._of_host[self._entries[id_].host].append(id_)
            if id_ == len(self._priorities):
                self._priorities = np.append(self._priorities, np.zeros(id_))
        entry = self._entries[id_]
        if entry.waits:
            if (misses, depth) < (entry.misses, entry.depth):
                entry.parent = parent
            entry.depth, entry.misses = min(entry.depth, depth), min(entry.misses, misses)
            self._touched.add(id_)
        return entry

    def _rank(self, observed: bool) -> None:
        ranked = []
        for entry in map(self._entries.__getitem__, self._touched):
            if entry.waits and (entry.seed or entry.is_index):
                self._priorities[entry.id] = _SEED_PRIORITY if entry.seed else index_priority(self._indexes[entry.host])
            elif entry.waits:
                ranked.append(entry)
        self._touched = set()
        if ranked:
            prediction = self._strategy._predict(ranked)
            self._priorities[[entry.id for entry in ranked]] = prediction.priorities
            if observed and self._observer is not None:
                self._observer(ranked, prediction, self.progress)

    def _request(self, entry: _Entry) -> None:
        priority, self._priorities[entry.id], entry.waits = self._priorities[entry.id], 0, False
        self.progress.requests += 1
        answer = self._task.answer(key := _key(entry.url))
        if isinstance(answer, str):
            target = self._entry(answer, entry.depth, entry.misses, entry.parent, entry.is_index)
            target.seed |= entry.seed
            if priority >= self._priorities[target.id]:
                target.evidence = entry.evidence
        elif answer is not None:
            self._read(entry, key, answer)
        elif not entry.is_index:
            self._lessons.append(Lesson(entry, "dead", seed=entry.seed))

    def _read(self, entry: _Entry, key: str, document: Document) -> None:
        self.progress.fetched.add(key)
        links = [] if document.nofollow else score_links(self._judge, document)
        parent = Parent(entry.url, 0.0, entry.seed, document.language, title=document.title, listing=document.listing)
        if document.kind in ("feed", "sitemap"):
            parent.index = True
            self._indexes[entry.host] += 1
        else:
            self.progress.pages.append(key)
            self.progress.sites[key.split("/")[2]] += 1
            self._lessons.append(self._judge_page(entry, key, document, parent))
            if document.error_page:
                return
        entry.score, parent.site_pages = parent.score, self.progress.sites[key.split("/")[2]]
        if parent.surveys:
            for url in self._task.corpus.sitemaps.get(entry.host, ()):
                self._entry(url, entry.depth, 0, entry.id, is_index=True)
        self._follow(entry, parent, links)

    def _judge_page(self, entry: _Entry, key: str, document: Document, parent: Parent) -> Lesson:
        if document.error_page or (document.text in self._texts and not document.listing):
            return Lesson(entry, "dead" if document.error_page else "replica", seed=entry.seed)
        self._texts.add(document.text)
        sample = self._task.samples.get(key) or self._task.samples.setdefault(key, self._judge.analyse(document))
        if self._judge.in_dictionary(sample):
            self._judge.observe(sample, seed=entry.seed)
            parent.score = self._judge.judge(sample).score
        parent.counts = sample.counts
        return Lesson(entry, "page", parent.score, parent.score >= 0.5, entry.seed, parent.listing)

    def _follow(self, source: _Entry, parent: Parent, links: Sequence[ScoredLink]) -> None:
        found: dict[str, list[ScoredLink]] = {}
        for scored in links:
            if not scored.link.nofollow and parent.is_worth_following(scored.link):
                found.setdefault(_key(scored.link.url), []).append(scored)
        found.pop(_key(source.url), None)
        misses, targets = 0 if parent.relevant else source.misses + self._pooling.is_a_miss(parent), {}
        for own in found.values():
            link: Link = own[0].link
            entry = self._entry(link.url, source.depth + 1, misses, source.id, link.kind in ("feed", "sitemap"))
            targets[entry.id] = Target(own, entry.score, entry.parent == source.id)
        self._linking.append((parent, targets))
