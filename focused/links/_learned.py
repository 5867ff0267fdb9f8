"""The default strategy."""

import logging
import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from focused.links._evidence import Candidate, Floats, Lesson
from focused.links._features import FEATURES, PLACES, features, unpack
from focused.links._inputs import WORDINGS
from focused.links._meaning import TopicMeaning
from focused.links._network import bundled_network
from focused.links._records import Records, keys_of
from focused.links._strategy import Strategy
from focused.links._surveys import SURVEY_FROM_PAGE
from focused.text import word_embedder

if TYPE_CHECKING:
    from focused.relevance import Judge

logger = logging.getLogger(__name__)

_STATE_VERSION = 4
_BATCH = 1000

# The corpora's dead links are an accident of how they were saved, so these weights are set and not fitted.
_ALIVE = {"alive:site": 1.0, "alive:directory": 0.5, "alive:shape": 0.3, "alive:list": 0.3, "alive:role": 0.3}
_ALIVE_WEIGHTS = np.array([_ALIVE.get(name, 0.0) for name in FEATURES], np.float32)
_ALIVE_BIAS = 1.5
_DEAD_COST = 0.4
"""A dead link costs time and no budget. This is its cost against that of a page."""
_SEMANTIC_WEIGHT = 4.0
"""The weight in the log odds of the anchor's sentence embedding, which is 0 without FOCUSED_SEMANTIC."""
_PAGES_BEFORE_EXPLORING = 60
_HUB_WEIGHT, _WAY_WEIGHT = 2, 2
"""What a page reveals counts twice, since only an early fetch leaves budget to use it."""
_LIKELY_HUB = 0.04
"""A hub that is a longer shot than this is mostly a second list of what the first one showed."""
_LEAST_CHANCE = 0.05
"""Of a relevant page's link within its site, however little its words say."""
_UNREAD_POST = 0.04
"""Half the links between blogs are citations in posts. Nothing tells which post has one, so the fit can't learn it."""


class Prediction(NamedTuple):
    """What is expected of some candidates. Each array has an entry for each."""

    rows: Floats
    relevant: NDArray[np.float64]
    priorities: NDArray[np.float64]


