"""From candidates to the numbers that the link model weighs."""

from collections.abc import Sequence

import numpy as np

from focused.links._evidence import FIXED, GROUPS, KEYS, NUMBERS, Candidate
from focused.links._records import FETCHED, LED, RELEVANT, TRIED, Floats, Keys, Records, Vocabulary

_PACKED = np.dtype(
    [("version", "u2"), ("parents", "<u2"), ("keys", "<u4", len(KEYS)), ("numbers", "<f2", len(NUMBERS))]
)
_WORD_KINDS = ("anchor_words", "address_words")
_WORDS = np.array([place for kind in _WORD_KINDS for place, other in enumerate(KEYS) if other == kind])
_OF_KIND = np.array([[kind == other for kind in GROUPS] for other in KEYS], np.float32)
_OF_WORD_KIND = np.array([[KEYS[place] == kind for kind in _WORD_KINDS] for place in _WORDS], np.float32)
_PARENT, _BEST_ANCHOR, _BEST_LINK, _LISTING, _IN_LIST = map(
    NUMBERS.index, ("parent", "best_anchor", "best_link", "listing", "in_list")
)

# A record counts as if this many pages of the crawl's usual kind had come before it.
_PRIOR_PAGES = 2.5
_PRIOR_CREDIT = 0.5
_FIRST_PAGES = 8
_USUAL_TERM_SHARE = 0.05

FEATURES = (
    *NUMBERS,
    *(f"{measure}:{kind}" for measure in ("record", "led", "untried", "alive") for kind in GROUPS),
    *(f"{measure}:{kind}" for measure in ("topical", "common") for kind in _WORD_KINDS),
    *("relevant_parents", "specificity", "depth", "misses", "bias"),
    *("first_impression", "listed", "least_topical", "most_topical"),
)


def unpack(candidates: Sequence[Candidate]) -> np.ndarray:
    size = FIXED.size
    return np.frombuffer(b"".join([it.evidence.to_bytes()[:size] for it in candidates]), _PACKED)


def features(candidates: Sequence[Candidate], records: Records, vocabulary: Vocabulary) -> Floats:
    """A row of `FEATURES` for each candidate."""
    packed = unpack(candidates)
    keys, numbers = packed["keys"], packed["numbers"].astype(np.float32)
    given = (keys != 0).astype(np.float32)
    total = records.total.tolist()
    rate = _moderate(total[RELEVANT], total[FETCHED])

    record = records.of(keys)
    tried, fetched, relevant, led = record[..., TRIED], record[..., FETCHED], record[..., RELEVANT], record[..., LED]
    measures = (
        _lift(relevant, fetched, rate),
        np.log((led + _PRIOR_CREDIT) / (fetched * (total[LED] / (total[FETCHED] + 1)) + _PRIOR_CREDIT)),
        given / (1 + fetched),
        _lift(fetched, tried, _moderate(total[FETCHED], total[TRIED])),
    )
    by_kind = np.array(measures) @ _OF_KIND / np.maximum(given @ _OF_KIND, 1)

    parents = packed["parents"].astype(np.float32)
    relevant_parents = parents * numbers[:, _PARENT]
    words, topical = _word_features(keys[:, _WORDS], given[:, _WORDS], vocabulary)
    others = [
        np.log1p(relevant_parents),
        _lift(relevant_parents, parents, rate),
        np.log1p(np.array([it.depth for it in candidates], np.float32)),
        np.array([min(it.misses, 3) for it in candidates], np.float32),
        np.ones(len(candidates), np.float32),
        (numbers[:, _BEST_ANCHOR] + numbers[:, _BEST_LINK]) / (1 + total[FETCHED] / _FIRST_PAGES),
        numbers[:, _LISTING] * numbers[:, _IN_LIST],
        topical.min(axis=1),
        topical.max(axis=1),
    ]
    return np.concatenate([numbers, *by_kind, *words, np.array(others).T], axis=1)


def _word_features(keys: Keys, given: Floats, vocabulary: Vocabulary) -> tuple[Floats, Floats]:
    """How much likelier the words are in relevant pages' texts than in others, and how common in all."""
    pages, relevant = vocabulary.of(keys)
    all_pages, all_relevant = vocabulary.total.tolist()
    topical = _lift(relevant, pages, _moderate(all_relevant, all_pages))
    common = np.log1p(pages / (all_pages * _USUAL_TERM_SHARE + 0.5))
    means: Floats = np.array([topical, common]) @ _OF_WORD_KIND / np.maximum(given @ _OF_WORD_KIND, 1)
    return means, topical


def _moderate(part: float, whole: float) -> float:
    return min(max(part / max(whole, 1.0), 0.02), 0.95)


def _lift(part: Floats, whole: Floats, usual: float) -> Floats:
    """The log odds of `part` in `whole` less those of the `usual` share, shrunk toward 0 where `whole` is small."""
    lift: Floats = np.log((part / usual + _PRIOR_PAGES) / ((whole - part) / (1 - usual) + _PRIOR_PAGES))
    return lift
