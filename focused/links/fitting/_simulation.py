"""A crawl of a parsed corpus with the real judge, pooling and strategy, but a frontier in memory."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from operator import attrgetter

from focused.documents import Document, address_key
from focused.links._evidence import Candidate, Evidence, Lesson
from focused.links._learned import Learned, Prediction
from focused.links._pooling import Parent, Pooling, Target
from focused.links._scoring import ScoredLink, score_links
from focused.links.fitting._corpus import Task
from focused.relevance import Judge
from focused.topics import Topic

# As in a crawl with the default settings.
_CONNECTIONS, _TUNNEL = 16, 3
_SEED_PRIORITY, _INDEX_PRIORITY = 1.5, 0.8
_BEST_SLICE, _STALEST_SLICE = 40, 16

_key = cache(address_key)


@dataclass(slots=True)
class _Entry(Candidate):
    seed: bool = False
    is_index: bool = False
    waits: bool = True
    priority: float = 0.0
    score: float | None = None


@dataclass
class CrawlSoFar:
    """What a simulated crawl has done so far. Pages go by their address keys."""

    pages: list[str] = field(default_factory=list)
    fetched: set[str] = field(default_factory=set)
    """With the feeds and sitemaps."""
    requests: int = 0
    chances: dict[str | None, float] = field(default_factory=dict)
    """The latest chance of being relevant that the strategy gave each page."""


Observer = Callable[[Sequence[str | None], Prediction, CrawlSoFar], None]
"""Sees each batch of ranked candidates, as the pages that they lead to."""


class Simulation:
    """Nothing in the crawl reads the task's labels."""

    def __init__(self, task: Task, strategy: Callable[[Judge], Learned], observer: Observer | None = None) -> None:
        self._task, self._corpus, self._observer = task, task.corpus, observer
        self._judge = Judge([Topic(task.name, tuple(task.keywords))], model=task.model)
        self._strategy, self._pooling = strategy(self._judge), Pooling(self._judge)
        self._entries: dict[str, _Entry] = {}
        self._queue: dict[int, _Entry] = {}
        """The ranked entries, the stalest first."""
        self._touched: dict[int, _Entry] = {}
        self._indexes: Counter[str] = Counter()
        self._texts: set[str] = set()
        self.progress = CrawlSoFar()

    def run(self, pages: int) -> CrawlSoFar:
        for url in self._task.seeds:
            self._entry(url, 0, 0, None).seed = True
        self._rank(observed=False)
        while self._queue and len(self.progress.pages) < pages:
            before = len(self.progress.pages)
            best = sorted(self._queue.values(), key=attrgetter("priority"), reverse=True)[: 10 * _BEST_SLICE]
            batch = self._one_for_each_host(best)
            for entry in batch:
                self._request(entry)
            stalest = islice(self._queue.values(), _STALEST_SLICE * len(batch))
            self._touched.update((entry.id, entry) for entry in (*best[:_BEST_SLICE], *stalest))
            self._rank(observed=len(self.progress.pages) > before)
        return self.progress

    def _one_for_each_host(self, best: list[_Entry]) -> list[_Entry]:
        floor = self._strategy.patience * min(1.0, best[0].priority)
        heads: dict[str, _Entry] = {}
        for entry in best:
            if entry.priority >= floor:
                heads.setdefault(entry.host, entry)
        return list(heads.values())[:_CONNECTIONS]

    def _entry(self, url: str, depth: int, misses: int, parent: int | None, is_index: bool = False) -> _Entry:
        entry = self._entries.get(_key(url))
        if entry is None:
            entry = _Entry(len(self._entries), url, url.split("/")[2], depth, misses, parent, Evidence())
            # Links to sites that the archive lacks would take most of the time, and teach nothing.
            entry.is_index, entry.waits = is_index, _key(url).split("/")[2] in self._corpus.sites
            self._entries[_key(url)] = entry
        elif (misses, depth) < (entry.misses, entry.depth):
            entry.parent = parent
        if entry.waits:
            entry.depth, entry.misses = min(entry.depth, depth), min(entry.misses, misses)
            self._touched[entry.id] = entry
        return entry

    def _rank(self, observed: bool) -> None:
        ranked = []
        for entry in self._touched.values():
            self._queue.pop(entry.id, None)
            if entry.waits and (entry.seed or entry.is_index or entry.misses < _TUNNEL):
                self._queue[entry.id] = entry
                if entry.seed or entry.is_index:
                    entry.priority = _SEED_PRIORITY if entry.seed else entry.priority or _INDEX_PRIORITY
                else:
                    ranked.append(entry)
        self._touched = {}
        if ranked:
            prediction = self._strategy._predict(ranked)
            for entry, priority in zip(ranked, prediction.priorities.tolist(), strict=True):
                entry.priority = priority
            pages = [self._corpus.destination(entry.url) for entry in ranked]
            self.progress.chances.update(zip(pages, prediction.relevant.tolist(), strict=True))
            if observed and self._observer is not None:
                self._observer(pages, prediction, self.progress)

    def _request(self, entry: _Entry) -> None:
        deserved = _INDEX_PRIORITY / (1 + self._indexes[entry.host])
        if entry.is_index and not entry.seed and entry.priority > deserved:
            entry.priority = deserved
            return
        entry.waits = False
        del self._queue[entry.id]
        self.progress.requests += 1
        answer = self._corpus.answers.get(key := _key(entry.url))
        if isinstance(answer, str):
            target = self._entry(answer, entry.depth, entry.misses, entry.parent, entry.is_index)
            target.seed |= entry.seed
            if entry.priority >= target.priority:
                target.evidence = entry.evidence
        elif answer is not None:
            self._read(entry, key, answer)
        elif not entry.is_index:
            self._strategy.learn(Lesson(entry, "dead", seed=entry.seed))

    def _read(self, entry: _Entry, key: str, document: Document) -> None:
        self.progress.fetched.add(key)
        links = score_links(self._judge, document)
        parent = Parent(entry.url, 0.0, entry.seed, document.language, title=document.title, listing=document.listing)
        if document.kind in ("feed", "sitemap"):
            parent.index = True
            self._indexes[entry.host] += 1
        else:
            self.progress.pages.append(key)
            if document.error_page:
                self._strategy.learn(Lesson(entry, "dead", seed=entry.seed))
                return
            self._judge_page(entry, key, document, parent)
        entry.score = parent.score
        if parent.relevant:
            for url in self._corpus.sitemaps.get(entry.host, ()):
                self._entry(url, entry.depth, 0, entry.id, is_index=True)
        if not document.nofollow:
            self._follow(entry, parent, (scored for scored in links if not scored.link.nofollow))

    def _judge_page(self, entry: _Entry, key: str, document: Document, parent: Parent) -> None:
        if document.text in self._texts and not document.listing:
            self._strategy.learn(Lesson(entry, "replica", seed=entry.seed))
            return
        self._texts.add(document.text)
        sample = self._task.samples.get(key) or self._task.samples.setdefault(key, self._judge.analyse(document))
        self._judge.observe(sample, seed=entry.seed)
        parent.score, parent.counts = self._judge.judge(sample).score, sample.counts
        self._strategy.learn(Lesson(entry, "page", parent.score, parent.score >= 0.5, entry.seed, parent.listing))

    def _follow(self, source: _Entry, parent: Parent, links: Iterable[ScoredLink]) -> None:
        found: dict[str, list[ScoredLink]] = {}
        for scored in links:
            if parent.is_worth_following(scored.link):
                found.setdefault(_key(scored.url), []).append(scored)
        found.pop(_key(source.url), None)
        misses = 0 if parent.relevant else source.misses + self._pooling.is_a_miss(parent)
        entries, targets = [], []
        for own in found.values():
            link = own[0].link
            same_page = link.kind in ("refresh", "frame")
            steps = source.depth + (not same_page), min(misses, source.misses) if same_page else misses
            entry = self._entry(link.url, *steps, source.id, link.kind in ("feed", "sitemap"))
            targets.append(Target(own, entry.evidence if entry.waits else None, entry.score, entry.parent == source.id))
            if entry.waits:
                entries.append(entry)
        for entry, evidence in zip(entries, self._pooling.pool(parent, targets), strict=True):
            entry.evidence = evidence
