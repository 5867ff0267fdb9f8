"""From candidates' evidence and the crawl's records to the numbers that the network weighs."""

from collections.abc import Sequence

import numpy as np

from focused.links._evidence import LAYOUT, NUMBERS, SIZE, Candidate, Floats
from focused.links._meaning import MEANINGS
from focused.links._paths import ROLES
from focused.links._records import (
    FETCHED,
    KEYS,
    LED,
    LISTINGS,
    RECENT,
    RECENT_RELEVANT,
    RELEVANT,
    SITE,
    TOPICAL,
    TRIED,
    Keys,
)

_KINDS = tuple(dict.fromkeys(KEYS))
_OF_KIND = np.array([[kind == other for kind in _KINDS] for other in KEYS], np.float32)
_IS_ROLE = np.eye(len(ROLES), dtype=np.float32)
_MEASURES = ("record", "recent", "led", "topical", "listings", "tried", "alive")
_DERIVED = (
    *("relevant_parents", "other_parents", "ubiquity", "misses", "paginated", "far_page"),
    *("anchor_terms", "address_terms", "best_word", "listing:name", "listing:meaning", "next:record", "next:name"),
    *("new_site", "new_site:front_page", "new_site:blogroll", "new_site:parents", "new_site:led"),
)
_OF_THE_CRAWL = ("crawl:youth", "crawl:rate", "crawl:trained")
FEATURES = (
    *NUMBERS,
    *(f"role:{role}" for role in ROLES),
    *(f"{measure}:{kind}" for measure in _MEASURES for kind in _KINDS),
    *MEANINGS,
    *_DERIVED,
    *_OF_THE_CRAWL,
)
PLACES = {name: place for place, name in enumerate(FEATURES)}
_WORD_KEYS = KEYS.index("address_words")

# A record counts as if this many pages of the crawl's usual kind had come before it.
_PRIOR_PAGES, _PRIOR_RECENT_PAGES = 2.5, 1.5
_PRIOR_CREDIT = 0.5
_FIRST_PAGES = 15
_MAX_MISSES = 3


def unpack(candidates: Sequence[Candidate]) -> np.ndarray:
    return np.frombuffer(b"".join([it.evidence.to_bytes()[:SIZE] for it in candidates]), LAYOUT)


def features(
    candidates: Sequence[Candidate],
    table: np.ndarray,
    keys: Keys,
    records: Floats,
    total: list[float],
    meanings: list[Floats],
    trained: bool,
) -> Floats:
    """A row of `FEATURES` for each candidate, given the records of its groups and the crawl's `total` record."""
    rate = _moderate(total[RELEVANT], total[FETCHED] - total[LISTINGS])
    column = np.ascontiguousarray(records.transpose(2, 0, 1))
    fetched, relevant = column[FETCHED], column[RELEVANT]
    measures = np.array(
        [
            _lift(relevant, np.maximum(fetched - column[LISTINGS], relevant), rate),
            (column[RECENT_RELEVANT] - rate * column[RECENT]) / (column[RECENT] + _PRIOR_RECENT_PAGES),
            np.log((column[LED] + _PRIOR_CREDIT) / (fetched * (total[LED] / total[FETCHED]) + _PRIOR_CREDIT)),
            _lift(column[TOPICAL], fetched, _moderate(total[TOPICAL], total[FETCHED])),
            column[LISTINGS] / (1 + fetched),
            np.log1p(fetched),
            _lift(fetched, column[TRIED], _moderate(total[FETCHED], total[TRIED])),
        ]
    )
    by_kind = measures @ _OF_KIND / np.maximum((keys != 0).astype(np.float32) @ _OF_KIND, 1)

    rows = np.empty((len(FEATURES), len(candidates)), np.float32)
    stored = table["means"], table["bests"], table["name"], _IS_ROLE[table["role"]], *by_kind
    rows[: PLACES[MEANINGS[0]]] = np.concatenate(stored, axis=1, dtype=np.float32).T
    rows[PLACES[MEANINGS[0]] : PLACES[_DERIVED[0]]] = np.array(meanings) * rows[PLACES["english"]]

    def of(name: str) -> Floats:
        values: Floats = rows[PLACES[name]]
        return values

    # A link from its own site shows that the site has been tried, even if the records have lost it.
    np.maximum(of("tried:site"), (of("foreign") < 0.99) * np.log(np.float32(2)), out=of("tried:site"))
    parents, page, new_site = table["parents"].astype(np.float32), of("page_number"), of("tried:site") == 0
    relevant_parents = parents * np.minimum(of("parent"), 1)
    # Some evidence means one thing for a post, and another for a list or for the way into a site.
    listing = np.maximum(of("role:tag"), of("listings:shape")) * (page == 0)
    rows[PLACES[_DERIVED[0]] : PLACES[_OF_THE_CRAWL[0]]] = [
        *(np.log1p(relevant_parents), np.log1p(parents - relevant_parents)),
        np.minimum(parents / (fetched[:, SITE] + 3), 1),
        *([min(it.misses, _MAX_MISSES) for it in candidates], page > 1, np.log1p(page)),
        *(-np.log(1.01 - of("best_anchor")), -np.log(1.01 - of("address")), measures[0, :, _WORD_KEYS:].max(axis=1)),
        *(listing * np.maximum(of("last_step"), of("anchor_share")) ** 2, listing * of("meaning:keyword") ** 2),
        *(of("next_page") * of("recent:own_list"), of("next_page") * of("last_step")),
        *(new_site, new_site * of("role:front_page"), new_site * of("blogroll"), new_site * np.log1p(parents)),
        new_site * of("led:role"),
    ]
    rows.T[:, PLACES[_OF_THE_CRAWL[0]] :] = 1 / (1 + total[FETCHED] / _FIRST_PAGES), rate, trained
    return rows.T


def _moderate(part: float, whole: float) -> float:
    return min(max(part / max(whole, 1.0), 0.02), 0.95)


def _lift(part: Floats, whole: Floats, usual: float) -> Floats:
    """The log odds of `part` in `whole` less those of the `usual` share, shrunk toward 0 where `whole` is small."""
    lift: Floats = np.log((part / usual + _PRIOR_PAGES) / ((whole - part) / (1 - usual) + _PRIOR_PAGES))
    return lift
