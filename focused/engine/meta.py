"""The keys that the crawl puts into `Request.meta`, in the order in which they are written."""

from scrapy import Request

from focused.frontier.lease import Lease

LEASE = "focused_lease"
"""A `Lease`, from the scheduler."""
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


def lease_of(request: Request | None) -> Lease | None:
    """Copies of a leased request have its lease too. `Recorder.flight` tells them from the original."""
    return request.meta.get(LEASE) if request else None
