"""The base of all strategies."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from focused.links._evidence import Candidate, Lesson

if TYPE_CHECKING:
    from focused.relevance import Judge


class Strategy:
    """Orders the frontier. A subclass needs only `priority`."""

    learns = False
    """Whether a priority can change without new evidence, so that what waits must be scored again."""
    patience = 0.0
    """A free host idles while a prompt but busy one offers more than its best priority divided by this."""
    tunnel = 3
    """After how many irrelevant pages in a row a path is given up, unless `FOCUSED_TUNNEL` is set. 0 is never."""

    def __init__(self, judge: "Judge") -> None:
        self.judge = judge

    def priority(self, candidate: Candidate) -> float | None:
        """Between 0 and 1, the highest first. None leaves the address unfetched until more links point to it."""
        raise NotImplementedError

    def priorities(self, candidates: Sequence[Candidate]) -> Sequence[float | None]:
        return [self.priority(candidate) for candidate in candidates]

    def learn(self, lesson: Lesson) -> None:
        """Called once for each fetched address. Of other workers' addresses, a large fleet gives it a sample."""

    def learn_all(self, lessons: Sequence[Lesson]) -> None:
        for lesson in lessons:
            self.learn(lesson)

    def state(self) -> bytes:
        """What has been learned, for `restore`."""
        return b""

    def restore(self, state: bytes) -> None:
        """Take up what `state` gave in an earlier run."""

    def explain(self, candidate: Candidate) -> list[tuple[str, float]]:
        """The evidence behind the priority, in words, each with its weight."""
        return []
