"""What the link model believes before it has seen a page.

The weights are a blend of fits to simulated crawls of an encyclopedia, of university sites and of the generated web.
They weigh kinds of evidence, and name no word, site or topic.
"""

from typing import NamedTuple


class Weight(NamedTuple):
    wording: str
    relevant: float
    """In the log odds that the page is relevant."""
    hub: float
    """In the log odds that it leads to many relevant pages that are not known yet."""


_BY_WORDING = {
    "the anchor": {
        "anchor": (0.66, 1.2),
        "best_anchor": (1.13, 1.19),
        "first_impression": (2.5, 0.0),
    },
    "the words around the link": {
        "context": (0.67, 0.18),
        "best_context": (0.14, 0.34),
    },
    "the heading above the link": {
        "heading": (1.63, 0.29),
    },
    "the words of the address": {
        "address": (1.83, 0.56),
    },
    "the anchor's meaning": {
        "meaning": (5.0, 2.0),
    },
    "how specific the anchor is": {
        "anchor_words": (1.2, -0.5),
        "rarest_word": (1.5, 0.53),
        "commonest_word": (0.77, 0.58),
        "title_case": (0.19, -0.5),
    },
    "how often the linking pages use the anchor's words": {
        "mentions": (0.48, -0.38),
    },
    "its words in the texts of relevant pages": {
        "topical:anchor_words": (0.07, 0.16),
        "topical:address_words": (0.31, 0.25),
        "most_topical": (0.53, 0.2),
        "least_topical": (0.45, 0.51),
        "common:anchor_words": (0.1, 1.08),
        "common:address_words": (0.35, 0.3),
    },
    "the relevance of the linking pages": {
        "parent": (0.0, -0.27),
        "relevant_parents": (0.58, 0.0),
        "specificity": (0.57, 0.26),
        "portal": (0.0, 1.1),
    },
    "the number of links on the linking pages": {
        "fan_out": (-0.19, 0.0),
        "listing": (-0.11, -0.55),
        "listed": (1.36, -1.36),
        "crowd": (-1.0, -1.0),
    },
    "the link's place in the page": {
        "position": (0.77, -1.0),
        "in_list": (-0.57, -0.18),
        "in_navigation": (-1.0, 0.0),
    },
    "where it lies from the linking page": {
        "same_site": (0.69, 0.89),
        "below": (-1.02, -0.39),
        "above": (0.66, 0.46),
    },
    "the form of the address": {
        "path_depth": (0.21, -0.39),
        "index_like": (1.15, -0.16),
        "numbered": (0.38, 0.01),
        "query": (-0.3, 0.0),
        "file": (0.0, -0.5),
    },
    "the distance from the seeds and from a relevant page": {
        "depth": (-0.33, -0.9),
        "misses": (-0.24, 0.0),
    },
    "the record of its site": {
        "record:site": (0.14, 0.0),
        "untried:site": (0.38, 0.31),
    },
    "the record of its directory": {
        "record:directory": (0.42, 0.37),
        "led:directory": (0.02, 0.1),
        "untried:directory": (0.0, 0.7),
    },
    "the record of addresses like it": {
        "record:folder_words": (0.33, 0.3),
        "led:folder_words": (0.0, 0.12),
        "record:shape": (0.08, 0.0),
        "record:address_words": (0.76, 0.34),
        "led:shape": (0.25, 0.14),
        "led:address_words": (0.0, 0.6),
    },
    "the record of anchors like it": {
        "record:anchor_words": (0.33, 0.67),
        "record:anchor_form": (0.4, 0.04),
        "record:anchor_ending": (0.74, 0.0),
        "led:anchor_words": (0.16, 1.2),
    },
    "the record of the links beside it": {
        "company": (0.88, 0.1),
        "record:block": (0.42, 0.0),
        "record:neighbours": (0.15, 0.0),
        "record:heading": (0.91, 0.08),
        "record:parents": (0.37, 0.0),
        "untried:block": (0.0, 0.52),
        "untried:parents": (0.0, 0.29),
    },
    "nothing": {
        "bias": (-6.22, -5.82),
    },
}

PRIOR = {name: Weight(wording, *pair) for wording, pairs in _BY_WORDING.items() for name, pair in pairs.items()}
