"""The features that the network weighs, by the wording that explains them to users.

A `+` means that more of a feature can only help a link, and a `-` that it can only lower the chance that the page
is relevant. The fit keeps to that, which makes a network that was fitted on a few dozen sites behave on others.
"""

_BY_WORDING = {
    "the anchor": "+anchor +best_anchor +anchor_terms +anchor_share +rare_match",
    "the words around the link": "+context +best_context",
    "the heading above the link": "+heading",
    "the words of the address": "+address +address_terms +last_step",
    "the meaning of its anchor and address": "+meaning:topic +meaning:keyword +meaning:contrast +meaning:regression",
    "how specific the anchor is": "anchor_words rarest_word commonest_word title_case",
    "how often the linking pages use the anchor's words": "+mentions",
    "the relevance of the linking pages": (
        "+parent +best_parent +parent_title +relevant_parents -other_parents -ubiquity portal"
    ),
    "the number of links on the linking pages": "breadth -crowd",
    "the most on-topic list that holds it": "+list_title +list_name +list_score +list_anchors from_listing in_index",
    "what the list that it leads to seems to be about": "+listing:name +listing:meaning",
    "what the list's earlier pages brought": (
        "next_page +list_news +list_matches +next:record +next:name paginated far_page"
    ),
    "the record of the links beside it": "+neighbours +list_outcome +record:list +recent:list",
    "the link's place in the page": "position in_list in_navigation in_heading slot_size slot_fetched from_front",
    "the record of its place in the site's template": "+record:slot +led:slot listings:slot",
    "where it lies from the linking page": "foreign below",
    "the form of the address": "path_depth last_step_words index_like numbered dated",
    "the role that the page seems to have": (
        "role:page role:front_page role:index role:tag_index role:tag role:period +role:page_of_links role:about"
    ),
    "the record of pages in that role": "+led:role +record:role +topical:role +led:site_role tried:site_role",
    "the way to a new site": (
        "new_site +new_site:front_page new_site:blogroll new_site:parents +new_site:led "
        "blogroll from_links +topical:parent_domain"
    ),
    "the distance from a relevant page": "-misses",
    "the record of its site": (
        "+record:site +recent:site +topical:site tried:site +record:site_match +recent:site_match"
    ),
    "the record of its directory": "+record:directory listings:directory",
    "the record of addresses like it": "+record:address_words +led:address_words +led:shape listings:shape",
    "the record of anchors like it": "+record:anchor_words +best_word +record:anchor_form +led:anchor_words",
    "": "english crawl:youth crawl:rate crawl:trained",
}

WORDINGS = {name.lstrip("+-"): wording for wording, names in _BY_WORDING.items() for name in names.split()}
"""The wording is empty for what all of a crawl's links share."""
SIGNS = {name.lstrip("+-"): {"+": 1, "-": -1}.get(name[0], 0) for name in " ".join(_BY_WORDING.values()).split()}
