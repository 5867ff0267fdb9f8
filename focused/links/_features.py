"""From candidates' evidence and the crawl's records to the numbers that the network weighs."""

import numpy as np

from focused.links._evidence import NUMBERS, Floats, Keys
from focused.links._paths import ROLES
from focused.links._records import FETCHED, KEYS, LED, LISTINGS, RECENT, RECENT_RELEVANT, RELEVANT, TOPICAL

Features = dict[str, Floats]
"""By name, a number for each candidate."""

# A `+` means that more of an input can only help a link, and a `-` that it can only lower the chance that the page is
# relevant. The fit keeps to that, which makes a network that was fitted on a few dozen sites behave on others.
_BY_WORDING = {
    "the anchor": "+best_anchor +name_share +keywords",
    "the words around the link": "+context",
    "the heading above the link": "+heading",
    "the words of the address": "+address",
    "the meaning of its anchor and address": "+near_topic +near_keyword +near_relevant",
    "how specific the anchor is": "anchor_words +rarest_word +commonest_word title_case",
    "the relevance of the linking pages": "+parent +parent_title +relevant_parents -ubiquity +portal",
    "the lists that hold it": "+list_name from_listing in_index",
    "what the list that it leads to seems to be about": "+topical_listing",
    "what the list's earlier pages brought": "-next_page +list_news +next_outlook -paginated",
    "the record of the links beside it": "+neighbours +record:list +recent:list",
    "the link's place in the page": "position in_list in_navigation slot_size slot_fetched breadth",
    "the record of its place in the site's template": "+record:slot",
    "the form of the address": "path_depth index_like numbered -foreign +below",
    "the role that the page seems to have": "page about -front_page -index -tag_index -tag -period -page_of_links",
    "the record of pages in that role": "+record:site_role +led:role +led:site_role fetched:site_role",
    "the record of its site": "+recent:site +topical:site fetched:site",
    "the record of its directory": "+record:directory",
    "the record of addresses like it": "+led:shape -listings:shape",
    "the record of anchors like it": "+record:words +led:words +record:topic_terms",
    "": "+crawl_rate",
}
WORDINGS = {name.lstrip("+-"): wording for wording, names in _BY_WORDING.items() for name in names.split()}
"""For users, by input of the network. The wording is empty for what all of a crawl's links share."""
SIGNS = {name.lstrip("+-"): {"+": 1, "-": -1}.get(name[0], 0) for name in " ".join(_BY_WORDING.values()).split()}

_WORDS = KEYS.index("words")
_OF_RECORDS = [(name, name.partition(":")[0], KEYS.index(name.partition(":")[2])) for name in SIGNS if ":" in name]
_PRIOR_PAGES = 2.5
"""A record counts as if this many pages of the crawl's usual kind had come before it."""


def features(table: np.ndarray, keys: Keys, records: Floats, total: list[float]) -> Features:
    """Given the rows of evidence, their groups' keys, the `records` by column and group, and the crawl's record."""
    found = dict(zip(NUMBERS, table["numbers"].T.astype(np.float32, order="C"), strict=True))
    found |= zip(ROLES, (table["role"] == np.arange(len(ROLES))[:, None]).astype(np.float32), strict=True)
    rate, topical = (
        _moderate(total[RELEVANT], total[FETCHED] - total[LISTINGS]),
        _moderate(total[TOPICAL], total[FETCHED]),
    )
    fetched, relevant, listings = records[FETCHED], records[RELEVANT], records[LISTINGS]
    others = np.maximum(fetched - listings - relevant, 0)
    measures = {
        "record": np.log((relevant / rate + _PRIOR_PAGES) / (others / (1 - rate) + _PRIOR_PAGES)),
        "recent": (records[RECENT_RELEVANT] - rate * records[RECENT]) / (records[RECENT] + 1.5),
        "led": np.log((records[LED] + 0.5) / (fetched * (total[LED] / total[FETCHED]) + 0.5)),
        "topical": np.log((records[TOPICAL, :1] / topical + 0.5) / (fetched[:1] + 0.5)),
        "listings": listings / (1 + fetched),
        "fetched": np.log1p(fetched[:2]),
    }
    words = np.maximum((keys[:, _WORDS:] != 0).sum(axis=1, dtype=np.float32), 1)
    for name, measure, group in _OF_RECORDS:
        found[name] = measures[measure][group] if group < _WORDS else measures[measure][group:].sum(axis=0) / words
    parents, paginated = table["parents"].astype(np.float32), (found["page_number"] > 1).astype(np.float32)
    return found | {
        "relevant_parents": np.log1p(parents * found["parent"]),
        "ubiquity": np.minimum(parents / (fetched[0] + 3), 1),
        "paginated": paginated,
        "topical_listing": np.maximum(found["tag"], found["listings:shape"])
        * (1 - paginated)
        * found["name_share"] ** 2,
        "next_outlook": found["next_page"] * (measures["recent"][KEYS.index("own_list")] + found["name_share"]),
        "crawl_rate": np.full_like(parents, np.log(rate)),
    }


def _moderate(part: float, whole: float) -> float:
    return min(max(part / max(whole, 1.0), 0.02), 0.95)
