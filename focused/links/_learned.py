"""The default strategy."""

import logging
import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from focused.links._evidence import LAYOUT, SIZE, Candidate, Floats, Keys, Lesson
from focused.links._features import WORDINGS, Features, features
from focused.links._meaning import TopicMeaning
from focused.links._network import Network, load_network
from focused.links._records import Records, keys_of
from focused.links._sites import site_features
from focused.links._strategy import Strategy
from focused.text import word_embedder

if TYPE_CHECKING:
    from focused.relevance import Judge

logger = logging.getLogger(__name__)

_STATE_VERSION = b"\x05"
_BATCH = 1000
_SEMANTIC_WEIGHT = 4.0
"""The weight in the log odds of the anchor's sentence embedding, which is 0 without FOCUSED_SEMANTIC."""
_HUB_WEIGHT = 2
"""What a page reveals counts twice, since only an early fetch leaves budget to use it."""
_LIKELY_HUB = 0.1
"""A hub that is a longer shot than this is mostly a second list of what the first one showed."""
_LEAST_CHANCE = 0.025
"""Of a relevant page's link within its site. On an unusual site the network may be wrongly sure of a link."""
_PAGES_BEFORE_EXPLORING, _PAGES_PER_DEAD_SITE = 60, 2
_NOT_FITTED = {
    "semantic": ("the anchor's sentence embedding", 0.0),
    "way": ("the way to a new site", 0.0),
    "alive": ("how often links like it worked", 1.0),
}
"""The wording and the usual value of what counts beside the network's inputs."""


