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
        "anchor": (0.64, 1.11),
        "best_anchor": (0.8, 1.09),
        "first_impression": (2.5, 0.0),
    },
    "the words around the link": {
        "context": (0.4, 0.0),
        "best_context": (0.06, 0.35),
    },
    "the heading above the link": {
        "heading": (1.0, 0.3),
    },
    "the words of the address": {
        "address": (2.0, 0.5),
    },
    "the anchor's meaning": {
        "meaning": (5.0, 2.0),
    },
    "how specific the anchor is": {
        "anchor_words": (1.1, -0.25),
        "rarest_word": (1.6, 0.6),
        "commonest_word": (0.8, 0.56),
        "title_case": (0.15, -0.4),
    },
    "how often the linking pages use the anchor's words": {
        "mentions": (0.51, -0.34),
    },
    "its words in the texts of relevant pages": {
        "topical:anchor_words": (0.1, 0.32),
        "topical:address_words": (0.25, 0.0),
        "most_topical": (0.5, 0.4),
        "least_topical": (0.4, 0.3),
        "common:anchor_words": (-0.1, 1.05),
        "common:address_words": (0.55, 0.43),
    },
    "the relevance of the linking pages": {
        "parent": (0.0, 0.07),
        "relevant_parents": (0.5, -0.15),
        "specificity": (0.71, 0.32),
        "portal": (0.0, 1.2),
    },
    "the number of links on the linking pages": {
        "fan_out": (-0.22, 0.02),
        "listing": (-0.5, -0.61),
        "listed": (0.9, -1.41),
        "crowd": (-1.0, -1.0),
    },
    "the link's place in the page": {
        "position": (0.52, -0.92),
        "in_list": (-0.56, -0.52),
        "in_navigation": (-1.0, 0.0),
    },
    "where it lies from the linking page": {
        "same_site": (0.3, 0.56),
        "below": (-0.8, -0.17),
        "above": (0.3, 0.28),
    },
    "the form of the address": {
        "path_depth": (0.0, -0.37),
        "index_like": (0.8, -0.15),
        "numbered": (0.0, -0.08),
        "query": (-0.3, 0.0),
        "file": (0.0, -0.5),
    },
    "the distance from the seeds and from a relevant page": {
        "depth": (-0.6, -0.8),
        "misses": (-0.26, 0.0),
    },
    "the record of its site": {
        "record:site": (0.1, 0.0),
        "untried:site": (0.3, 0.62),
    },
    "the record of its directory": {
        "record:directory": (0.4, 0.49),
        "led:directory": (0.0, 0.2),
        "untried:directory": (0.0, 0.65),
    },
    "the record of addresses like it": {
        "record:folder_words": (0.2, 0.1),
        "led:folder_words": (0.0, 0.1),
        "record:shape": (0.15, 0.0),
        "record:address_words": (0.54, 0.25),
        "led:shape": (0.0, 0.11),
    },
    "the record of anchors like it": {
        "record:anchor_words": (0.5, 0.42),
        "record:anchor_form": (0.35, 0.0),
        "record:anchor_ending": (0.65, 0.0),
        "led:anchor_words": (0.0, 0.71),
    },
    "the record of the links beside it": {
        "company": (0.65, 0.0),
        "record:block": (0.3, 0.0),
        "record:neighbours": (0.16, 0.0),
        "record:heading": (0.4, 0.0),
        "record:parents": (0.35, 0.0),
        "untried:block": (0.0, 0.34),
        "untried:parents": (0.0, 0.2),
    },
    "nothing": {
        "bias": (-5.8, -6.0),
    },
}

PRIOR = {name: Weight(wording, *pair) for wording, pairs in _BY_WORDING.items() for name, pair in pairs.items()}
