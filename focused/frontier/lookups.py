"""Which addresses are looked up in a web archive, and what follows from each answer.

An address that is to be looked up waits in the queue of the archive's host, so the frontier's politeness gives the
archive one rate over all sites and workers. It keeps its own `url`, and returns to its own host to be recorded.
"""

import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, date, datetime
from typing import Self
from urllib.parse import urljoin

from focused.archive import Exchange, WebArchive, midday
from focused.documents import normalise, wall_in
from focused.frontier.ledger import Ledger
from focused.frontier.politeness import Politeness
from focused.frontier.scope import site_of
from focused.frontier.visit import TRANSIENT, Result, Visit
from focused.links import Evidence
from focused.options import Options
from focused.store import Address, Fate, Host, Kind, Note, Rest, State

MIN_PRIORITY_TO_RESCUE = 0.02
"""A dead link that only irrelevant pages hold is worth a request to an archive from this priority on."""
_SCORE_OF_A_HINT = 0.2  # A page or a link's words can score this much without any keyword.
_MAX_HOPS = 5
_FINAL_ANSWERS = {404: "not in the web archive", 410: "not in the web archive", 451: "excluded from the web archive"}
_DAYS_OF_AN_ERA = 366
_FAILURES_OF_AN_OUTAGE = 3
_RECHECK_GONE_SECONDS = 600.0
_BEFORE_ALL_CAPTURES = "19900101000000"
_WAYBACK_MACHINE_DELAY = 0.125  # It allows about 600 captures a minute, of which clients use 80%.
_SCHEME_AND_WWW = re.compile(r"^https?://(www\d*\.)?")


@dataclass
class _Progress:
    """How far an address's lookup has come. It is stored in `Address.lookup`."""

    cause: str | None = None  # In a rescue, what the live site answered.
    tried: list[str] = field(default_factory=list)  # The prefixes of the archives that gave no page.
    failure: str | None = None  # Set if one of those may yet have the page, so that the next run must ask again.
    next_url: str | None = None  # Where the archive in hand has pointed.
    hops: int = 0
    asked_for_earliest: bool = False

    @classmethod
    def of(cls, address: Address) -> Self:
        return cls(**json.loads(address.lookup or "{}"))


