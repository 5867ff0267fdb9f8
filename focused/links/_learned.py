"""The default strategy."""

import logging
import math
import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from focused.links._evidence import Candidate, Lesson
from focused.links._features import FEATURES, features, unpack
from focused.links._prior import PRIOR
from focused.links._records import Floats, Records, Vocabulary
from focused.links._strategy import Strategy

if TYPE_CHECKING:
    from focused.relevance import Judge

logger = logging.getLogger(__name__)

_STATE_VERSION = 1
_WEIGHED = np.array([FEATURES.index(name) for name in PRIOR])
_ALIVE = {"alive:site": 1.0, "alive:directory": 0.5, "alive:shape": 0.3, "alive:block": 0.4, "bias": 1.5}

_HUB_WORTH = 4.0
"""What a page that leads to many relevant ones is worth, in relevant pages."""
_DEAD_COST = 0.3
"""A dead link costs time and no budget. This is its cost against that of a page."""
_VARIANCE, _BIAS_VARIANCE, _DRIFT = 0.025, 0.7, 0.002
_LEAST_CURVATURE = 0.05
_PAGES_BEFORE_CURIOSITY, _MOST_CURIOSITY = 25, 200.0
_PAGES_TO_KNOW_A_SITE = 2
_WORTH_A_LOOK = 0.35
"""Curiosity ends only with a page, so it must pass over links that are likely dead."""
_UNTRIED_SITE = FEATURES.index("untried:site")


def _is_little_known(rows: Floats) -> NDArray[np.bool_]:
    return rows[:, _UNTRIED_SITE] > 1 / (_PAGES_TO_KNOW_A_SITE + 0.5)


