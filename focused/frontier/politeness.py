"""When a host may be asked again."""

import logging
from datetime import UTC
from email.utils import parsedate_to_datetime
from functools import partial

from focused.archive import Exchange
from focused.frontier.ledger import Ledger
from focused.frontier.visit import TRANSIENT, Result, Visit
from focused.options import Options
from focused.store import Address, Host, Kind, Rest, State

logger = logging.getLogger(__name__)

PROMPT_SECONDS = 1.0  # A host that takes longer to answer is slow: no other host waits for it.
_LONGEST_WAIT, _LONGEST_WAIT_FOR_A_NEW_HOST, _SHORTEST_LOGGED_WAIT = 2 * 3600.0, 300.0, 60.0
_LONGEST_PAUSE = 7 * 86400.0
_DENIED = (401, 403)
_DENIALS_THAT_MEAN_A_BAN = 20
_FIRST_BACKOFF, _LONGEST_BACKOFF = 0.5, 30.0
_FIRST_WALL_BACKOFF, _WALL_BACKOFF_GROWTH, _LONGEST_WALL_BACKOFF, _WALLS_IN_A_ROW = 0.25, 1.4, 5.0, 12
_FAILING_REST, _UNKNOWN_HOSTS_REST = 600.0, 120.0
_FAILURES_OF_A_NEW_HOST, _FAILURES_OF_A_KNOWN_HOST = 3, 8
_SILENT_HOSTS_IN_AN_OUTAGE = 3
_LONGEST_OUTAGE = 3600.0
# Requests that overlap can arrive closer together than they were sent.
_OVERLAP_MARGIN = 0.1


def retry_after(exchange: Exchange, now: float) -> float | None:
    """Seconds to wait. A date is read against the server's own clock where it gives one."""
    value = (exchange.header("Retry-After") or "").strip()
    if value.isascii() and value.replace(".", "", 1).isdigit():
        return min(float(value), _LONGEST_PAUSE)
    now = _timestamp(exchange.header("Date") or "") or now
    until = _timestamp(value)
    return None if until is None else min(max(0.0, until - now), _LONGEST_PAUSE)


def _timestamp(text: str) -> float | None:
    try:
        moment = parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None


