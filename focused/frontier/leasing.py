"""Which addresses to fetch now."""

import heapq
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from focused.documents import origin_of, registrable_domain
from focused.frontier.fairness import Fairness
from focused.frontier.fleet import Fleet
from focused.frontier.languages import language_refusal
from focused.frontier.lease import FinishReason, Grant, Lease
from focused.frontier.ledger import Ledger
from focused.frontier.lookups import Lookups
from focused.frontier.politeness import PROMPT_SECONDS, Politeness
from focused.frontier.ranking import FREE_PRIORITY, INDEX_PRIORITY, SEED_PRIORITY
from focused.frontier.robots import RobotsCache
from focused.frontier.scope import Scope, site_of
from focused.options import Options
from focused.store import Address, Domain, Host, Kind, Note, Rest, State, stable_id

_SET_ASIDE_PER_CALL = 500
_INDEXES_PER_SITE = 200
_ROBOTS_HEAD_START = 0.25
"""A robots.txt goes before the addresses that wait for it, by this much priority."""
_LEAST_PAGES_PER_SECOND = 4
_PAGES_PER_SECOND_IN_A_FLEET = 20
_DEFERENCE = 0.6
"""What another worker's hosts offer counts this much in the floor."""


def _robots_id(origin: str) -> int:
    return stable_id(f"robots {origin}")