class Learned(Strategy):
    """Weighs the chances that a page is relevant, that it leads to relevant pages, and that its link works.

    Each is a logistic model over the pooled evidence and the records of the groups that the address belongs to. The
    records learn from every request. So do the weights for relevance, which start from `PRIOR` and move as an
    extended Kalman filter moves them: fast where they are unsure, and with no learning rate to set.
    """

    learns = True
    patience = 0.5

    def __init__(self, judge: "Judge") -> None:
        super().__init__(judge)
        self._records = Records()
        self._vocabulary = Vocabulary()
        self._weights = np.array([weight.relevant for weight in PRIOR.values()], "<f8")
        variances = np.diag([_BIAS_VARIANCE if name == "bias" else _VARIANCE for name in PRIOR])
        self._covariance = variances.astype("<f8")
        self._drift = _DRIFT * variances
        self._run = np.zeros(3, "<i8")
        """The site of the last page, how many in a row came from it, and how many from sites that were known."""
        self._models = np.zeros((len(FEATURES), 3), np.float32)
        self._models[_WEIGHED, :2] = [(weight.relevant, weight.hub) for weight in PRIOR.values()]
        self._models[[FEATURES.index(name) for name in _ALIVE], 2] = list(_ALIVE.values())

    def priority(self, candidate: Candidate) -> float | None:
        return self._priorities([candidate])[0]

    def priorities(self, candidates: Sequence[Candidate]) -> Sequence[float | None]:
        if type(self).priority is not Learned.priority:  # A subclass has its own say.
            return super().priorities(candidates)
        return self._priorities(candidates) if candidates else []

    def _priorities(self, candidates: Sequence[Candidate]) -> list[float]:
        rows = self._features(candidates)
        relevant, hub, alive = self._chances(rows).T
        worth = (relevant + _HUB_WORTH * hub) * alive / (alive + _DEAD_COST * (1 - alive))
        worth *= np.where(alive > _WORTH_A_LOOK, self._curiosity(candidates, rows), 1.0)
        priorities: list[float] = (worth / (1 + worth)).tolist()
        return priorities

    def _curiosity(self, candidates: Sequence[Candidate], rows: Floats) -> NDArray[np.float64] | float:
        """Other sites gain while one has every request, and little-known sites while the known ones have."""
        site, run, since_new = self._run.tolist()
        if max(run, since_new) <= _PAGES_BEFORE_CURIOSITY:
            return 1.0
        waited = np.maximum(run * (unpack(candidates)["keys"][:, 0] != site), since_new * _is_little_known(rows))
        gain: NDArray[np.float64] = np.clip((waited / _PAGES_BEFORE_CURIOSITY) ** 3, 1, _MOST_CURIOSITY)
        return gain

    def _features(self, candidates: Sequence[Candidate]) -> Floats:
        return features(candidates, self._records, self._vocabulary)

    def _chances(self, rows: Floats) -> NDArray[np.float64]:
        chances: NDArray[np.float64] = 1 / (1 + np.exp(-(rows @ self._models), dtype=np.float64))
        return chances

    def learn(self, lesson: Lesson) -> None:
        candidate, fetched = lesson.candidate, lesson.outcome != "dead"
        # A seed was the user's choice, and says nothing of how links turn out.
        if not lesson.seed and candidate.evidence.parents:
            keys = unpack([candidate])["keys"][0]
            if fetched:
                rows = self._features([candidate])
                self._adjust(rows[0, _WEIGHED].astype(np.float64), lesson.score)
                self._records.remember(candidate.id, keys)
                self._run[1:] *= self._run[0] == keys[0], not _is_little_known(rows)[0]
                self._run[1:] += 1
                self._run[0] = keys[0]
            self._records.add(keys, fetched, lesson.score)
            if lesson.relevant and candidate.parent is not None:
                self._records.credit(candidate.parent)
        if lesson.terms:
            self._vocabulary.add(np.frombuffer(lesson.terms, "<u4"), lesson.score)

    def _adjust(self, row: NDArray[np.float64], score: float) -> None:
        expected = 0.5 + 0.5 * math.tanh(self._weights @ row / 2)
        curvature = max(expected * (1 - expected), _LEAST_CURVATURE)
        direction = self._covariance @ row
        damping = 1 + curvature * (row @ direction)
        self._weights += direction * ((score - expected) / damping)
        self._covariance -= np.outer(direction, direction) * (curvature / damping)
        # The frontier changes as the crawl goes on, so certainty wears off, back toward that of the start.
        self._covariance *= 1 - _DRIFT
        self._covariance += self._drift
        self._models[_WEIGHED, 0] = self._weights

    @property
    def _arrays(self) -> list[NDArray[np.generic]]:
        return [self._weights, self._covariance, self._run, *self._records.arrays, *self._vocabulary.arrays]

    def state(self) -> bytes:
        return bytes([_STATE_VERSION]) + zlib.compress(b"".join(array.tobytes() for array in self._arrays), 1)

    def restore(self, state: bytes) -> None:
        packed = zlib.decompress(state[1:]) if state[:1] == bytes([_STATE_VERSION]) else b""
        if len(packed) != sum(array.nbytes for array in self._arrays):
            logger.warning("The link model was saved by another release, so it starts to learn afresh.")
            return
        offset = 0
        for array in self._arrays:
            array[...] = np.frombuffer(packed, array.dtype, array.size, offset).reshape(array.shape)
            offset += array.nbytes
        self._models[_WEIGHED, 0] = self._weights

    def explain(self, candidate: Candidate) -> list[tuple[str, float]]:
        """Each kind of evidence, with what it adds to the log odds behind the priority."""
        row = self._features([candidate])[0]
        relevant, hub, alive = self._chances(row)
        hub_share = _HUB_WORTH * hub / (relevant + _HUB_WORTH * hub)
        effects = row * (self._models @ np.array([1 - hub_share, hub_share, _DEAD_COST * (1 - alive)]))
        found: dict[str, float] = {}
        for name, effect in zip(FEATURES, effects.tolist(), strict=True):
            if effect and name != "bias":
                wording = PRIOR[name].wording if name in PRIOR else "how often links like it worked"
                found[wording] = found.get(wording, 0.0) + effect
        return sorted(found.items(), key=lambda pair: -abs(pair[1]))
