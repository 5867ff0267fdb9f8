"""What the link model has learned, kept in the store: a snapshot, and a log of the lessons since."""

from collections.abc import Sequence
from dataclasses import replace

from focused.frontier.ledger import Ledger
from focused.links import Lesson, Strategy
from focused.relevance import Sample
from focused.store import REVIEWER, Asked, News, Store

_LESSONS_PER_SNAPSHOT = 2000
_PAGES_FROM_OTHERS = 3000  # After this many, a worker's own pages are a fair sample of the crawl.
# How many of the others' lessons a trade learns. It skips the rest, or a page would cost more with every worker.
_LESSONS_PER_TRADE, _LESSONS_PER_OWN_ONE = 32, 3


def log_answer(ledger: Ledger, page: int, relevant: bool, by_a_person: bool = True) -> None:
    """Tell the workers of an answer. If the log still has the page's lesson, and it was wrong, it is taught again."""
    corrected = None
    if (packed := ledger.store.lessons.last_of(page)) and (lesson := Lesson.from_bytes(packed)).relevant != relevant:
        corrected = replace(lesson, score=float(relevant), relevant=relevant).to_bytes()
    if by_a_person or corrected:
        ledger.store.lessons.add([(REVIEWER, page if by_a_person else None, corrected)])


class Learning:
    def __init__(self, store: Store, worker: str, strategy: Strategy) -> None:
        self._store, self._worker, self._strategy = store, worker, strategy
        self._name = f"strategy {type(strategy).__module__}.{type(strategy).__qualname__}"
        self._learned = self._pages_from_others = 0

    def save(self) -> None:
        """At the closing, so that `explain` and the next run have no lessons to go through."""
        self.catch_up(self.ask_news()())
        if state := self._strategy.state():
            self._store.set_blob(self._name, self._learned.to_bytes(8) + state)

    def restore(self) -> None:
        """Take up the snapshot and the lessons after it. The judge is restored from the stored pages."""
        if snapshot := self._store.blob(self._name):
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
        has_a_gap = news and news[0].seq > self._learned + 1
        if has_a_gap and int.from_bytes((self._store.blob(self._name) or b"")[:8]) > self._learned:
            self.restore()  # The log no longer has all that this worker has missed.
            return
        own, lessons = [entry.seq for entry in news if entry.worker == self._worker], list[Lesson]()
        for entry in news:
            self._learned = entry.seq
            if entry.worker != REVIEWER and len(lessons) >= _LESSONS_PER_TRADE + _LESSONS_PER_OWN_ONE * len(own):
                continue
            if entry.sample:
                self._pages_from_others += 1
                sample = replace(Sample.from_bytes(entry.sample), given_score=entry.given_score)
                answer = None if entry.answer is None else bool(entry.answer)
                self._strategy.judge.observe(sample, seed=bool(entry.seed), answer=answer)
            if entry.lesson:
                lessons.append(Lesson.from_bytes(entry.lesson))
        if lessons:
            self._strategy.learn_all(lessons)
        if any(seq % _LESSONS_PER_SNAPSHOT == 0 for seq in own):
            self._store.set_blob(self._name, self._learned.to_bytes(8) + self._strategy.state())
            # Half a period stays, for workers that are behind.
            self._store.lessons.forget(self._learned - _LESSONS_PER_SNAPSHOT // 2)

    def teach(self, lessons: Sequence[Lesson], again: bool) -> None:
        """Log the lessons and learn them, unless this is a transaction that runs `again`."""
        if lessons and not again:
            self._strategy.learn_all(lessons)
        self._store.lessons.add(
            [(self._worker, it.candidate.id if it.outcome == "page" else None, it.to_bytes()) for it in lessons]
        )
