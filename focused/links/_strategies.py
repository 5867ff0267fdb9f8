"""The strategies that don't learn, and choosing one."""

import pkgutil
from typing import TYPE_CHECKING

from focused.errors import InputError
from focused.links._evidence import Candidate
from focused.links._learned import Learned
from focused.links._strategy import Strategy

if TYPE_CHECKING:
    from focused.relevance import Judge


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
