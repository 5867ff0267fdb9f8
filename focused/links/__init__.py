"""Link strategies: in which order the waiting addresses are fetched."""

from focused.links._evidence import Candidate, Evidence, Lesson
from focused.links._learned import Learned
from focused.links._pooling import SURVEY_FROM_PAGE, Parent, Pooling, Target, index_priority
from focused.links._scoring import ScoredLink, score_links
from focused.links._strategies import STRATEGIES, load_strategy
from focused.links._strategy import Strategy

__all__ = [
    "STRATEGIES",
    "SURVEY_FROM_PAGE",
    "Candidate",
    "Evidence",
    "Learned",
    "Lesson",
    "Parent",
    "Pooling",
    "ScoredLink",
    "Strategy",
    "Target",
    "index_priority",
    "load_strategy",
    "score_links",
]
