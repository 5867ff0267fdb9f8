"""The default strategy."""

import logging
import zlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from focused.links._evidence import KEYS, Candidate, Lesson, key
from focused.links._features import FEATURES, features, unpack
from focused.links._inputs import WORDINGS
from focused.links._meaning import Names, TopicMeaning
from focused.links._network import Network, bundled_network
from focused.links._paths import list_address
from focused.links._records import (
    EXPECTED_LED,
    HUB_DECAY,
    LED,
    RECENT,
    RECENT_EXPECTED,
    RECENT_RELEVANT,
    Floats,
    Records,
)
from focused.links._strategy import Strategy
from focused.text import WordEmbedder

if TYPE_CHECKING:
    from focused.relevance import Judge

logger = logging.getLogger(__name__)

_STATE_VERSION = 3
_TOKEN_DIMENSIONS_2 = 256
"""In version 2, each embedding began with that of a second embedder."""
_STATE_BYTES_1, _RECORDS_IN_STATE_1 = 1_916_480, slice(32_280, 867_896)
_BATCH = 2000

_ALIVE = {"alive:site": 1.0, "alive:directory": 0.5, "alive:shape": 0.3, "alive:block": 0.4}
_ALIVE_WEIGHTS = np.array([_ALIVE.get(name, 0.0) for name in FEATURES], np.float32)
_ALIVE_BIAS = 1.5
_DEAD_COST = 0.4
"""A dead link costs time and no budget. This is its cost against that of a page."""
_SEMANTIC_WEIGHT = 4.0
"""The weight in the log odds of the anchor's sentence embedding, which is 0 without FOCUSED_SEMANTIC."""
_CORRECTED_BY = [KEYS.index(kind) for kind in ("site", "shape", "slot", "list")]
_SLOT = _CORRECTED_BY.index(KEYS.index("slot"))
_SURPRISE_WEIGHT, _MAX_HUB_SURPRISE, _PRIOR_CREDIT = 0.75, 0.3, 0.4
_LIKELY_HUB = 0.12
_NAMED_LIST_CHANCE = 0.7
"""The least chance of being a hub for a tag page that is named after a keyword."""
_LISTING_NAME, _LIST = FEATURES.index("listing:last_step"), KEYS.index("list")
_ENTRIES_PER_PAGE = 6

_PAGES_BEFORE_EXPLORING, _MAX_EXPLORATION_BONUS = 40, 200.0
_PAGES_TO_KNOW_A_SITE = 2
_WORTH_OF_A_NEW_SITE = 0.08
"""Beside a rich site the network thinks next to nothing of a plain link to another, so the bonus starts from this."""
_MIN_ALIVE_CHANCE_TO_EXPLORE = 0.35
"""Links less likely to work get no exploration bonus. Only a fetched page ends the bonus, so dead links would keep it
forever."""
_SEMANTIC, _LIST_NEWS, _FIRST_PAGE, _UNTRIED_SITE = map(
    FEATURES.index, ("semantic", "list_news", "first_page", "untried:site")
)


class Prediction(NamedTuple):
    """What is expected of some candidates. Each array has an entry for each."""

    rows: Floats
    relevant: NDArray[np.float64]
    priorities: NDArray[np.float64]


