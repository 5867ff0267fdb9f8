"""What the link model has learned, kept in the store: a snapshot, and a log of the lessons since."""

import time
from collections.abc import Sequence
from dataclasses import replace

from focused.frontier.ledger import Ledger
from focused.links import Lesson, Strategy
from focused.relevance import Judge, Sample
from focused.store import Asked, News, Store

_LESSONS_PER_SNAPSHOT = 2000
_PAGES_FROM_OTHERS = 3000
"""After this many, a worker's own pages are a fair sample of the crawl."""
_LESSONS_PER_OWN_ONE, _LESSONS_PER_SECOND, _LESSONS_IN_A_ROW = 3, 10, 1000
"""How many of the others' lessons a worker learns. It skips the rest, or a page would cost more with every worker."""


def log_answer(ledger: Ledger, page: int, relevant: bool, by_a_person: bool = True) -> None:
    """Tell the workers of an answer. If the log still has the page's lesson, and it was wrong, it is taught again."""
    corrected = None
    if (packed := ledger.store.lessons.last_of(page)) and (lesson := Lesson.from_bytes(packed)).relevant != relevant:
        corrected = replace(lesson, score=float(relevant), relevant=relevant).to_bytes()
    if by_a_person or corrected:
        ledger.store.lessons.add_answer(page if by_a_person else None, corrected)


class Learning:
    def __init__(self, store: Store, worker: str, strategy: Strategy, judge: Judge) -> None:
        self._store = store
        self._worker = worker
        self._strategy = strategy
        self._judge = judge
        self._name = f"strategy {type(strategy).__module__}.{type(strategy).__qualname__}"
        self._learned = 0
        self._pages_from_others = 0
        self._allowance, self._allowance_at = float(_LESSONS_IN_A_ROW), time.monotonic()

    def save_for_readers(self) -> None:
        """At the closing, so that `explain` has no lessons to go through. A run learns them with its own judge."""
        self.catch_up(self.ask_news()())
        if state := self._strategy.state():
            self._store.set_blob(f"{self._name} for readers", self._learned.to_bytes(8) + state)

    def restore(self, as_a_reader: bool = False) -> None:
        """Take up the snapshot and the lessons after it. The judge is restored from the stored pages."""
        names = [self._name, f"{self._name} for readers"] if as_a_reader else [self._name]
        if snapshot := max(self._store.blob(name) or b"" for name in names):
            self._learned = int.from_bytes(snapshot[:8])
            self._strategy.restore(snapshot[8:])
        for seq, lesson in self._store.lessons.after(self._learned):
            self._learned = seq
            if lesson:
                self._strategy.learn(Lesson.from_bytes(lesson))

    def ask_news(self) -> Asked[list[News]]:
        return self._store.lessons.ask_news(self._learned, self._worker, self._pages_from_others < _PAGES_FROM_OTHERS)

    def catch_up(self, news: list[News]) -> None:
        """Learn what other workers and the user have taught since the last call. Call it before `teach`."""
        if news and news[0].seq > self._learned + 1 and self._has_fallen_behind_the_log():
            self.restore()
            return
        now = time.monotonic()
        own = sum(entry.worker == self._worker for entry in news)
        earned = _LESSONS_PER_OWN_ONE * own + _LESSONS_PER_SECOND * (now - self._allowance_at)
        self._allowance, self._allowance_at = min(self._allowance + earned, _LESSONS_IN_A_ROW), now
        lessons = []
        for entry in news:
            self._learned = entry.seq
            if entry.lesson and self._allowance < 1:
                continue
            self._allowance -= bool(entry.lesson)
            if entry.sample:
                self._pages_from_others += 1
                sample = Sample.from_bytes(entry.sample)
                sample.given_score = entry.given_score
                answer = None if entry.answer is None else bool(entry.answer)
                self._judge.observe(sample, seed=bool(entry.seed), answer=answer)
            if entry.lesson:
                lessons.append(Lesson.from_bytes(entry.lesson))
        if lessons:
            self._strategy.learn_all(lessons)
        if any(entry.worker == self._worker and entry.seq % _LESSONS_PER_SNAPSHOT == 0 for entry in news):
            self._store.set_blob(self._name, self._learned.to_bytes(8) + self._strategy.state())
            # Half a period stays, for workers that are behind.
            self._store.lessons.forget(self._learned - _LESSONS_PER_SNAPSHOT // 2)

    def _has_fallen_behind_the_log(self) -> bool:
        return int.from_bytes((self._store.blob(self._name) or b"")[:8]) > self._learned

    def teach(self, lessons: Sequence[Lesson], again: bool) -> None:
        """Log the lessons and learn them, unless this is a transaction that runs `again`."""
        if lessons and not again:
            self._strategy.learn_all(lessons)
        for lesson in lessons:
            page = lesson.candidate.id if lesson.outcome == "page" else None
            self._store.lessons.add(self._worker, page, lesson.to_bytes())
