"""The keys that the crawl puts into `Request.meta`, in the order in which they are written."""

import logging
from typing import Any

from focused.documents import Link, normalise
from focused.frontier.visit import Visit
from focused.links import ScoredLink

LEASE = "focused_lease"
"""A `Lease`, from the scheduler. Copies of the request have it too."""
WIRE = "focused_wire"
"""The `Exchange` as it arrived, from `ArchiveMiddleware`."""
RENDERED_WITH = "focused_rendered_with"
"""The exchanges that a browser needed for the page, from `RenderMiddleware`."""
VISIT = "focused_visit"
"""A `Visit`, from `ReadMiddleware`."""
LINKS = "focused_links"
"""A list of `ScoredLink`, from `ReadMiddleware`, scored by `LinkContextMiddleware`. The only public key."""
STORED = "focused_stored"
"""Marks a request that the scheduler has nothing more to do about."""

TAKEN_OVER = {"dont_redirect": True, "dont_retry": True, "dont_obey_robotstxt": True, "allow_offsite": True}
"""The frontier does these jobs in Scrapy's place, so that redirects and retries wait their turn and survive a crash."""
logger = logging.getLogger(__name__)


def take_links(visit: Visit, entries: Any) -> None:
    """An entry may be a `ScoredLink` or an address."""
    if entries == visit.links:
        return
    base, normalised = visit.url, {link.url for link in visit.links}
    links = []
    for entry in [entries] if isinstance(entries, str) else entries or ():
        try:
            scored = entry if isinstance(entry, ScoredLink) else ScoredLink(Link(entry.strip()))
            if not (0 <= scored.anchor <= 1 and 0 <= scored.context <= 1 and 0 <= scored.heading <= 1):
                raise ValueError("its scores must lie between 0 and 1")
            if scored.link.url in normalised:
                links.append(scored)
            elif url := normalise(scored.link.url, base):
                links.append(scored._replace(link=scored.link._replace(url=url)))
        except (AttributeError, TypeError, ValueError) as error:
            logger.warning("Left out %.200r from the focused_links of %s: %s.", entry, base, error)
    visit.links = links