class Learned(Strategy):
    """Weighs the chances that a page is relevant, that it leads to relevant pages or sites, and that its link works.

    A fitted network gives the first three from the pooled evidence, and from the records of the groups that the address
    belongs to: its site, its list, its role, its anchor's words and others. The records learn from every request.

    Args:
        judge: The crawl's scorer.

    A subclass can adjust the result:

    >>> class NoQueries(Learned):
    ...     def priority(self, candidate):
    ...         return None if "?" in candidate.url else super().priority(candidate)
    """

    learns = True
    patience = 0.6
    tunnel = 0

    def __init__(self, judge: "Judge") -> None:
        super().__init__(judge)
        self._network = bundled_network()
        self._records = Records()
        self._meaning = TopicMeaning(judge)
        self._pages_since_a_new_site = np.zeros(1, "<i8")

    def priority(self, candidate: Candidate) -> float | None:
        return float(self._predict([candidate]).priorities[0])

    def priorities(self, candidates: Sequence[Candidate]) -> Sequence[float | None]:
        if type(self).priority is not Learned.priority:
            return super().priorities(candidates)
        batches = (candidates[start : start + _BATCH] for start in range(0, len(candidates), _BATCH))
        return [priority for batch in batches for priority in self._predict(batch).priorities.tolist()]

    def _features(self, candidates: Sequence[Candidate]) -> Floats:
        table = unpack(candidates)
        keys = keys_of([it.host for it in candidates], table)
        meanings = self._meaning.features(word_embedder().embed_rows(table["words"]))
        records, total = self._records.of(keys), self._records.total.tolist()
        return features(candidates, table, keys, records, total, meanings, self.judge.trained)

    def _predict(self, candidates: Sequence[Candidate]) -> Prediction:
        rows = self._features(candidates)
        relevant, worth, alive = self._weigh(rows)
        # A site that goes on giving must not hide all others, so untried ones gain while none is tried.
        overdue = int(self._pages_since_a_new_site[0]) / _PAGES_BEFORE_EXPLORING
        if overdue > 1:
            worth += (worth + 0.05) * min(overdue**3 - 1, 200) * rows[:, PLACES["new_site"]] * (alive > 0.5)
        return Prediction(rows, relevant, np.minimum(worth, 1.0))

    def _weigh(self, rows: Floats) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
        """The chance that each page is relevant, its worth from 0 to 1, and the chance that its link works."""
        log_odds = self._network.log_odds(rows)
        log_odds[:, 0] += _SEMANTIC_WEIGHT * rows[:, PLACES["semantic"]]
        relevant, hub, way = _logistic(log_odds).T
        relevant = np.maximum(relevant, _LEAST_CHANCE * rows[:, PLACES["parent"]] * (1 - rows[:, PLACES["foreign"]]))
        # When nothing else promises more, the posts of promising sites are read, the least read site's first.
        is_post = rows[:, PLACES["role:page"]] + rows[:, PLACES["role:about"]]
        is_promising = rows[:, PLACES["tried:site"]] > np.log(SURVEY_FROM_PAGE + 0.5)
        way += (1 - way) * _UNREAD_POST * is_post * is_promising * np.exp(-0.7 * rows[:, PLACES["tried:site_role"]])
        hub *= hub / (hub + _LIKELY_HUB)
        worth = 1 - (1 - relevant) * (1 - hub) ** _HUB_WEIGHT * (1 - way) ** _WAY_WEIGHT
        alive = _logistic(rows @ _ALIVE_WEIGHTS + _ALIVE_BIAS)
        return relevant, worth * alive / (alive + _DEAD_COST * (1 - alive)), alive

    def learn(self, lesson: Lesson) -> None:
        self._learn([lesson])

    def learn_all(self, lessons: Sequence[Lesson]) -> None:
        if type(self).learn is not Learned.learn:
            super().learn_all(lessons)
        elif lessons:
            self._learn(lessons)

    def _learn(self, lessons: Sequence[Lesson]) -> None:
        table = unpack([it.candidate for it in lessons])
        groups = keys_of([it.candidate.host for it in lessons], table)
        for lesson, keys, name in zip(lessons, groups, word_embedder().embed_rows(table["words"]), strict=True):
            if lesson.seed or not lesson.candidate.evidence.parents:
                keys[1:] = 0  # The user chose it, so it says nothing of how links turn out.
            if lesson.outcome == "dead":
                self._records.add_failure(keys)
                continue
            is_first = self._records.add_page(keys, lesson.score, lesson.listing, lesson.relevant)
            self._pages_since_a_new_site[0] = 0 if is_first else self._pages_since_a_new_site[0] + 1
            if lesson.outcome == "page" and not lesson.listing:
                self._meaning.learn(name, lesson.score)

    @property
    def _arrays(self) -> list[NDArray[np.generic]]:
        return [self._pages_since_a_new_site, *self._records.arrays, *self._meaning.arrays]

    def state(self) -> bytes:
        return bytes([_STATE_VERSION]) + zlib.compress(b"".join(array.tobytes() for array in self._arrays), 1)

    def restore(self, state: bytes) -> None:
        if state[:1] != bytes([_STATE_VERSION]):
            logger.info("The link model was saved by another release, so it starts to learn afresh.")
            return
        packed, start = zlib.decompress(state[1:]), 0
        for array in self._arrays:
            array[...] = np.frombuffer(packed, array.dtype, array.size, start).reshape(array.shape)
            start += array.nbytes

    def explain(self, candidate: Candidate) -> list[tuple[str, float]]:
        """Each kind of evidence, with what it adds to the log odds against an average link."""
        usual = dict(zip(self._network.inputs.tolist(), self._network.means.tolist(), strict=True))
        wordings = {name: WORDINGS[name] for name in usual if WORDINGS[name]}
        wordings |= dict.fromkeys(_ALIVE, "how often links like it worked")
        wordings["semantic"] = "the anchor's sentence embedding"
        kinds = list(dict.fromkeys(wordings.values()))
        rows = np.repeat(self._features([candidate]), len(kinds) + 1, axis=0)
        for name, wording in wordings.items():
            rows[kinds.index(wording), PLACES[name]] = usual.get(name, 0.0)
        worth = self._weigh(rows)[1].clip(1e-9, 1 - 1e-9)
        *without, whole = np.log(worth / (1 - worth)).tolist()
        effects = [(kind, whole - it) for kind, it in zip(kinds, without, strict=True) if abs(whole - it) > 1e-4]
        return sorted(effects, key=lambda pair: -abs(pair[1]))


def _logistic(log_odds: Floats) -> NDArray[np.float64]:
    chances: NDArray[np.float64] = 1 / (1 + np.exp(-log_odds, dtype=np.float64))
    return chances
