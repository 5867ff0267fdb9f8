"""A crawl of a parsed corpus with the real judge, pooling and strategy, and a queue in memory for the store."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from focused.documents import Document, address_key
from focused.links._evidence import Candidate, Evidence, Lesson
from focused.links._learned import Learned
from focused.links._network import Network
from focused.links._pooling import Parent, Pooling, Target, index_priority
from focused.links._scoring import ScoredLink, score_links
from focused.links.fitting._corpus import Task
from focused.relevance import Judge

# As in a crawl with the default settings: how many requests go out together, and what is ranked again after them.
_BATCH, _PER_HOST = 8, 2
_BEST_SLICE, _SLICE_OF_A_HOST, _STALEST_SLICE = 32, 8, 12
_SEED = 1.5

_key = cache(address_key)


@dataclass(slots=True)
class Entry(Candidate):
    is_index: bool
    seed: bool = False
    waits: bool = True
    score: float | None = None


class Simulation:
    """Nothing in the crawl reads the task's labels. Pages go by their address keys."""

    def __init__(self, task: Task, network: Network) -> None:
        self.task, self._judge = task, Judge([task.topic], model=task.model)
        self.strategy, self._pooling = Learned(self._judge, network), Pooling(self._judge)
        self.pages: dict[str, Lesson] = {}
        """In the order of fetching."""
        self.entries: list[Entry] = []
        self.priorities = np.zeros(1024)
        """By id, and 0 for what doesn't wait."""
        self._ids: dict[str, int] = {}
        self._of_host: defaultdict[str, list[int]] = defaultdict(list)
        self._touched: set[int] = set()
        self._lessons: list[Lesson] = []
        self._linking: list[tuple[Parent, dict[int, Target]]] = []
        self._pages_of, self._indexes_of, self._texts = Counter[str](), Counter[str](), set[str]()
        for url in task.topic.seeds:
            self._entry(url).seed = True

    def run(self, pages: int) -> list[str]:
        """Go on until this many pages are fetched, and give them."""
        self._rank()
        while len(self.pages) < pages and (floor := self.strategy.patience * min(1.0, self.priorities.max())):
            best = np.argpartition(-self.priorities, _BEST_SLICE)[:_BEST_SLICE].tolist()
            best.sort(key=lambda id_: (-self.priorities[id_], id_))
            hosts, before = Counter[str](), len(self.pages)
            for entry in [self.entries[id_] for id_ in best if self.priorities[id_] >= floor]:
                if hosts[entry.host] < _PER_HOST and hosts.total() < _BATCH:
                    hosts[entry.host] += 1
                    self._request(entry)
            self.strategy.learn_all(self._lessons)
            waiting = [self.entries[id_] for _, own in self._linking for id_ in own if self.entries[id_].waits]
            pooled = self._pooling.pool_pages(self._linking, {it.id: it.evidence.to_bytes() for it in waiting})
            for id_, packed in pooled.items():
                self.entries[id_].evidence = Evidence(packed)
            self._lessons, self._linking = [], []
            for ids in (np.array(self._of_host[host]) for host in hosts):
                self._touched.update(ids[np.argsort(-self.priorities[ids])[:_SLICE_OF_A_HOST]].tolist())
            stalest = range(_STALEST_SLICE * before, _STALEST_SLICE * len(self.pages))
            self._touched.update(best, (7919 * step % len(self.entries) for step in stalest))
            self._rank()
        return list(self.pages)[:pages]

    def weigh(self, entries: list[Entry]) -> NDArray[np.float64]:
        return np.array(self.strategy.priorities(entries))

    def _entry(self, url: str, is_index: bool = False) -> Entry:
        """The strategy reads no path, so none is kept."""
        id_ = self._ids.setdefault(_key(url), len(self.entries))
        if id_ == len(self.entries):
            self.entries.append(Entry(id_, url, host := url.split("/")[2], 0, 0, None, Evidence(), is_index))
            self._of_host[host].append(id_)
            if id_ == len(self.priorities):
                self.priorities = np.append(self.priorities, np.zeros(id_))
        self._touched.add(id_)
        return self.entries[id_]

    def _rank(self) -> None:
        ranked = []
        for entry in (self.entries[id_] for id_ in sorted(self._touched) if id_ < len(self.entries)):
            if entry.waits and (entry.seed or entry.is_index):
                self.priorities[entry.id] = _SEED if entry.seed else index_priority(self._indexes_of[entry.host])
            elif entry.waits:
                ranked.append(entry)
        self._touched = set()
        if ranked:
            self.priorities[[entry.id for entry in ranked]] = self.weigh(ranked)

    def _request(self, entry: Entry) -> None:
        priority, self.priorities[entry.id], entry.waits = self.priorities[entry.id], 0, False
        answer = self.task.corpus.answers.get(_key(entry.url))
        if isinstance(answer, str):
            target = self._entry(answer, entry.is_index)
            target.seed |= entry.seed
            if priority >= self.priorities[target.id]:
                target.evidence = entry.evidence
        elif answer and not answer.error_page:
            self._follow(entry, self._read(entry, answer), answer)
        elif not entry.is_index:
            self._lessons.append(Lesson(entry, "dead", seed=entry.seed))
            if answer:
                self.pages[_key(entry.url)] = self._lessons[-1]

    def _read(self, entry: Entry, page: Document) -> Parent:
        key, judge, samples = _key(entry.url), self._judge, self.task.samples
        parent = Parent(entry.url, 0.0, entry.seed, page.language, title=page.title, listing=page.listing)
        if page.kind in ("feed", "sitemap"):
            parent.index = True
            self._indexes_of[entry.host] += 1
        else:
            lesson = Lesson(entry, "replica", seed=entry.seed)
            if page.listing or page.text not in self._texts:
                if judge.in_dictionary(sample := samples.get(key) or samples.setdefault(key, judge.analyse(page))):
                    judge.observe(sample, seed=entry.seed)
                    parent.score = judge.judge(sample).score
                lesson = Lesson(entry, "page", parent.score, parent.score >= 0.5, entry.seed, page.listing)
            self._texts.add(page.text)
            self._pages_of[entry.host] += 1
            self._lessons.append(self.pages.setdefault(key, lesson))
        entry.score, parent.site_pages = parent.score, self._pages_of[entry.host]
        return parent

    def _follow(self, source: Entry, parent: Parent, page: Document) -> None:
        for url in self.task.corpus.sitemaps.get(source.host, ()) if parent.surveys else ():
            self._entry(url, is_index=True)
        found: defaultdict[int, list[ScoredLink]] = defaultdict(list)
        for scored in [] if page.nofollow else score_links(self._judge, page):
            if not (link := scored.link).nofollow and parent.is_worth_following(link):
                found[self._entry(link.url, link.kind in ("feed", "sitemap")).id].append(scored)
        found.pop(source.id, None)
        self._linking.append((parent, {id_: Target(own, self.entries[id_].score, False) for id_, own in found.items()}))
