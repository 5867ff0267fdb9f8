"""When to ask a site for its /.well-known/tdmrep.json, and what to do with the answer.

The request waits for the host's turn like any other, obeys robots.txt, and is outside the budget.
"""

import json
from collections.abc import Collection

from focused.documents import origin_of
from focused.frontier import redirects
from focused.frontier.content_signals import tdm_rules
from focused.frontier.ledger import Ledger
from focused.frontier.ranking import FREE_PRIORITY
from focused.frontier.robots import MAX_REDIRECTS, RobotsCache
from focused.frontier.scope import Scope, site_of
from focused.frontier.visit import TRANSIENT, Result, Visit
from focused.options import Options
from focused.store import Address, Kind, Robots, State, Store, stable_id

_PATH = "/.well-known/tdmrep.json"
_LIFETIME_SECONDS = 86400
_MAY_BE_KEPT_FROM = 0.35  # The closing may still keep a page with this score, and by then nothing can be fetched.


def _id(origin: str) -> int:
    return stable_id(f"tdmrep {origin}")


def is_awaited(store: Store, url: str) -> bool:
    """Whether the file of the address's site is being fetched."""
    address = store.addresses.get(_id(origin_of(url)))
    return address is not None and address.state in (State.WAITING, State.LEASED, State.HELD)


class TdmFiles:
    """Few sites have the file, so only those with a kept page are asked.

    A site with a robots.txt is asked after its first kept page. One without hardly ever has the file either, and is
    asked when the run has nothing else to fetch.
    """

    def __init__(self, options: Options, scope: Scope, robots: RobotsCache) -> None:
        self._enabled = (options.obey_robots or bool(options.replay)) and not options.at
        self._renew, self._scope, self._robots = options.recrawl, scope, robots

    def ask(self, ledger: Ledger, origins: Collection[str]) -> None:
        """Ask the store for these sites' robots.txt, under both schemes, and their tdmrep.json."""
        ledger.addresses.ask(map(_id, origins))
        ledger.robots.ask(f"{scheme}:{origin.partition(':')[2]}" for origin in origins for scheme in ("http", "https"))
        ledger.tdm_files.ask(origins)

    def after_first_kept_page(self, ledger: Ledger, url: str) -> None:
        if (robots := ledger.robots.get(origin_of(url))) and robots.rules.strip():
            self._queue(ledger, robots.origin)

    def due_at_the_end(self, store: Store) -> list[str]:
        samples = store.pages.samples_of_sites(_MAY_BE_KEPT_FROM) if self._enabled else []
        return list(dict.fromkeys(map(origin_of, samples)))

    def queue_all(self, ledger: Ledger, origins: Collection[str]) -> bool:
        """Tells whether there is more to fetch now. A host whose last answer was a failure is left in peace."""
        self.ask(ledger, origins)
        ledger.hosts.ask(site_of(origin) for origin in origins)
        sound = [origin for origin in origins if not ledger.host(site_of(origin)).error]
        return sum(self._queue(ledger, origin) for origin in sound) > 0

    def _queue(self, ledger: Ledger, origin: str) -> bool:
        url, stored, known = origin + _PATH, ledger.tdm_files.get(origin), ledger.addresses.get(_id(origin))
        if not self._enabled or (stored and not (self._renew and stored.expires < ledger.now)):
            return False
        if known and known.state not in (State.DONE, State.PARKED):
            return False
        robots, rules = ledger.robots.get(origin), self._robots.rules(ledger, origin)
        # A site that answers /robots.txt with a page answers every address with one.
        if robots and rules and (robots.rules.lstrip().startswith("<") or not rules.allows(url)):
            return False
        address = Address(_id(origin), url, site_of(url), Kind.TDM_FILE, priority=FREE_PRIORITY, target=origin)
        if self._scope.refusal(address):
            return False
        ledger.save(ledger.draft(address))
        return True


def record_tdm_file(ledger: Ledger, address: Address, visit: Visit) -> None:
    """`address.target` is the origin that the file speaks for."""
    exchange, origin, target = visit.exchange, address.target or "", redirects.target_of(visit)
    # Many sites send every unknown address to their front page.
    if target and target != f"{origin_of(target)}/" and address.redirects < MAX_REDIRECTS:
        redirects.follow(ledger, address, target)
    elif visit.result in TRANSIENT:
        address.state = State.POSTPONED
    else:
        rules = tdm_rules(exchange.body) if exchange and visit.result is Result.FETCHED else []
        old = ledger.tdm_files.get(origin)
        ledger.tdm_files.save(new := Robots(origin, json.dumps(rules), ledger.now + _LIFETIME_SECONDS))
        if new.rules != (old.rules if old else "[]"):
            ledger.store.pages.revise_site(site_of(origin), ledger.now)
