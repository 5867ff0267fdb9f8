"""Limits by registrable domain, since one owner can have any number of hosts."""

from focused.documents import registrable_domain
from focused.frontier.ledger import Ledger
from focused.options import Options
from focused.store import Domain, Host

_REQUESTS_PER_DELAY = 3
_MANY_HOSTS = 8
_LEAST_SHARE = 0.25
_FIRST_YIELD, _LEAST_YIELD, _YIELD_MEMORY = 0.3, 0.1, 10


class Fairness:
    def __init__(self, options: Options) -> None:
        self._options, self.budget = options, options.pages
        self.others_yield = _FIRST_YIELD
        """The share of relevant pages that domains within their share have lately given."""

    def domain_of(self, ledger: Ledger, host: Host) -> Domain:
        """A host joins its domain when it first comes up for a request."""
        domain = ledger.domain(host.domain or registrable_domain(host.name))
        if host.domain is None:
            host.domain = domain.name
            domain.hosts += 1
            domain.pages += host.pages
        domain.seed |= bool(host.seed)
        return domain

    def begin(self, domain: Domain, now: float) -> None:
        domain.requests += 1
        if domain.hosts > 1:
            domain.ready_at = now + self._options.delay / _REQUESTS_PER_DELAY

    def note_page(self, ledger: Ledger, host: Host, relevant: bool) -> None:
        domain = self.domain_of(ledger, host)
        host.pages += 1
        domain.pages += 1
        if not self._is_over_its_share(ledger, domain):
            before = self.others_yield
            self.others_yield += (relevant - before) / _YIELD_MEMORY
            if self.others_yield < _LEAST_YIELD <= before:
                ledger.store.hosts.reopen_shares()

    def must_give_way(self, ledger: Ledger, domain: Domain) -> bool:
        """It may be a farm, so it waits as long as other domains give pages on the topic."""
        return self.others_yield >= _LEAST_YIELD and self._is_over_its_share(ledger, domain)

    def _is_over_its_share(self, ledger: Ledger, domain: Domain) -> bool:
        """A domain of many hosts has a quarter of the budget. With a seed, it has at least twice an even share."""
        if domain.hosts < _MANY_HOSTS or domain.requests < _LEAST_SHARE * self.budget or self._options.replay:
            return False
        with_seeds = ledger.store.domains.count_with_seeds() if domain.seed else 0
        return not domain.seed or (with_seeds > 2 and domain.pages * with_seeds >= 2 * self.budget)