class Learned(Strategy):
    """Weighs the chances that a page is relevant, that it leads to relevant pages, and that its link works.

    A fitted network gives the first two from the pooled evidence, and from the records of the groups that the address
    belongs to: its site, its list, its slot in the template and others. The records learn from every request.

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
        self._records = Records()
        self._meaning = TopicMeaning(judge)
        self._names = Names()
        self._pages_since_a_new_site = np.zeros(1, "<i8")

    @property
    def _network(self) -> Network:
        return bundled_network()

    def priority(self, candidate: Candidate) -> float | None:
        return float(self._predict([candidate]).priorities[0])

    def priorities(self, candidates: Sequence[Candidate]) -> Sequence[float | None]:
        if type(self).priority is not Learned.priority:
            return super().priorities(candidates)
        batches = (candidates[start : start + _BATCH] for start in range(0, len(candidates), _BATCH))
        return [priority for batch in batches for priority in self._predict(batch).priorities.tolist()]

    def _features(self, candidates: Sequence[Candidate]) -> tuple[Floats, Floats]:
        """Their rows of `FEATURES`, and the records of their groups."""
        packed = unpack(candidates)
        records, total = self._records.of(packed["keys"]), self._records.total.tolist()
        meanings = self._meaning.features(self._names.of(candidates))
        return features(candidates, packed, records, total, meanings, self.judge.trained), records

    def _predict(self, candidates: Sequence[Candidate]) -> Prediction:
        rows, records = self._features(candidates)
        log_odds = self._network.log_odds(rows)
        as_pages, as_hubs = self._surprise(records)
        relevant = _logistic(log_odds[:, 0] + _SEMANTIC_WEIGHT * rows[:, _SEMANTIC] + as_pages)
        hub = self._hub_worth(rows, records, _logistic(log_odds[:, 1]), as_hubs)
        alive = _logistic(rows @ _ALIVE_WEIGHTS + _ALIVE_BIAS)
        worth = (relevant + (1 - relevant) * hub) * alive / (alive + _DEAD_COST * (1 - alive))
        return Prediction(rows, relevant, np.minimum(worth + self._exploration_bonus(rows, worth, alive), 1.0))

    def _surprise(self, records: Floats) -> tuple[Floats, Floats]:
        """How much better than the network expected the groups have done, as pages and as hubs, in log odds.

        It is what makes a crawl leave a site that has run dry, however good its links still look. Only a slot of
        the template gains by doing better: keywords also match a course's homework, and the crawl would dig into it.
        """
        own = records[:, _CORRECTED_BY].transpose(2, 0, 1)
        pages, found, expected = own[RECENT], own[RECENT_RELEVANT], own[RECENT_EXPECTED]
        as_pages = np.log((found + 1) / (expected + 1) * (pages - expected + 1) / (pages - found + 1))
        as_hubs = np.log((own[LED] + _PRIOR_CREDIT) / (own[EXPECTED_LED] + _PRIOR_CREDIT))
        most = np.maximum(as_pages[:, _SLOT], 0) / len(_CORRECTED_BY)
        as_pages = _SURPRISE_WEIGHT * np.minimum(as_pages.mean(axis=1), most)
        return as_pages, np.minimum(as_hubs, _MAX_HUB_SURPRISE).mean(axis=1)

    def _hub_worth(
        self, rows: Floats, records: Floats, chance: NDArray[np.float64], surprise: Floats
    ) -> NDArray[np.float64]:
        """What a page that is not relevant is worth for its links, from 0 to 1."""
        named = _NAMED_LIST_CHANCE * np.maximum(rows[:, _LISTING_NAME], 0) ** 3
        chance = np.minimum(np.maximum(chance, named) * np.exp(surprise), 1.0)
        # A likely hub is fetched early, while there is budget left for what it reveals. A long shot is worth less.
        worth: NDArray[np.float64] = (1 - (1 - chance) ** 2) * np.minimum(chance / _LIKELY_HUB, 1.0)
        return np.maximum(worth, _worth_of_next_page(rows, records[:, _LIST]), out=worth)

    def _exploration_bonus(
        self, rows: Floats, worth: NDArray[np.float64], alive: NDArray[np.float64]
    ) -> NDArray[np.float64] | float:
        """Little-known sites gain while every page comes from the known ones."""
        growth = min((int(self._pages_since_a_new_site[0]) / _PAGES_BEFORE_EXPLORING) ** 3, _MAX_EXPLORATION_BONUS) - 1
        if growth <= 0:
            return 0.0
        unexplored = _is_little_known(rows) & (alive > _MIN_ALIVE_CHANCE_TO_EXPLORE)
        return np.where(unexplored, (worth + _WORTH_OF_A_NEW_SITE) * growth, 0.0)

    def learn(self, lesson: Lesson) -> None:
        candidate = lesson.candidate
        # A seed was the user's choice, and says nothing of how links turn out.
        if not lesson.seed and candidate.evidence.parents:
            self._add_to_records(lesson)
        if lesson.outcome == "page" and not lesson.listing:
            self._meaning.learn(self._names.of([candidate])[0], lesson.score)

    def _add_to_records(self, lesson: Lesson) -> None:
        candidate = lesson.candidate
        keys = unpack([candidate])["keys"][0]
        if lesson.outcome == "dead":
            self._records.add_failure(keys)
            return
        rows, _ = self._features([candidate])
        relevant, hub = _logistic(self._network.log_odds(rows)[0]).tolist()
        score = 0.0 if lesson.listing else lesson.score
        if lesson.relevant and not lesson.listing:
            self._records.credit(int(keys[_LIST]))
        self._records.add_page(keys, key(list_address(candidate.url)), score, lesson.listing, (relevant, hub))
        self._pages_since_a_new_site[0] = 0 if _is_little_known(rows)[0] else self._pages_since_a_new_site[0] + 1

    @property
    def _arrays(self) -> list[NDArray[np.generic]]:
        return [self._pages_since_a_new_site, *self._records.arrays, *self._meaning.arrays]

    def state(self) -> bytes:
        return bytes([_STATE_VERSION]) + zlib.compress(b"".join(array.tobytes() for array in self._arrays), 1)

    def restore(self, state: bytes) -> None:
        version = state[0] if state else 0
        packed = zlib.decompress(state[1:]) if version in (1, 2, _STATE_VERSION) else b""
        if version == 2:
            packed = _without_token_vectors(packed)
        if version == 1 and len(packed) == _STATE_BYTES_1:
            self._records.restore_version_1(packed[_RECORDS_IN_STATE_1])
        elif len(packed) == sum(array.nbytes for array in self._arrays):
            start = 0
            for array in self._arrays:
                array[...] = np.frombuffer(packed, array.dtype, array.size, start).reshape(array.shape)
                start += array.nbytes
        else:
            logger.warning("The link model was saved by another release, so it starts to learn afresh.")

    def explain(self, candidate: Candidate) -> list[tuple[str, float]]:
        """Each kind of evidence, with what it adds to the log odds against an average link."""
        network = self._network
        wordings = {name: WORDINGS[name] for name in network.inputs if WORDINGS[name]}
        wordings |= dict.fromkeys(_ALIVE, "how often links like it worked")
        wordings["semantic"] = "the anchor's sentence embedding"
        usual = dict(zip(network.inputs, network.means.tolist(), strict=True))
        kinds = list(dict.fromkeys(wordings.values()))
        rows = np.repeat(self._features([candidate])[0], len(kinds) + 1, axis=0)
        for name, wording in wordings.items():
            rows[kinds.index(wording), FEATURES.index(name)] = usual.get(name, 0.0)
        log_odds = network.log_odds(rows)
        log_odds[:, 0] += _SEMANTIC_WEIGHT * rows[:, _SEMANTIC]
        relevant, hub = _logistic(log_odds[-1])
        shares = np.array([relevant, (1 - relevant) * hub]) / (relevant + (1 - relevant) * hub)
        *without, whole = (log_odds @ shares + _DEAD_COST * (rows @ _ALIVE_WEIGHTS)).tolist()
        effects = [(kind, whole - it) for kind, it in zip(kinds, without, strict=True) if abs(whole - it) > 1e-4]
        return sorted(effects, key=lambda pair: -abs(pair[1]))


def _without_token_vectors(packed: bytes) -> bytes:
    """A state of version 2 ends with two sums of embeddings, two counts and a regression's weights."""
    skipped, kept = 4 * _TOKEN_DIMENSIONS_2, 4 * WordEmbedder.dimensions
    row = skipped + kept
    rest, last = packed[: -3 * row - 16], packed[-3 * row - 16 :]
    return rest + last[skipped:row] + last[row + skipped : 2 * row + 16] + last[-kept:]


def _logistic(log_odds: Floats) -> NDArray[np.float64]:
    chances: NDArray[np.float64] = 1 / (1 + np.exp(-log_odds, dtype=np.float64))
    return chances


def _is_little_known(rows: Floats) -> NDArray[np.bool_]:
    return rows[:, _UNTRIED_SITE] > 1 / (_PAGES_TO_KNOW_A_SITE + 0.5)


def _worth_of_next_page(rows: Floats, list_records: Floats) -> Floats:
    """A list's next page is worth what the last one brought, by how its entries have turned out."""
    share = (list_records[:, RECENT_RELEVANT] + 0.5) / (list_records[:, RECENT] + 1.5)
    entries = np.minimum(np.expm1(rows[:, _LIST_NEWS]), _ENTRIES_PER_PAGE) * (1 - rows[:, _FIRST_PAGE])
    worth: Floats = 1 - HUB_DECAY ** (entries * share**2)
    return worth
