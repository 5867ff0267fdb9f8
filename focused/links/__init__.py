"""Link strategies: in which order the waiting addresses are fetched."""

from focused.links._evidence import Candidate, Evidence, Lesson, Parent
from focused.links._scoring import ScoredLink, score_links
from focused.links._strategies import STRATEGIES, Strategy, load_strategy

__all__ = [
    "STRATEGIES",
    "Candidate",
    "Evidence",
    "Lesson",
    "Parent",
    "ScoredLink",
    "Strategy",
    "load_strategy",
    "score_links",
]
