"""What a link is worth as the way to other sites, and whether it works.

Few archives hold sites that link to each other, and their dead links are an accident of how they were saved. So none of
this is fitted: each estimate starts from a guess, and follows the crawl's own records.
"""

import numpy as np

from focused.links._evidence import Floats
from focused.links._features import Features
from focused.links._records import BLOGROLL, FETCHED, KEYS, LED, LISTINGS, TOPICAL, TRIED

_SITE, _SITE_ROLE, _ROLE, _DOMAIN_ROLE, _DIRECTORY = *range(4), KEYS.index("directory")

_ANY_ENTRANCE, _FRONT_PAGE, _IN_A_BLOGROLL = 0.04, 0.06, 0.09
"""What the first page of a site is guessed to be worth. They add up."""
_OF_A_LEAD, _OF_A_TOUCH = 0.6, 0.9
"""What it turned out to be worth: for leading to relevant pages, and for touching on the topic."""
_BEST_ENTRANCE = 0.6
_ROUTE = {"tag_index": 0.3, "page_of_links": 0.12, "index": 0.05, "front_page": 0.05}
"""A person's way through a new site: its tags, then the sites that it names."""
_UNREAD_POST = 0.015
"""Half the links between blogs are citations in posts, and nothing tells which post has one."""


def site_features(found: Features, records: Floats) -> Features:
    """`records` are by column and group. Each group in turn moves an estimate, from the widest to the narrowest."""
    fetched = records[FETCHED]
    alive = np.full_like(fetched[_SITE], 0.9)
    # Other sites' failures never rule out a link, but those of its own site do.
    for group, least in ((_ROLE, 0), (_DOMAIN_ROLE, 0.02), (_SITE, 0), (_DIRECTORY, 0)):
        alive = np.maximum((fetched[group] + 2 * alive) / (records[TRIED, group] + 2), least)

    # A link from its own site shows that the site has been tried, even if the records have lost it.
    new_site = (fetched[_SITE] == 0) & (found["foreign"] > 0.99)
    in_blogroll = found["blogroll"] > BLOGROLL
    entrance = guess = _ANY_ENTRANCE + found["front_page"] * (_FRONT_PAGE + _IN_A_BLOGROLL * in_blogroll)
    for group in (_ROLE, _DOMAIN_ROLE):
        gained = _OF_A_LEAD * records[LED, group] + _OF_A_TOUCH * records[TOPICAL, group]
        entrance = (gained + 4 * entrance) / (fetched[group] + 4)
    doubt = 2 ** records[TRIED, _SITE]  # Until a site gives a page, each dead link halves the hope for it.

    # Posts are read when nothing promises more, on sites that list theirs, and the least read site's first.
    route = sum(worth * found[role] for role, worth in _ROUTE.items()) * (1 - found["paginated"])
    route += _UNREAD_POST * (found["page"] + found["about"]) * (records[LISTINGS, _SITE] > 0)
    route *= np.minimum(2 * np.exp(found["topical:site"]), 1) / np.sqrt(1 + fetched[_SITE_ROLE])
    return {
        "new_site": new_site,
        "way": np.where(new_site, np.minimum(entrance, _BEST_ENTRANCE) / doubt, route),
        # Where links to other sites have disappointed, their words promise less too.
        "trust": np.where(new_site, np.minimum(entrance / guess, 1) / doubt, 1),
        "alive": alive,
    }
