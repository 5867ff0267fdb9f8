"""The strategies that don't learn, and choosing one."""

import pkgutil
from typing import TYPE_CHECKING

from focused.errors import InputError
from focused.links._evidence import Candidate
from focused.links._learned import Learned
from focused.links._strategy import Strategy

if TYPE_CHECKING:
    from focused.relevance import Judge

_GATE = 0.2
"""A keyword in the anchor or beside it passes, and a word that merely tends to come with the keywords doesn't."""
_BY_DEPTH = 0.001


def _nearer_first(score: float, candidate: Candidate) -> float:
    return (1 - _BY_DEPTH) * score + _BY_DEPTH / (1 + candidate.depth)


class BreadthFirst(Strategy):
    def priority(self, candidate: Candidate) -> float | None:
        return 1 / (1 + candidate.depth)

    def explain(self, candidate: Candidate) -> list[tuple[str, float]]:
        return [("its nearness to the seeds", 1 / (1 + candidate.depth))]


class Gated(BreadthFirst):
    def priority(self, candidate: Candidate) -> float | None:
        # What no page links to was asked for by a spider, and has no words to pass by.
        passes = candidate.evidence.best_link > _GATE or not candidate.evidence.parents
        return super().priority(candidate) if passes else None

    def explain(self, candidate: Candidate) -> list[tuple[str, float]]:
        gate = f"the best link's words, which must pass {_GATE}", candidate.evidence.best_link
        return [gate, *super().explain(candidate)]


class BestFirst(Strategy):
    patience = 0.5

    def priority(self, candidate: Candidate) -> float | None:
        return _nearer_first(candidate.evidence.best_parent, candidate)

    def explain(self, candidate: Candidate) -> list[tuple[str, float]]:
        return [("the score of the best page that links to it", candidate.evidence.best_parent)]


class Context(Strategy):
    """By the average link. By the best one, pages that everything links to would win on one lucky link."""

    patience = 0.5

    def priority(self, candidate: Candidate) -> float | None:
        return _nearer_first(candidate.evidence.mean_link, candidate)

    def explain(self, candidate: Candidate) -> list[tuple[str, float]]:
        return [("its anchors, the words around them and its address", candidate.evidence.mean_link)]


STRATEGIES: dict[str, type[Strategy]] = {
    "breadth_first": BreadthFirst,
    "gated": Gated,
    "best_first": BestFirst,
    "context": Context,
    "learned": Learned,
}


def load_strategy(name: str | None, judge: "Judge") -> Strategy:
    """A strategy by name or import path; None gives the default."""
    name = name or "learned"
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
