"""The strategies that don't learn, and the base of all."""

import pkgutil
from collections.abc import Sequence
from typing import TYPE_CHECKING

from focused.errors import InputError
from focused.links._evidence import Candidate, Lesson

if TYPE_CHECKING:
    from focused.relevance import Judge


class Strategy:
    """Orders the frontier. A subclass needs only `priority`."""

    learns = False
    """Whether a priority can change without new evidence, so that what waits must be scored again."""
    patience = 0.0
    """A free host idles while a prompt but busy one offers more than its best priority divided by this."""

    def __init__(self, judge: "Judge") -> None:
        self.judge = judge

    def priority(self, candidate: Candidate) -> float | None:
        """Between 0 and 1, the highest first. None leaves the address unfetched until more links point to it."""
        raise NotImplementedError

    def priorities(self, candidates: Sequence[Candidate]) -> Sequence[float | None]:
        return [self.priority(candidate) for candidate in candidates]

    def learn(self, lesson: Lesson) -> None:
        """Called once for each fetched address, whichever worker fetched it."""

    def state(self) -> bytes:
        """What has been learned, for `restore`."""
        return b""

    def restore(self, state: bytes) -> None:
        """Take up what `state` gave in an earlier run."""

    def explain(self, candidate: Candidate) -> list[tuple[str, float]]:
        """The evidence behind the priority, in words, each with its weight."""
        return []


class BreadthFirst(Strategy):
    def priority(self, candidate: Candidate) -> float | None:
        return 1 / (1 + candidate.depth)


class Gated(BreadthFirst):
    def priority(self, candidate: Candidate) -> float | None:
        return super().priority(candidate) if candidate.evidence.best_link > 0.05 else None


class BestFirst(Strategy):
    patience = 0.5

    def priority(self, candidate: Candidate) -> float | None:
        return candidate.evidence.best_parent


class Context(Strategy):
    patience = 0.5

    def priority(self, candidate: Candidate) -> float | None:
        return candidate.evidence.best_link


STRATEGIES: dict[str, type[Strategy]] = {
    "breadth_first": BreadthFirst,
    "gated": Gated,
    "best_first": BestFirst,
    "context": Context,
}


def load_strategy(name: str | None, judge: "Judge") -> Strategy:
    """A strategy by name or import path; None gives the default."""
    name = name or "context"
    if name in STRATEGIES:
        return STRATEGIES[name](judge)
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"Unknown strategy {name!r} ({error}). Give {', '.join(STRATEGIES)} or an import path."
        ) from error
    if not (isinstance(found, type) and issubclass(found, Strategy)):
        raise InputError(f"The strategy {name} must be a subclass of focused.links.Strategy.")
    return found(judge)