class Politeness:
    def __init__(self, options: Options) -> None:
        self._delay, self._retries = options.delay, options.retries
        self.obeys_crawl_delay = options.obey_robots and "crawl-delay" not in options.ignore
        self._silent_hosts: set[str] = set()
        self._silent_since = self.usual_latency = 0.0

    def delay(self, host: Host) -> float:
        return max(self._delay, host.crawl_delay if self.obeys_crawl_delay else 0.0)

    def offline(self, now: float) -> bool:
        """Several hosts that used to answer are silent, and none has answered since: the fault is likely ours."""
        return len(self._silent_hosts) >= _SILENT_HOSTS_IN_AN_OUTAGE and now - self._silent_since < _LONGEST_OUTAGE

    def begin(self, host: Host, now: float) -> None:
        host.busy, host.leased_at = host.busy + 1, now
        if delay := self.delay(host):
            self._pause(host, now, delay + _OVERLAP_MARGIN)

    def end(self, host: Host, now: float) -> None:
        """The delay runs from the end of an exchange, which is certain to be after the server saw it begin."""
        host.busy = max(0, host.busy - 1)
        if delay := self.delay(host):
            if not host.busy and not host.failures:
                host.ready_at = min(host.ready_at, now + delay)
            self._pause(host, now, delay)

    def keep_delay(self, host: Host, now: float) -> None:
        self._pause(host, now, self.delay(host))

    def put_off_if_unknown(self, host: Host, now: float) -> None:
        """Most hosts that can't be reached at the first try are dead, and a second later they still are."""
        if not (host.seed or host.pages or host.answers):
            host.rest, host.ready_at = max(host.rest, Rest.FAILING), max(host.ready_at, now + _UNKNOWN_HOSTS_REST)

    def call_back_those_put_off(self, ledger: Ledger) -> bool:
        """With nothing else to fetch, they have their remaining tries now. Tells whether there are any."""
        return ledger.store.hosts.shorten_rests(_FAILURES_OF_A_NEW_HOST, ledger.now + max(self._delay, _FIRST_BACKOFF))

    def record(self, ledger: Ledger, visit: Visit, at_a_wall: bool | None = None) -> None:
        """`at_a_wall` is given for a reply that has been screened."""
        address = visit.lease.address
        host = ledger.host(address.host)
        self.end(host, ledger.now)
        if visit.result in (Result.UNTRIED, Result.REFUSED):
            return
        if visit.exchange:
            # 0 stands for a host that may yet hang. A prompt robots.txt can come from a cache before it.
            is_proof = address.kind != Kind.ROBOTS or visit.seconds > PROMPT_SECONDS
            host.latency = max((host.latency + visit.seconds) / 2, 1e-6) if is_proof else host.latency
            self.usual_latency += (min(visit.seconds, PROMPT_SECONDS) - self.usual_latency) / 8
        self._watch_network(ledger, host, address, visit)
        is_walled = visit.result is Result.WALLED
        if is_walled if at_a_wall is None else at_a_wall:
            self._wait_at_a_wall(host, address, visit, ledger.now)
        elif visit.result in TRANSIENT and not is_walled:
            self._back_off(host, address, visit, ledger.now)
        else:
            host.failures, host.error = 0, None
        if visit.exchange and address.kind != Kind.ROBOTS:
            # An address that is asked again was denied before, which says nothing new about the host.
            denied = visit.exchange.status in _DENIED and not visit.memento
            host.denials = host.denials + (not address.attempts) if denied else 0
            if host.denials >= _DENIALS_THAT_MEAN_A_BAN:
                host.rest, host.error = Rest.FAILING, f"{visit.reason} to every request"
                host.ready_at = max(host.ready_at, ledger.now + _LONGEST_WAIT)

    def _watch_network(self, ledger: Ledger, host: Host, address: Address, visit: Visit) -> None:
        # A page that breaks the connection again is more likely at fault than the network.
        suggests_an_outage = visit.result is Result.UNREACHABLE or (visit.result in TRANSIENT and not address.attempts)
        if visit.exchange is not None:
            if len(self._silent_hosts) >= _SILENT_HOSTS_IN_AN_OUTAGE:
                logger.warning("The network is back.")
                ledger.undo.append(partial(self._silent_hosts.update, set(self._silent_hosts)))
                ledger.store.hosts.forgive(ledger.now + self._delay)
                ledger.bulk.append(lambda: ledger.reordered.update(ledger.store.addresses.retry(State.POSTPONED)))
            self._silent_hosts.clear()
        elif host.pages and suggests_an_outage and len(self._silent_hosts) < _SILENT_HOSTS_IN_AN_OUTAGE:
            self._silent_hosts.add(host.name)
            self._silent_since = ledger.now
            if self.offline(ledger.now):
                logger.warning("No host answers. Waiting up to an hour for the network; Ctrl-C stops resumably.")

    def _back_off(self, host: Host, address: Address, visit: Visit, now: float) -> None:
        host.error = visit.reason
        # One broken page that is tried again says nothing more about its host.
        about_the_page = visit.result in (Result.BROKEN, Result.STALLED) and address.kind != Kind.ROBOTS
        if not (about_the_page and address.attempts) or self.offline(now):
            host.failures += 2 if visit.result is Result.STALLED else 1
        asked = retry_after(visit.exchange, now) if visit.exchange else None
        backoff = min(_FIRST_BACKOFF * 2 ** min(host.failures - 1, 10), _LONGEST_BACKOFF)
        self._pause(host, now, backoff if asked is None else asked)
        answers = asked is not None or about_the_page or (visit.exchange and address.kind != Kind.ROBOTS)
        limit = _FAILURES_OF_A_KNOWN_HOST if host.pages or host.answers or answers else _FAILURES_OF_A_NEW_HOST
        if host.failures >= limit and host.rest != Rest.AWAY and not (host.pages and self.offline(now)):
            host.rest = Rest.FAILING if asked is None else Rest.AWAY
            if asked is None:
                host.ready_at = max(host.ready_at, now + _FAILING_REST * 2 ** min(host.failures - limit, 7))

    def _wait_at_a_wall(self, host: Host, address: Address, visit: Visit, now: float) -> None:
        """The server itself is well, so it is asked again sooner than after an error, and soonest for a new address."""
        host.error, host.failures = visit.reply.wall if visit.reply else visit.reason, host.failures + 1
        backoff = _FIRST_WALL_BACKOFF * _WALL_BACKOFF_GROWTH ** min(host.failures - 1, _WALLS_IN_A_ROW)
        self._pause(host, now, min(backoff, _LONGEST_WALL_BACKOFF if address.attempts else PROMPT_SECONDS))
        if address.kind == Kind.ROBOTS and host.failures >= _WALLS_IN_A_ROW:
            self.give_up_for_now(host, now)

    def give_up_for_now(self, host: Host, now: float) -> None:
        host.rest, host.ready_at = Rest.FAILING, max(host.ready_at, now + _FAILING_REST)

    def _pause(self, host: Host, now: float, seconds: float) -> None:
        host.ready_at = max(host.ready_at, now + seconds)
        wait = host.ready_at - now
        if host.rest < Rest.FAILING and wait > self._delay + PROMPT_SECONDS:
            longest = _LONGEST_WAIT if host.seed or host.kept else _LONGEST_WAIT_FOR_A_NEW_HOST
            if host.rest == Rest.AWAKE and _SHORTEST_LOGGED_WAIT < wait <= longest:
                cause = host.error or "Crawl-delay"
                logger.info("%s asks for a pause of %d minutes (%s).", host.name, wait / 60, cause)
            host.rest = Rest.AWAY if wait > longest else Rest.PAUSED

    def may_retry(self, result: Result, attempts: int) -> bool:
        return attempts <= self._retries + (2 if result in (Result.BUSY, Result.WALLED) else 0)
