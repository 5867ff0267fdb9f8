"""Which addresses to fetch now."""

import heapq
from bisect import insort
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from focused.documents import origin_of, registrable_domain, shows_results
from focused.frontier.fairness import Fairness
from focused.frontier.fleet import Fleet
from focused.frontier.languages import language_refusal
from focused.frontier.lease import FinishReason, Grant, Lease
from focused.frontier.ledger import Ledger
from focused.frontier.lookups import Lookups
from focused.frontier.politeness import PROMPT_SECONDS, Politeness
from focused.frontier.ranking import FREE_PRIORITY, QUERY_PRIORITY, SEED_PRIORITY
from focused.frontier.robots import RobotsCache
from focused.frontier.scope import Scope, site_of
from focused.links import index_priority
from focused.options import Options
from focused.store import Address, Asked, Domain, Host, Kind, Note, Rest, State, robots_id, stable_id

_SET_ASIDE_PER_CALL = 500
_SPARE = 2  # Of a host's best addresses, more are loaded than it can take, as some are set aside.
_BEST_HOSTS = 3
_INDEXES_PER_SITE = 200
_ROBOTS_HEAD_START = 0.25  # A robots.txt goes before the addresses that wait for it, by this much priority.
_LEAST_PAGES_PER_SECOND = 4
_PAGES_PER_SECOND_IN_A_FLEET = 20
_DEFERENCE = 0.6  # What another worker's hosts offer counts this much in the floor.


def is_budgeted(address: Address) -> bool:
    """Whether a lease of it holds a page of the budget."""
    return address.priority < FREE_PRIORITY and address.kind != Kind.ROBOTS


def _above(floor: float, hosts: list[Host]) -> list[Host]:
    return [host for host in hosts if (host.best or 0.0) >= floor]


def _best_first(hosts: list[Host]) -> list[Host]:
    return sorted({host.name: host for host in hosts}.values(), key=lambda host: (-(host.best or 0.0), host.name))