class Lookups:
    """Leasing calls `divert` and `capture_url` for an address. Recording calls `record` and `review` for an outcome."""

    def __init__(self, options: Options, politeness: Politeness, now: float) -> None:
        self._archives = [WebArchive(prefix) for prefix in options.wayback]
        self._options, self._politeness, self._started = options, politeness, now

    def divert(self, ledger: Ledger, address: Address) -> bool:
        """Move the address to the queue that it belongs in now, or set it aside. False if it is to be leased here."""
        queue = site_of(address.url)
        if self._is_looked_up(ledger, address):
            archive = self._next_archive(ledger, _Progress.of(address))
            if archive is None or (address.revisit and not self._options.at):
                address.state, address.note = State.POSTPONED, _Progress.of(address).cause or Note.NO_SUCH_HOST
            elif not _is_get(address):
                address.state, address.note = State.SHELVED, "a web archive answers only GET"
            elif not (self._options.at or address.lookup or _is_promising(address)):
                address.state, address.note = State.SHELVED, Note.NO_SUCH_HOST
            else:
                queue = _host_of(ledger, archive).name
        if address.state == State.WAITING and address.host == queue:
            return False
        ledger.move(address, address.url, queue)
        return True

    def capture_url(self, ledger: Ledger, address: Address) -> str | None:
        """What to ask for, in place of an address that `divert` left. None for the live web."""
        if not self._is_looked_up(ledger, address):
            return None
        progress = _Progress.of(address)
        archive = self._next_archive(ledger, progress)
        assert archive is not None
        if progress.next_url and archive.split(progress.next_url):
            return progress.next_url
        return archive.capture_url(midday(self._wanted_day(ledger, address)), address.url)

    def _is_looked_up(self, ledger: Ledger, address: Address) -> bool:
        if self._options.at or address.lookup:
            return True
        # The fault may be in our own DNS, so the name is tried again by each run, and now and then.
        recently = max(self._started, ledger.now - _RECHECK_GONE_SECONDS)
        return bool(self._archives) and ledger.host(site_of(address.url)).gone_at >= recently

    def _next_archive(self, ledger: Ledger, progress: _Progress) -> WebArchive | None:
        """The first that has not been tried and is not down. If all of those are down, the address waits."""
        left = [archive for archive in self._archives if archive.prefix not in progress.tried]
        working = (archive for archive in left if not _is_down(_host_of(ledger, archive), ledger.now))
        return next(working, left[0] if left else None)

    def _wanted_day(self, ledger: Ledger, address: Address) -> date:
        """In a rescue, the date of the page that linked to the address. Without one, the event's or today's."""
        if self._options.at:
            return self._options.at
        parent = ledger.store.pages.get(address.parent) if address.parent is not None else None
        for text in (parent.published, parent.captured_at, parent.fetched_at) if parent else ():
            with suppress(ValueError):
                return date.fromisoformat((text or "")[:10])
        days = (topic.until or topic.since for topic in self._options.topics)
        return next(filter(None, days), datetime.fromtimestamp(ledger.now, UTC).date())

    def record(self, ledger: Ledger, address: Address, visit: Visit) -> Visit | None:
        """The visit to record as the address's own. None if the lookup goes on, and all is recorded here."""
        if not self._archives or visit.result is Result.UNTRIED:
            return visit
        address.note = None
        if visit.lease.capture_url:
            final = self._record_lookup(ledger, address, visit.lease.capture_url, visit)
        else:
            final = None if self._begin_rescue(address, visit) else visit
        if final is None:
            ledger.save(address)
            # Each timeout or broken connection counts against an archive, also on an address that has had one before.
            at_fault = visit.result in (Result.BROKEN, Result.STALLED)
            self._politeness.record(ledger, replace(visit, result=Result.BUSY) if at_fault else visit)
        else:
            address.host, address.lookup = site_of(address.url), None
        return final

    def _begin_rescue(self, address: Address, visit: Visit) -> bool:
        if visit.reason == Note.NO_SUCH_HOST and address.kind == Kind.ROBOTS:
            # It goes on asking until the host counts as gone, and then asks the archive.
            address.state, address.note = State.WAITING, Note.NO_SUCH_HOST
            return True
        wanted = address.kind == Kind.PAGE and not address.revisit and _is_get(address) and _is_promising(address)
        if not (wanted and _is_dead(visit)):
            return False
        address.attempts = 0
        _go_on(address, _Progress(visit.reason or Fate.WORDING[Fate.ERROR_PAGE]))
        return True

    def _record_lookup(self, ledger: Ledger, address: Address, asked: str, visit: Visit) -> Visit | None:
        archive = next(archive for archive in self._archives if archive.split(asked))
        if visit.exchange and self._is_robots_of_another_era(ledger, address, visit):
            visit = replace(visit, result=Result.MISSING, exchange=replace(visit.exchange, status=404), memento=None)
        progress, answer = _Progress.of(address), visit.exchange
        _host_of(ledger, archive).answers += visit.result not in (*TRANSIENT, Result.REFUSED)
        if visit.result in TRANSIENT:
            if self._may_retry(address, visit):
                address.state, address.seq = State.WAITING, ledger.next_address_seq()
                return None
            progress.failure = visit.reason
        elif answer and visit.result is Result.REDIRECTED:
            target, next_url = _follow(archive, asked, answer, archived=visit.memento is not None)
            if target is None:
                progress.failure = "the web archive redirects to another site"
            elif next_url is None or not _is_same_page(target, address.url, rescue=progress.cause is not None):
                return replace(visit, exchange=replace(answer, url=address.url, headers=[("Location", target)]))
            elif progress.hops < _MAX_HOPS:
                _go_on(address, replace(progress, next_url=next_url, hops=progress.hops + 1))
                return None
            visit = replace(visit, result=Result.MISSING, reason="too many redirects")
        elif answer and visit.result is Result.MISSING and not visit.memento:
            if answer.status in _FINAL_ANSWERS:
                visit = replace(visit, reason=_FINAL_ANSWERS[answer.status])
            else:
                progress.failure = visit.reason
        elif visit.result is not Result.MISSING and visit.fate != Fate.ERROR_PAGE:
            return visit
        elif progress.cause and not progress.asked_for_earliest and _is_dead(visit):
            # The page had died when this capture was made. Its first capture is the likeliest to show it alive.
            earliest = archive.capture_url(_BEFORE_ALL_CAPTURES, address.url)
            _go_on(address, replace(progress, next_url=earliest, asked_for_earliest=True))
            return None
        return self._try_next_archive(ledger, address, archive, progress, visit)

    def _is_robots_of_another_era(self, ledger: Ledger, address: Address, visit: Visit) -> bool:
        """Its rules may be those of the domain's next owner. In a rescue, an earlier one may be the site's last."""
        if address.kind != Kind.ROBOTS or visit.memento is None:
            return False
        days = (visit.memento.captured_at.date() - self._wanted_day(ledger, address)).days
        return (abs(days) if self._options.at else days) > _DAYS_OF_AN_ERA

    def _may_retry(self, address: Address, visit: Visit) -> bool:
        """A limit on the rate or a refused connection says nothing of the address. Other errors may be its own."""
        if visit.result is Result.UNREACHABLE or (visit.exchange and visit.exchange.status == 429):
            return True
        # Other addresses go first, so that an outage doesn't use up the attempts of one.
        address.attempts, address.priority = address.attempts + 1, address.priority / 2
        return self._politeness.may_retry(Result.BUSY, address.attempts)

    def _try_next_archive(
        self, ledger: Ledger, address: Address, archive: WebArchive, progress: _Progress, visit: Visit
    ) -> Visit | None:
        progress = _Progress(progress.cause, [*progress.tried, archive.prefix], progress.failure)
        address.attempts = 0
        if self._next_archive(ledger, progress):
            _go_on(address, progress)
            return None
        # A robots.txt that is refused allows everything, as on the live web.
        if progress.failure and (address.kind != Kind.ROBOTS or visit.result in TRANSIENT):
            _go_on(address, _Progress(progress.cause))
            address.state, address.note = State.POSTPONED, progress.failure
            return None
        if progress.cause and visit.reason:
            return replace(visit, reason=f"{progress.cause}, then {visit.reason}")
        return visit

    def review(self, ledger: Ledger, name: str) -> None:
        """After an exchange with a host: if it is failing, the addresses that wait for it may go to an archive."""
        if not self._archives:
            return
        host = ledger.host(name)
        if not host.failures:
            host.gone_at = 0.0
        elif any(site_of(archive.prefix) == name for archive in self._archives):
            other = self._next_archive(ledger, _Progress())
            if other and _is_down(host, ledger.now) and not _is_down(_host_of(ledger, other), ledger.now):
                # `divert` sends back those that the other archive has been asked for.
                ledger.bulk.append(lambda: ledger.store.addresses.requeue(name, site_of(other.prefix)))
                ledger.reordered.update((name, site_of(other.prefix)))
        elif host.error == Note.NO_SUCH_HOST and (host.rest == Rest.FAILING or host.gone_at):
            host.rest, host.ready_at, host.gone_at = Rest.AWAKE, ledger.now, ledger.now


