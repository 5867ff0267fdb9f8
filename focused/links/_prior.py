"""What the link model believes before it has seen a page.

The weights were fitted to simulated crawls of an encyclopedia, of university sites and of the generated web, with
signs held to what makes sense anywhere. They weigh kinds of evidence, and name no word, site or topic.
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
        "anchor": (0.8, 0.6),
        "best_anchor": (0.6, 0.3),
    },
    "the words around the link": {
        "context": (0.6, 0.1),
        "best_context": (0.4, 0.2),
    },
    "the heading above the link": {
        "heading": (0.8, 0.3),
    },
    "the words of the address": {
        "address": (2.0, 0.5),
    },
    "the anchor's meaning": {
        "meaning": (5.0, 2.0),
    },
    "how specific the anchor is": {
        "anchor_words": (0.6, -0.8),
        "rarest_word": (1.2, 0.6),
        "commonest_word": (0.7, 0.3),
        "title_case": (0.2, -0.3),
    },
    "how often the linking pages use the anchor's words": {
        "mentions": (0.5, -0.3),
    },
    "its words in the texts of relevant pages": {
        "topical:anchor_words": (0.5, 0.8),
        "topical:address_words": (0.3, 0.7),
        "common:anchor_words": (0.3, 0.8),
        "common:address_words": (0.0, 0.0),
    },
    "the relevance of the linking pages": {
        "parent": (0.0, 0.0),
        "relevant_parents": (0.3, 0.1),
        "specificity": (0.4, 0.0),
        "portal": (0.0, 0.3),
    },
    "the number of links on the linking pages": {
        "fan_out": (-0.5, -0.4),
        "listing": (0.5, -0.4),
        "crowd": (-1.0, -1.0),
    },
    "the link's place in the page": {
        "position": (0.4, -0.6),
        "in_list": (-0.3, 0.5),
        "in_navigation": (-1.0, 0.0),
    },
    "where it lies from the linking page": {
        "same_site": (0.5, 0.7),
        "below": (-0.7, -0.7),
        "above": (0.5, 0.0),
    },
    "the form of the address": {
        "path_depth": (0.0, -0.3),
        "index_like": (0.7, -0.4),
        "numbered": (0.2, 0.0),
        "query": (-0.3, 0.0),
        "file": (0.0, -0.5),
    },
    "the distance from the seeds and from a relevant page": {
        "depth": (-0.1, -1.0),
        "misses": (0.0, 0.0),
    },
    "the record of its site": {
        "record:site": (0.0, 0.0),
        "untried:site": (0.0, 0.0),
    },
    "the record of its directory": {
        "record:directory": (0.3, 0.1),
        "led:directory": (0.0, 0.1),
        "untried:directory": (0.0, 0.4),
    },
    "the record of addresses like it": {
        "record:shape": (0.3, 0.1),
        "record:address_words": (0.7, 0.3),
        "led:shape": (0.0, 0.3),
        "led:address_words": (0.0, 0.8),
    },
    "the record of anchors like it": {
        "record:anchor_words": (0.6, 0.7),
        "record:anchor_form": (0.4, 0.2),
        "record:anchor_ending": (0.4, 0.2),
        "led:anchor_words": (0.0, 0.1),
    },
    "the record of the links beside it": {
        "record:block": (0.4, 0.1),
        "record:neighbours": (0.3, 0.0),
        "record:heading": (0.4, 0.0),
        "record:parents": (0.4, 0.2),
        "untried:block": (0.0, 0.5),
        "untried:parents": (0.0, 0.6),
    },
    "nothing": {
        "bias": (-4.3, -6.0),
    },
}

PRIOR = {name: Weight(wording, *pair) for wording, pairs in _BY_WORDING.items() for name, pair in pairs.items()}
