"""What the frontier hands out, and why it may have nothing more."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from focused.documents import shows_results
from focused.store import Address, Host, Page, Reply


@dataclass(slots=True, eq=False)
class Lease:
    """A worker's right to fetch one address. It ends in exactly one recorded outcome, or expires."""

    token: int
    address: Address
    previous: Page | None = None  # On a revisit, the stored page.
    capture_url: str | None = None  # Where to ask a web archive for it, in place of its own site.
    host: Host | None = None  # As it stood at the lease.
    last_reply: Reply | None = None

    @property
    def is_a_search(self) -> bool:
        """Whether it asks its site's search. Different queries may well have the same results."""
        return bool(self.host and self.host.search and shows_results(self.address.url, self.host.search))


class FinishReason(StrEnum):
    """The values of Scrapy's `finish_reason` that the crawl gives."""

    FINISHED = "finished"
    BUDGET_SPENT = "budget_spent"
    TIME_LIMIT = "time_limit"
    HARVEST_DRIED_UP = "harvest_dried_up"
    HOSTS_UNAVAILABLE = "hosts_unavailable"
    NO_SEED_FETCHED = "no_seed_fetched"
    NO_TERMS = "no_terms"
    STOPPED = "stopped"
    SHUTDOWN = "shutdown"
    CRAWL_FAILED = "crawl_failed"
    BAD_INPUT = "bad_input"


@dataclass
class Grant:
    """The frontier's answer when it is asked for leases."""

    leases: list[Lease] = field(default_factory=list)
    wait: float | None = None  # Seconds until another host is ready.
    ended: FinishReason | None = None  # Why nothing is left to fetch, for any worker.


class Follow(NamedTuple):
    """A request that a spider made itself."""

    id: int
    url: str
    request: bytes
    start: bool = False
    priority: int = 0