class Leasing:
    def __init__(
        self,
        fleet: Fleet,
        options: Options,
        scope: Scope,
        politeness: Politeness,
        robots: RobotsCache,
        patience: float,
        lookups: Lookups,
        fairness: Fairness,
    ) -> None:
        self._fleet = fleet
        self._options = options
        self._scope = scope
        self._politeness = politeness
        self._robots = robots
        self._patience = patience
        self._lookups = lookups
        self._fairness = fairness
        self._was_crowded = False
        self._heads = min(2, options.per_host)

    def lease(self, ledger: Ledger, count: int) -> Callable[[], Grant]:
        """Gives a function to call after the commit, with which the answers to its last queries come."""
        store, fleet = ledger.store, self._fleet
        now = ledger.now = store.now()
        store.hosts.wake(ledger.share, now)
        self._expect_hosts(ledger, count)
        in_flight, reserved = store.leases.count()
        left = self._fairness.budget - ledger.counters.budget_used(self._options.recrawl) - reserved
        room = allowed = fleet.room(left)
        # Hosts that fail or have never answered may hang, so they get half of the connections.
        risky_slots = (self._options.concurrency + 1) // 2
        risky_slots -= store.leases.count_on_unproven_hosts(fleet.me.name) if in_flight + count > risky_slots else 0
        floor = self._floor(ledger, untried_too=risky_slots > 0) if room > 0 else FREE_PRIORITY
        ready = self._ready_hosts(ledger, floor, count, risky_slots, last_pages=0 < left <= in_flight + count)
        self._expect_addresses(ledger, ready)
        queue = [(-(host.best or 0.0), host.name, host) for host in ready]
        leases: list[Lease] = []
        rows, set_aside = [], 0
        granted_in: Counter[str] = Counter()
        while queue and len(leases) < count and set_aside < _SET_ASIDE_PER_CALL:
            _, name, host = heapq.heappop(queue)
            ledger.reordered.add(name)
            best = ledger.best(name, self._heads)
            if not best or best[0].priority < (floor if room > 0 else FREE_PRIORITY):
                continue
            address, *others = best
            counts = address.priority < FREE_PRIORITY and address.kind != Kind.ROBOTS
            # In a web archive's queue, the limits are still those of the address's own site.
            site = host if site_of(address.url) == name else ledger.host(site_of(address.url))
            if counts and host.busy and 0 < self._options.pages_per_site <= site.pages + host.busy:
                continue
            domain = self._fairness.domain_of(ledger, site)
            if counts and self._fills_its_domain(ledger, domain, granted_in[domain.name]):
                continue
            if site is host and self._waits_for_its_domain(ledger, address, ledger.host(name), domain):
                set_aside += 1
                continue
            if self._set_aside(ledger, address, site, domain) or self._lookups.divert(ledger, address):
                set_aside += 1
                heapq.heappush(queue, (-address.priority, name, host))
                continue
            capture_url = self._lookups.capture_url(ledger, address)
            address.state = State.LEASED
            ledger.save(address)
            host = ledger.host(name, host)
            self._politeness.begin(host, now)
            self._fairness.begin(domain, now)
            ledger.counters.leases += 1
            token = stable_id(f"{fleet.me.name} {ledger.counters.leases}")
            leases.append(Lease(token, address, None, capture_url, host))
            rows.append((token, address.id, counts))
            room -= counts
            granted_in[domain.name] += counts
            if others and host.ready_at <= now and host.busy < self._options.per_host:
                heapq.heappush(queue, (-others[0].priority, name, host))
        store.leases.add(fleet.me.name, rows)
        fleet.use(allowed - room, left)
        ledger.write()
        ended = None if leases or in_flight else self._ending(ledger, left)
        ids = [lease.address.id for lease in leases]
        reads: list[Callable[[], Any]] = [
            partial(store.replies.get_many, ids),
            partial(store.pages.get_many, [lease.address.id for lease in leases if lease.address.revisit]),
        ]
        if len(leases) < count and not set_aside:
            reads += [partial(store.hosts.next_ready, ledger.share, now), partial(store.domains.next_ready, now)]
        for read in reads:
            store.expect(read)

        def grant() -> Grant:
            replies, pages, *turns = (read() for read in reads)
            given = [
                replace(it, previous=pages.get(it.address.id), last_reply=replies.get(it.address.id)) for it in leases
            ]
            wait = min((turn - now for turn in turns if turn), default=None)
            return Grant(given, 0.0 if set_aside and len(leases) < count else wait, ended)

        return grant

    def _expect_hosts(self, ledger: Ledger, count: int) -> None:
        store, share, now = ledger.store, ledger.share, ledger.now
        store.expect(store.leases.count)
        store.expect(store.leases.count_on_unproven_hosts, self._fleet.me.name)
        for crowded in {False, self._was_crowded}:
            store.expect(store.hosts.ready, share, now, self._options.per_host, 0.0, count, not crowded, not crowded)
            store.expect(store.hosts.best_prompt, share, now, PROMPT_SECONDS, self._hosts_of_the_bar, not crowded)

    def _expect_addresses(self, ledger: Ledger, hosts: Sequence[Host]) -> None:
        store = ledger.store
        if not store.shared:
            return
        for host in hosts:
            ledger.expect_best(host.name, self._heads)
            store.expect(store.domains.get, domain := host.domain or registrable_domain(host.name))
            if self._options.pages_per_domain:
                store.expect(store.domains.count_pages_in_flight, domain)
            if self._options.obey_robots:
                self._robots.expect(host.name)
        new = [host.name for host in hosts if not host.pages and self._options.obey_robots]
        ledger.expect_addresses(_robots_id(f"{scheme}://{name}") for name in new for scheme in ("http", "https"))
        ledger.take_answers()
        # These go out only if one of them is needed.
        for address in (address for host in hosts for address in ledger.best(host.name, self._heads)):
            if self._options.obey_robots and store.robots.expiry(origin_of(address.url)):
                self._robots.expect_text(origin_of(address.url))
            if self._options.languages:
                store.expect(language_refusal, ledger, address, self._options.languages)

    def _ready_hosts(self, ledger: Ledger, floor: float, count: int, risky_slots: int, last_pages: bool) -> list[Host]:
        """While sound hosts have work, others get at most `risky_slots`, and failing ones none of the last pages."""
        hosts, share, now = ledger.store.hosts, ledger.share, ledger.now

        def above_the_floor(failing: bool, untried: bool) -> list[Host]:
            # A shared store was asked before the floor was known.
            asked = 0.0 if ledger.store.shared else floor
            found = hosts.ready(share, now, self._options.per_host, asked, count, failing, untried)
            return [host for host in found if (host.best or 0.0) >= floor]

        ready = above_the_floor(failing=True, untried=True)
        risky = [host for host in ready if host.failures or not host.latency]
        self._was_crowded = len(risky) > risky_slots or (last_pages and any(host.failures for host in risky))
        if not self._was_crowded:
            return ready
        if not hosts.best_prompt(share, now, PROMPT_SECONDS, self._hosts_of_the_bar, risky_slots > 0):
            return ready
        if last_pages:
            # Untried hosts may have set the floor, so failing ones must not hide them.
            risky = [host for host in above_the_floor(failing=False, untried=True) if not host.latency]
        sound = above_the_floor(failing=False, untried=False)
        return sorted(risky[: max(0, risky_slots)] + sound, key=lambda host: (-(host.best or 0.0), host.name))

    @property
    def _hosts_of_the_bar(self) -> int:
        """One host can't keep a crawl busy under a delay, nor a fleet while it answers. As many as can set the bar."""
        answering = self._politeness.usual_latency * _PAGES_PER_SECOND_IN_A_FLEET if self._fleet.others else 0.0
        return 1 + round(self._options.delay * _LEAST_PAGES_PER_SECOND + answering)

    def _floor(self, ledger: Ledger, untried_too: bool) -> float:
        """The lowest priority worth fetching now, given the better addresses on hosts that will soon be free."""
        if not self._patience:
            return 0.0
        hosts, fleet = self._hosts_of_the_bar, self._fleet
        best = ledger.store.hosts.best_prompt(ledger.share, ledger.now, PROMPT_SECONDS, hosts, untried_too)
        bar = min(1.0, best[-1]) if len(best) == hosts else 0.0
        fleet.set_bar(bar, ledger.now)
        return self._patience * max(bar, _DEFERENCE * fleet.highest_bar_of_others(ledger.now))

    def _ending(self, ledger: Ledger, room: int) -> FinishReason | None:
        """It goes by all workers' hosts."""
        store, hosts, floor = ledger.store, ledger.store.hosts, 0.0 if room > 0 else FREE_PRIORITY
        store.expect(hosts.best, 1)
        if not store.inbox.is_empty():
            return None
        if any((host.best or 0.0) >= floor for host in hosts.best(1)) or hosts.resting(Rest.PAUSED, floor, 1):
            return None
        if room <= 0:
            return FinishReason.BUDGET_SPENT
        if self._politeness.call_back_those_put_off(ledger):
            return None
        if hosts.reopen_shares():
            self._fairness.others_yield = 0.0
            return None
        left_out = hosts.resting(Rest.FAILING, 0.0, 100) + hosts.resting(Rest.AWAY, 0.0, 100)
        return (
            FinishReason.HOSTS_UNAVAILABLE
            if any(host.pages or host.answers for host in left_out)
            else FinishReason.FINISHED
        )

    def _fills_its_domain(self, ledger: Ledger, domain: Domain, just_granted: int) -> bool:
        """Whether the pages in flight may yet reach FOCUSED_PAGES_PER_DOMAIN."""
        room = self._options.pages_per_domain - domain.pages
        return room > 0 and room <= just_granted + ledger.store.domains.count_pages_in_flight(domain.name)

    def _waits_for_its_domain(self, ledger: Ledger, address: Address, host: Host, domain: Domain) -> bool:
        if domain.ready_at > ledger.now:
            return True
        if address.priority >= FREE_PRIORITY or (host.seed and (address.seed or address.kind == Kind.ROBOTS)):
            return False
        if self._fairness.must_give_way(ledger, domain):
            host.rest = Rest.SHARE_SPENT
            return True
        return False

    def _set_aside(self, ledger: Ledger, address: Address, host: Host, domain: Domain) -> bool:
        """Take the address from the head of its host's queue if it is not to be fetched now."""
        reason = self._scope.refusal(address) or self._excess(ledger, address, host, domain)
        if not reason and address.kind in (Kind.FEED, Kind.SITEMAP) and not (address.seed or address.revisit):
            # Each further feed or sitemap of a site gets a lower priority.
            deserved = INDEX_PRIORITY / (1 + host.indexes)
            if address.priority > deserved:
                address.priority = deserved
                ledger.save(address)
                return True
        if not reason and self._options.obey_robots and address.kind != Kind.ROBOTS and address.host == host.name:
            rules = self._robots.rules(origin_of(address.url))
            # Each copy serves at least one request. Otherwise a delay longer than its lifetime would allow none.
            if rules is None or (
                rules.expires < ledger.now and rules.expires - self._options.robots_seconds < host.leased_at
            ):
                self._ask_for_robots(ledger, address)
                return True
            reason = None if rules.allows(address.url) else Note.FORBIDDEN
        if reason:
            address.state, address.note = State.SHELVED, reason
            ledger.save(address)
        return reason is not None

    def _excess(self, ledger: Ledger, address: Address, host: Host, domain: Domain) -> str | None:
        if address.priority >= FREE_PRIORITY or address.kind == Kind.ROBOTS or address.revisit:
            return None
        if 0 < self._options.pages_per_site <= host.pages:
            return "the site's limit of pages is reached"
        if address.seed:
            return None
        if 0 < self._options.pages_per_domain <= domain.pages:
            return "the domain's limit of pages is reached"
        if address.kind == Kind.PAGE:
            languages = self._options.languages
            return language_refusal(ledger, address, languages) if languages else None
        return "too many feeds and sitemaps on the site" if host.indexes >= _INDEXES_PER_SITE else None

    def _ask_for_robots(self, ledger: Ledger, address: Address) -> None:
        origin = origin_of(address.url)
        id_, url = _robots_id(origin), f"{origin}/robots.txt"
        robots = ledger.address(id_) or ledger.new_address(id_, url, Kind.ROBOTS)
        if robots.state == State.DONE:
            robots.state, robots.attempts, robots.redirects, robots.priority = State.WAITING, 0, 0, 0.0
            ledger.move(robots, url)
        robots.target = origin
        robots.priority = max(robots.priority, max(address.priority, SEED_PRIORITY) + _ROBOTS_HEAD_START)
        address.state = State.HELD
        ledger.save(robots)
        ledger.save(address)
