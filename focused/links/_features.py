"""From candidates to the numbers that the link model weighs."""

from collections.abc import Sequence

import numpy as np

from focused.links._evidence import FIXED, GROUPS, KEYS, NUMBERS, Candidate
from focused.links._meaning import MEANINGS
from focused.links._records import (
    FETCHED,
    LED,
    LISTINGS,
    RECENT,
    RECENT_RELEVANT,
    RELEVANT,
    TRIED,
    Floats,
)

_PACKED = np.dtype(
    [("version", "u2"), ("parents", "<u2"), ("keys", "<u4", len(KEYS)), ("numbers", "<f2", len(NUMBERS))]
)
_OF_KIND = np.array([[kind == other for kind in GROUPS] for other in KEYS], np.float32)
_PARENT, _ENGLISH, _SITE = NUMBERS.index("parent"), NUMBERS.index("english"), KEYS.index("site")
_FAN_OUTS = [NUMBERS.index("fan_out"), NUMBERS.index("off_topic_fan_out")]

# A record counts as if this many pages of the crawl's usual kind had come before it.
_PRIOR_PAGES, _PRIOR_RECENT_PAGES = 2.5, 1.5
_PRIOR_CREDIT = 0.5
_FIRST_PAGES = 15
_MAX_DEPTH, _MAX_MISSES = 6, 3

_PLAIN = (
    *NUMBERS,
    *(
        f"{measure}:{kind}"
        for measure in ("record", "recent", "led", "listings", "untried", "alive")
        for kind in GROUPS
    ),
    *("relevant_parents", "other_parents", "specificity", "ubiquity", "depth", "misses"),
    "breadth",
    *("crawl:youth", "crawl:rate", "crawl:recent_rate", "crawl:listings", "crawl:trained"),
    *MEANINGS,
)
_OF_LISTINGS = ("last_step", "words:keyword", "specificity", "relevant_parents")
"""These mean something else for a tag page than for a post, so they are repeated for likely listings."""
_LISTING_SIGNS = [_PLAIN.index(name) for name in ("taxonomy", "listings:shape")]
_LISTING_COLUMNS, _PAGINATED = [_PLAIN.index(name) for name in _OF_LISTINGS], _PLAIN.index("paginated")
FEATURES = (*_PLAIN, *(f"listing:{name}" for name in _OF_LISTINGS))


def unpack(candidates: Sequence[Candidate]) -> np.ndarray:
    size = FIXED.size
    return np.frombuffer(b"".join([it.evidence.to_bytes()[:size] for it in candidates]), _PACKED)


def features(
    candidates: Sequence[Candidate],
    packed: np.ndarray,
    records: Floats,
    total: list[float],
    meanings: Floats,
    trained: bool,
) -> Floats:
    """A row of `FEATURES` for each candidate, given the records of its groups and the crawl's `total` record."""
    keys, numbers = packed["keys"], packed["numbers"].astype(np.float32)
    given = (keys != 0).astype(np.float32)
    rate = _moderate(total[RELEVANT], total[FETCHED] - total[LISTINGS])

    column = records.transpose(2, 0, 1)
    fetched, relevant = column[FETCHED], column[RELEVANT]
    measures = (
        _lift(relevant, np.maximum(fetched - column[LISTINGS], relevant), rate),
        (column[RECENT_RELEVANT] - rate * column[RECENT]) / (column[RECENT] + _PRIOR_RECENT_PAGES),
        np.log((column[LED] + _PRIOR_CREDIT) / (fetched * (total[LED] / (total[FETCHED] + 1)) + _PRIOR_CREDIT)),
        column[LISTINGS] / (1 + fetched),
        given / (1 + fetched),
        _lift(fetched, column[TRIED], _moderate(total[FETCHED], total[TRIED])),
    )
    by_kind = np.array(measures) @ _OF_KIND / np.maximum(given @ _OF_KIND, 1)

    parents = packed["parents"].astype(np.float32)
    relevant_parents = parents * np.clip(numbers[:, _PARENT], 0, 1)
    others = [
        np.log1p(relevant_parents),
        np.log1p(parents - relevant_parents),
        _lift(relevant_parents, parents, rate),
        np.minimum(parents / (fetched[:, _SITE] + 3), 1),
        np.log1p(np.array([min(it.depth, _MAX_DEPTH) for it in candidates], np.float32)),
        np.array([min(it.misses, _MAX_MISSES) for it in candidates], np.float32),
        numbers[:, _FAN_OUTS].sum(axis=1),
    ]
    youth, recent_rate = 1 / (1 + total[FETCHED] / _FIRST_PAGES), total[RECENT_RELEVANT] / total[RECENT]
    crawl = np.full((len(candidates), 5), (youth, rate, recent_rate, total[LISTINGS] / (total[FETCHED] + 1), trained))
    parts = numbers, *by_kind, np.array(others).T, crawl, meanings * numbers[:, _ENGLISH, None]
    return _with_listing_features(np.concatenate(parts, axis=1, dtype=np.float32))


def _with_listing_features(rows: Floats) -> Floats:
    seems_a_listing = rows[:, _LISTING_SIGNS].max(axis=1) * (1 - rows[:, _PAGINATED])
    return np.hstack([rows, rows[:, _LISTING_COLUMNS] * seems_a_listing[:, None]])


def _moderate(part: float, whole: float) -> float:
    return min(max(part / max(whole, 1.0), 0.02), 0.95)


def _lift(part: Floats, whole: Floats, usual: float) -> Floats:
    """The log odds of `part` in `whole` less those of the `usual` share, shrunk toward 0 where `whole` is small."""
    lift: Floats = np.log((part / usual + _PRIOR_PAGES) / ((whole - part) / (1 - usual) + _PRIOR_PAGES))
    return lift