def _host_of(ledger: Ledger, archive: WebArchive) -> Host:
    host = ledger.host(site_of(archive.prefix))
    # The user named it, so the crawl waits out its pauses as it does a seed's.
    host.seed = True
    if archive.is_wayback_machine:
        host.crawl_delay = max(host.crawl_delay, _WAYBACK_MACHINE_DELAY)
    return host


def _is_down(host: Host, now: float) -> bool:
    """False again whenever its pause has ended, so that one request can find out."""
    return host.rest >= Rest.FAILING or (host.failures >= _FAILURES_OF_AN_OUTAGE and host.ready_at > now)


def _is_dead(visit: Visit) -> bool:
    """A page that says "forbidden" or "unavailable" is an error page too, but its address is not dead."""
    if visit.exchange and visit.fate == Fate.ERROR_PAGE:
        return not wall_in(visit.document, visit.exchange.body, wants_content=False, was_sent_here=False)
    return visit.exchange is not None and visit.exchange.status in (404, 410)


def _is_promising(address: Address) -> bool:
    evidence = Evidence.from_bytes(address.evidence)
    has_a_hint = max(evidence.best_link, evidence.best_parent) > _SCORE_OF_A_HINT or not evidence.parents
    return not address.misses or (has_a_hint and address.priority >= MIN_PRIORITY_TO_RESCUE)


def _is_get(address: Address) -> bool:
    return "method" not in json.loads(address.request or b"{}")


def _go_on(address: Address, progress: _Progress) -> None:
    address.state, address.lookup = State.WAITING, json.dumps(asdict(progress))


def _is_same_page(target: str, url: str, rescue: bool) -> bool:
    """Archives file the spellings of an address together, and redirect from one to another.

    A last slash changes where relative links lead. But in a rescue the live site may only redirect back from it.
    """
    one, other = (_SCHEME_AND_WWW.sub("", normalise(it) or "").lower() for it in (target, url))
    return one.rstrip("/") == other.rstrip("/") if rescue else one == other


def _follow(archive: WebArchive, asked: str, answer: Exchange, archived: bool) -> tuple[str | None, str | None]:
    """The original address that a redirect leads to, and the capture of it that the redirect names, if any.

    The archive's own redirect is never followed out of the archive, so it may give neither.
    """
    location = answer.header("Location") or ""
    try:
        absolute = urljoin(asked, location) if location.startswith("/") else location
    except ValueError:
        return None, None
    capture = archive.split(absolute)
    if capture is None:
        return location if archived else None, None
    time, target = capture
    next_url = archive.capture_url(time, target)
    return target, re.sub("^http:", "https:", next_url) if absolute.startswith("https:") else next_url
