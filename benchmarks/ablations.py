"""The `learned` strategy with one thing taken away, for `harvest.py`: FOCUSED_STRATEGY=ablations.WithoutAnchor."""

from fnmatch import fnmatch

import numpy as np

from focused.links import Learned
from focused.links._features import FEATURES


class _Without(Learned):
    hidden = ""
    """Patterns for the names of features."""

    def __init__(self, judge):
        super().__init__(judge)
        patterns = self.hidden.split()
        self._shown = np.array([not any(fnmatch(name, it) for it in patterns) for name in FEATURES], np.float32)

    def _features(self, candidates):
        return super()._features(candidates) * self._shown


class WithoutAnchor(_Without):
    """The anchor's match with the topic"""

    hidden = "anchor best_anchor first_impression"


class WithoutContext(_Without):
    """The surrounding words and the heading"""

    hidden = "context best_context heading"


class WithoutAddress(_Without):
    """The address: its words, its form and where it lies"""

    hidden = "address *:address_words *:folder_words *:shape path_depth index_like numbered query file below above"


class WithoutSpecificity(_Without):
    """How specific the anchor is"""

    hidden = "anchor_words rarest_word commonest_word title_case mentions"


class WithoutVocabulary(_Without):
    """The link's words in the texts of fetched pages"""

    hidden = "topical:* common:* *_topical"


class WithoutParents(_Without):
    """The relevance of the linking pages, and the distance from the seeds"""

    hidden = "parent relevant_parents specificity portal depth misses"


class WithoutPlace(_Without):
    """The link's place in its page, and the number of links there"""

    hidden = "position in_list in_navigation fan_out listing listed"


class WithoutRecords(_Without):
    """The records of sites, directories, anchors and neighbouring links"""

    hidden = "record:* led:* company"


class WithoutDeadLinks(_Without):
    """The records of dead links"""

    hidden = "alive:*"


class WithoutHubs(Learned):
    """The worth of hubs"""

    def _chances(self, rows):
        return super()._chances(rows) * (1, 0, 1)


class WithoutAdjusting(Learned):
    """Learning the weights during the crawl"""

    def _adjust(self, row, score):
        pass


class WithoutLearning(Learned):
    """All learning"""

    def learn(self, lesson):
        pass


ALL = [it for name, it in list(globals().items()) if name.startswith("Without")]
