"""Checks what middlewares and spiders have left in `meta["focused_links"]`."""

import logging
from typing import Any

from focused.documents import Link, normalise
from focused.frontier.visit import Visit
from focused.links import ScoredLink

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