@dataclass
class Leasing:
    _fleet: Fleet
    _options: Options
    _scope: Scope
    _politeness: Politeness
    _robots: RobotsCache
    _patience: float
    _lookups: Lookups
    _fairness: Fairness
    best_hosts: Sequence[str] = ()  # As of the last call of `lease`, the best first.

    def lease(self, ledger: Ledger, count: int) -> Asked[Grant]:
        """Call the result after the commit, with which the answers to its last queries come."""
        store, fleet = ledger.store, self._fleet
        now = ledger.now = store.now()
        store.hosts.wake(ledger.share, now)
        asked_counts = store.leases.ask_counts(fleet.me.name)
        asked_ready = store.hosts.ask_ready(ledger.share, now, self._options.per_host, count)
        # Worse addresses wait only if better hosts can keep the crawl busy. With a delay or a fleet, that takes more.
        answering = self._politeness.usual_latency * _PAGES_PER_SECOND_IN_A_FLEET if fleet.others else 0.0
        enough = 1 + round(self._options.delay * _LEAST_PAGES_PER_SECOND + answering)
        prompt_hosts = partial(store.hosts.prompt, ledger.share, now, PROMPT_SECONDS, max(enough, _BEST_HOSTS))
        prompt, ready = prompt_hosts(untried=True), asked_ready()
        in_flight, reserved, unproven = asked_counts()

        left = self._fairness.budget - ledger.counters.budget_used(self._options.recrawl) - reserved
        room = fleet.room(left)
        # Hosts that fail or have never answered may hang, so they get half of the connections.
        risky_slots = (self._options.concurrency + 1) // 2 - unproven
        prompt = prompt if risky_slots > 0 else prompt_hosts(untried=False)
        self.best_hosts = [host.name for host in _best_first(prompt + ready)]
        floor = FREE_PRIORITY  # The lowest priority worth fetching, given better ones on hosts that will soon be free.
        if room > 0:
            bar = min(1.0, prompt[enough - 1].best or 0.0) if len(prompt) >= enough and self._patience else 0.0
            floor = self._patience * max(bar, _DEFERENCE * fleet.exchange_bars(bar, now))
        ready = _above(floor, ready)
        if prompt:
            ready = self._sound_hosts_first(ledger, ready, floor, count, risky_slots, 0 < left <= in_flight + count)

        leases, has_set_aside = self._take_the_best(ledger, ready, count, floor, room)
        store.leases.add([(it.token, it.address.id, fleet.me.name, is_budgeted(it.address)) for it in leases])
        fleet.use(sum(is_budgeted(lease.address) for lease in leases), left)
        ledger.write()

        ended = None if leases or in_flight else self._ending(ledger, left)
        replies = store.replies.ask_many(lease.address.id for lease in leases)
        pages = store.pages.ask_many(lease.address.id for lease in leases if lease.address.revisit)
        next_turn = store.hosts.ask_next_turn(ledger.share, now) if len(leases) < count else None

        def grant() -> Grant:
            last_replies, previous, turn = replies(), pages(), next_turn and next_turn()
            for lease in leases:
                lease.last_reply, lease.previous = last_replies.get(lease.address.id), previous.get(lease.address.id)
            wait = turn - now if turn else None
            # Behind those that were set aside, others may be ready at once.
            return Grant(leases, 0.0 if next_turn and has_set_aside else wait, ended)

        return grant

    def _take_the_best(
        self, ledger: Ledger, hosts: list[Host], count: int, floor: float, room: int
    ) -> tuple[list[Lease], bool]:
        """At most `room` of the leases count against the budget. Tells too whether any address was set aside."""
        # Each host's best addresses, and in the same round trip all else that leasing them needs.
        ask_best, options = ledger.store.addresses.ask_best, self._options
        asked = {it.name: ask_best(it.name, min(count, options.per_host - it.busy) + _SPARE) for it in hosts}
        ledger.domains.ask(host.domain or registrable_domain(host.name) for host in hosts)
        ledger.addresses.ask(map(robots_id, self._robots.ask(ledger, asked if options.obey_robots else ())))
        queues = {name: addresses() for name, addresses in asked.items()}
        turns = [(-(host.best or 0.0), host.name, host) for host in hosts]
        leases: list[Lease] = []
        set_aside, granted_in = 0, Counter[str]()
        while turns and len(leases) < count and set_aside < _SET_ASIDE_PER_CALL:
            _, name, host = heapq.heappop(turns)
            ledger.reordered.add(name)
            queue = queues[name]
            if not queue or queue[0].priority < (floor if room > 0 else FREE_PRIORITY):
                continue
            address, host = queue.pop(0), ledger.host(name, host)
            # In a web archive's queue, the limits are still those of the address's own site.
            counts, site = is_budgeted(address), ledger.host(site_of(address.url))
            domain = self._fairness.domain_of(ledger, site)
            if counts and self._may_reach_a_limit(ledger, site, domain, host.busy, granted_in[domain.name]):
                continue
            if site is host and self._waits_for_its_domain(ledger, address, host, domain):
                set_aside += 1
                continue
            if self._set_aside(ledger, address, site, domain, queue) or self._lookups.divert(ledger, address):
                set_aside += 1
                if not queue:
                    ledger.addresses.write()
                    queue += ask_best(name, _SET_ASIDE_PER_CALL)()
            else:
                leases.append(self._begin(ledger, address, host, domain))
                room -= counts
                granted_in[domain.name] += counts
            if queue and host.ready_at <= ledger.now and host.busy < options.per_host:
                heapq.heappush(turns, (-queue[0].priority, name, host))
        return leases, set_aside > 0

    def _begin(self, ledger: Ledger, address: Address, host: Host, domain: Domain) -> Lease:
        capture_url = self._lookups.capture_url(ledger, address)
        ledger.save(address).state = State.LEASED
        self._politeness.begin(host, ledger.now)
        self._fairness.begin(domain, ledger.now)
        ledger.counters.leases += 1
        return Lease(stable_id(f"{self._fleet.me.name} {ledger.counters.leases}"), address, None, capture_url, host)

    def _sound_hosts_first(
        self, ledger: Ledger, ready: list[Host], floor: float, count: int, risky_slots: int, last_pages: bool
    ) -> list[Host]:
        """While sound hosts have work, others get at most `risky_slots`, and failing ones none of the last pages."""
        risky = [host for host in ready if host.failures or not host.latency]
        if len(risky) <= risky_slots and not (last_pages and any(host.failures for host in risky)):
            return ready
        ask = partial(ledger.store.hosts.ask_ready, ledger.share, ledger.now, self._options.per_host, count, False)
        sound = ask(untried=False)
        if last_pages:
            # Untried hosts may have set the floor, so failing ones must not hide them.
            risky = [host for host in _above(floor, ask()()) if not host.latency]
        return _best_first(risky[: max(0, risky_slots)] + _above(floor, sound()))

    def _ending(self, ledger: Ledger, room: int) -> FinishReason | None:
        """It goes by all workers' hosts."""
        store, hosts, floor = ledger.store, ledger.store.hosts, 0.0 if room > 0 else FREE_PRIORITY
        has_work = any((host.best or 0.0) >= floor for host in hosts.best(1)) or hosts.resting(Rest.PAUSED, floor, 1)
        if has_work or not store.inbox.is_empty():
            return None
        if room <= 0:
            return FinishReason.BUDGET_SPENT
        if self._politeness.call_back_those_put_off(ledger):
            return None
        if hosts.reopen_shares():
            self._fairness.others_yield = 0.0
            return None
        left_out = hosts.resting(Rest.FAILING, 0.0, 100) + hosts.resting(Rest.AWAY, 0.0, 100)
        any_has_answered = any(host.pages or host.answers for host in left_out)
        return FinishReason.HOSTS_UNAVAILABLE if any_has_answered else FinishReason.FINISHED

    def _may_reach_a_limit(self, ledger: Ledger, site: Host, domain: Domain, busy: int, just_granted: int) -> bool:
        """Whether the pages in flight may yet reach FOCUSED_PAGES_PER_SITE or FOCUSED_PAGES_PER_DOMAIN."""
        if busy and 0 < self._options.pages_per_site <= site.pages + busy:
            return True
        room = self._options.pages_per_domain - domain.pages
        return room > 0 and room <= just_granted + ledger.store.leases.count_pages_of(domain.name)

    def _waits_for_its_domain(self, ledger: Ledger, address: Address, host: Host, domain: Domain) -> bool:
        if domain.ready_at > ledger.now:
            return True
        is_exempt = address.priority >= FREE_PRIORITY or (host.seed and (address.seed or address.kind == Kind.ROBOTS))
        if not is_exempt and self._fairness.must_give_way(ledger, domain):
            host.rest = Rest.SHARE_SPENT
        return host.rest == Rest.SHARE_SPENT

    def _set_aside(self, ledger: Ledger, address: Address, host: Host, domain: Domain, queue: list[Address]) -> bool:
        """Whether the address is not to be fetched now. What goes later, or first, is put in the `queue`."""
        reason = self._scope.refusal(address) or self._excess(ledger, address, host, domain)
        is_an_index = address.kind in (Kind.FEED, Kind.SITEMAP) and not (address.seed or address.revisit)
        if not reason and is_an_index and address.priority > index_priority(host.indexes):
            address.priority = index_priority(host.indexes)  # Each further one of a site gets a lower priority.
            insort(queue, ledger.save(address), key=lambda it: -it.priority)
            return True
        if not reason and self._options.obey_robots and address.kind != Kind.ROBOTS and address.host == host.name:
            rules = self._robots.rules(ledger, origin_of(address.url))
            # Each copy serves at least one request. Otherwise a delay longer than its lifetime would allow none.
            if rules is None or rules.expires < min(ledger.now, host.leased_at + self._options.robots_seconds):
                robots = self._ask_for_robots(ledger, address)
                if robots.state == State.WAITING and robots.host == host.name:
                    queue[:] = [robots, *(it for it in queue if it.id != robots.id)]
                return True
            reason = None if rules.allows(address.url) else Note.FORBIDDEN
        if reason:
            address.state, address.note = State.SHELVED, reason
            ledger.save(address)
        return reason is not None

    def _excess(self, ledger: Ledger, address: Address, host: Host, domain: Domain) -> str | None:
        if address.revisit or not is_budgeted(address):
            return None
        if 0 < self._options.pages_per_site <= host.pages:
            return "the site's limit of pages is reached"
        if address.seed:
            return None
        if 0 < self._options.pages_per_domain <= domain.pages:
            return "the domain's limit of pages is reached"
        is_ours = address.spider_priority == QUERY_PRIORITY and not address.request
        if is_ours and not self._options.site_search and host.search and shows_results(address.url, host.search):
            return "site_search is off"
        if address.kind == Kind.PAGE:
            languages = self._options.languages
            return language_refusal(ledger, address, languages) if languages else None
        if ledger.counters.indexes >= _INDEXES_PER_SITE + max(self._fairness.budget, ledger.counters.spent):
            return "too many feeds and sitemaps for the budget"
        return "too many feeds and sitemaps on the site" if host.indexes >= _INDEXES_PER_SITE else None

    def _ask_for_robots(self, ledger: Ledger, address: Address) -> Address:
        origin = origin_of(address.url)
        id_, url = robots_id(origin), f"{origin}/robots.txt"
        robots = ledger.addresses.get(id_) or ledger.draft(Address(id_, url, site_of(url), Kind.ROBOTS))
        if robots.state == State.DONE:
            robots.state, robots.attempts, robots.redirects, robots.priority = State.WAITING, 0, 0, 0.0
            ledger.move(robots, url)
        # A web archive is asked for it as of the date of the linking page.
        robots.target, robots.parent = origin, address.parent
        robots.priority = max(robots.priority, max(address.priority, SEED_PRIORITY) + _ROBOTS_HEAD_START)
        ledger.save(address).state = State.HELD
        return ledger.save(robots)