class Learned(Strategy):
    """Weighs the chances that a page is relevant, that it leads to relevant pages or other sites, and that it exists.

    A fitted network gives the first two from the pooled evidence, and from the records of the groups that the address
    belongs to: its site, its list, its role, its anchor's words and others. The records learn from every request.

    Args:
        judge: The crawl's scorer.
        network: By default the one that comes with the package.

    A subclass can adjust the result:

    >>> class NoQueries(Learned):
    ...     def priority(self, candidate):
    ...         return None if "?" in candidate.url else super().priority(candidate)
    """

    learns = True
    patience = 0.6
    tunnel = 0
    _dead_cost = 0.07
    """A dead link costs time and no budget. This is its cost against that of a page."""

    def __init__(self, judge: "Judge", network: Network | None = None) -> None:
        super().__init__(judge)
        self._network = network or load_network()
        self._records = Records()
        self._meaning = TopicMeaning(judge)
        self._pages_since_a_new_site = np.zeros(1, "<i8")
        self._arrays = [self._pages_since_a_new_site, *self._records.arrays, self._meaning.sums]

    def priority(self, candidate: Candidate) -> float | None:
        return float(self._weigh(self._features([candidate]))[0])

    def priorities(self, candidates: Sequence[Candidate]) -> Sequence[float | None]:
        if type(self).priority is not Learned.priority:
            return super().priorities(candidates)
        batches = (candidates[start : start + _BATCH] for start in range(0, len(candidates), _BATCH))
        return [priority for batch in batches for priority in self._weigh(self._features(batch)).tolist()]

    def _features(self, candidates: Sequence[Candidate]) -> Features:
        table, keys, names = _unpack(candidates)
        records = np.ascontiguousarray(self._records.of(keys).T)
        found = features(table, keys, records, self._records.total.tolist())
        found |= {name: nearness * found["english"] for name, nearness in self._meaning.features(names).items()}
        return found | site_features(found, records)

    def _chances(self, found: Features) -> NDArray[np.float64]:
        """That each page is relevant, and that it is a hub."""
        log_odds = self._network.log_odds(np.array([found[name] for name in WORDINGS]))
        log_odds[0] += _SEMANTIC_WEIGHT * found["semantic"]
        chances: NDArray[np.float64] = 1 / (1 + np.exp(-log_odds, dtype=np.float64))
        return chances

    def _weigh(self, found: Features) -> NDArray[np.float64]:
        (relevant, hub), alive = self._chances(found) * found["trust"], found["alive"]
        relevant += (1 - relevant) * _LEAST_CHANCE * found["parent"] * (1 - found["foreign"])
        hub *= hub / (hub + _LIKELY_HUB)
        worth: NDArray[np.float64] = 1 - (1 - relevant) * (1 - hub) ** _HUB_WEIGHT * (1 - found["way"])
        # A site that goes on giving must not hide all others, so untried ones gain while none is tried.
        if (overdue := self._pages_since_a_new_site.item() / _PAGES_BEFORE_EXPLORING) > 1:
            worth += (worth + 0.05) * min(overdue**3 - 1, 200) * found["new_site"] * alive
        return np.minimum(worth * alive / (alive + self._dead_cost * (1 - alive)), 1)

    def learn(self, lesson: Lesson) -> None:
        self._learn([lesson])

    def learn_all(self, lessons: Sequence[Lesson]) -> None:
        if type(self).learn is not Learned.learn:
            super().learn_all(lessons)
        elif lessons:
            self._learn(lessons)

    def _learn(self, lessons: Sequence[Lesson]) -> None:
        _, groups, names = _unpack([it.candidate for it in lessons])
        pages = self._pages_since_a_new_site.item()
        for lesson, keys in zip(lessons, groups, strict=True):
            if lesson.seed or not lesson.candidate.evidence.parents:
                keys[1:] = 0  # The user chose it, so it says nothing of how links turn out.
            is_new_site = self._records.add(keys, lesson)
            if lesson.outcome == "dead":
                # Exploring pays for its dead links, or it would go through them all.
                pages = max(0, pages - _PAGES_PER_DEAD_SITE * is_new_site)
            else:
                pages = 0 if is_new_site else pages + 1
        self._pages_since_a_new_site[0] = pages
        judged = [place for place, it in enumerate(lessons) if it.outcome == "page" and not it.listing]
        self._meaning.learn(names[judged], [lessons[place].score for place in judged])

    def state(self) -> bytes:
        return _STATE_VERSION + zlib.compress(b"".join(array.tobytes() for array in self._arrays), 1)

    def restore(self, state: bytes) -> None:
        if not state.startswith(_STATE_VERSION):
            logger.info("The link model was saved by another release, so it starts to learn afresh.")
            return
        packed, start = zlib.decompress(state[1:]), 0
        for array in self._arrays:
            array[...] = np.frombuffer(packed, array.dtype, array.size, start).reshape(array.shape)
            start += array.nbytes

    def explain(self, candidate: Candidate) -> list[tuple[str, float]]:
        """Each kind of evidence, with what it adds to the log odds against an average link."""
        usual = dict(zip(WORDINGS, zip(WORDINGS.values(), self._network.means, strict=True), strict=True)) | _NOT_FITTED
        kinds = list(dict.fromkeys(wording for wording, _ in usual.values()))
        found = self._features([candidate] * (len(kinds) + 1))
        for name, (wording, value) in usual.items():
            found[name][kinds.index(wording)] = value
        worth = self._weigh(found).clip(1e-9, 1 - 1e-9)
        *without, whole = np.log(worth / (1 - worth)).tolist()
        effects = [(kind, whole - it) for kind, it in zip(kinds, without, strict=True) if abs(whole - it) > 1e-4]
        return sorted((pair for pair in effects if pair[0]), key=lambda pair: -abs(pair[1]))


def _unpack(candidates: Sequence[Candidate]) -> tuple[np.ndarray, Keys, Floats]:
    """For each: its row of evidence, the keys of its groups, and the vector of its name."""
    table = np.frombuffer(b"".join([it.evidence.to_bytes()[:SIZE] for it in candidates]), LAYOUT)
    return table, keys_of([it.host for it in candidates], table), word_embedder().embed_rows(table["vectors"])
