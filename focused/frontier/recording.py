"""What a visit changes in the store: its address, its page, its links and its host."""

from dataclasses import replace
from typing import Literal

from focused import documents
from focused.frontier import page_rows, redirects, revisits
from focused.frontier.archiving import Archived
from focused.frontier.frontier import Frontier
from focused.frontier.languages import note_languages
from focused.frontier.leasing import is_budgeted
from focused.frontier.ledger import Ledger
from focused.frontier.linking import PageLinks
from focused.frontier.ranking import candidate
from focused.frontier.replicas import ReplicaIndex
from focused.frontier.rights import note_rights
from focused.frontier.robots import MAX_REDIRECTS
from focused.frontier.scope import site_of
from focused.frontier.second_looks import only_tests_its_site
from focused.frontier.tdm_files import record_tdm_file
from focused.frontier.visit import TRANSIENT, Analysis, Result, Visit
from focused.links import Lesson
from focused.options import Options
from focused.store import Address, Fate, Kind, Note, Page, State, address_id

_DENIALS_THAT_MAY_BE_A_BAN = 3


class Recording:
    """Records the visits of one transaction, and collects their lessons."""

    def __init__(self, ledger: Ledger, frontier: Frontier, replicas: ReplicaIndex, options: Options) -> None:
        self._ledger = ledger
        self._frontier = frontier
        self._politeness = frontier.politeness
        self._replicas = replicas
        self._options = options
        self.lessons: list[Lesson] = []

    def record(self, visit: Visit, archived: Archived) -> None:
        ledger, lookups = self._ledger, self._frontier.lookups
        address = ledger.address(visit.id)
        assert address is not None
        if _costs_a_page(visit):
            ledger.counters.use_budget(self._options.recrawl)
        if final := lookups.record(ledger, address, visit):
            self._record(final, address, archived)
        lookups.review(ledger, visit.lease.address.host)

    def _record(self, visit: Visit, address: Address, archived: Archived) -> None:
        """`address` is the lease's row as the store has it now."""
        result = visit.result
        self._ledger.save(address)
        address.state, address.note = State.DONE, None
        if result is Result.UNTRIED:
            address.state = State.WAITING
        elif address.kind == Kind.ROBOTS:
            self._record_robots(visit, address)
        elif address.kind == Kind.TDM_FILE:
            record_tdm_file(self._ledger, address, visit)
        elif result is Result.WALLED and visit.reply:
            address.note = visit.reason
        elif result in TRANSIENT:
            self._record_setback(visit, address)
        elif result is Result.REDIRECTED:
            self._record_redirect(visit, address)
        elif visit.fate:
            self._record_page(visit, address, archived)
        elif result is Result.NOT_MODIFIED or visit.unchanged:
            self._record_unchanged(visit, address, archived)
        elif result is Result.FETCHED:
            self._ledger.counters.assets += 1
        else:
            self._record_failure(visit, address)
        self._record_resources(visit, address, archived)
        if visit.fate is None and not visit.unchanged:
            # A page's requests were added with its links.
            self._frontier.add_requests(self._ledger, visit.follows)
        if address.state == State.DONE and visit.lease.previous and result not in (Result.REDIRECTED, Result.WALLED):
            address.target = None
        reply, at_a_wall = visit.reply, None
        if reply:
            at_a_wall = self._frontier.second_looks.record(
                self._ledger, address, reply, visit.lease.last_reply, visit.unchanged
            )
        address.revisit &= address.state != State.DONE
        self._politeness.record(self._ledger, visit.lease, visit, at_a_wall)

    def _record_page(self, visit: Visit, address: Address, archived: Archived) -> None:
        store, host = self._ledger.store, self._ledger.host(address.host)
        old, earlier = store.page_with_content(address.id) if visit.lease.previous else (None, None)
        if old and visit.fate == Fate.ERROR_PAGE:
            self._mark_gone(old.id, "error page")
            return
        if old and old.fate == Fate.KEPT and visit.fate in (Fate.UNREADABLE, Fate.ERROR):
            address.note = Fate.WORDING[visit.fate]
            return
        if original := self._replicas.save(address.id):
            visit = replace(visit, fate=Fate.REPLICA, original=original)
        page, content = page_rows.new_version(self._ledger, visit, old)
        kept, was_kept = page.fate == Fate.KEPT, bool(old and old.fate == Fate.KEPT)
        if (
            old
            and earlier
            and kept
            and was_kept
            and (old.title, earlier.whole_text) == (page.title, content.whole_text)
        ):
            # What was read differed from the stored text only until a pipeline had edited it.
            self._record_unchanged(visit, address, archived)
            return
        page.seed = address.seed
        note_rights(page, visit, self._options.user_agent, self._ledger.now)
        if self._options.languages and page.fate != Fate.INDEX and (read := visit.document):
            note_languages(self._ledger, page, read.languages_of_links, self._options.languages)
        if kept and not host.kept:
            self._frontier.tdm_files.after_first_kept_page(self._ledger, address.url)
        page_rows.note_visit(page, visit, archived.location, self._ledger.now)
        if old:
            self._ledger.counters.recrawl_changed += was_kept
            self._ledger.counters.recrawl_dropped += was_kept and not kept
            revisits.plan_revisit(page, True, self._options.watch_seconds)
            new_text = visit.analysis if page.fate in Fate.JUDGED else None
            self._replace_first_copy(old.id, new_text)
        elif page.fate == Fate.INDEX:
            host.indexes += 1
        else:
            host.pages += 1
            if host.domain:
                self._ledger.domain(host.domain).pages += 1
                self._frontier.fairness.note_page(
                    self._ledger, self._ledger.domain(host.domain), page.score >= Page.RELEVANT_FROM
                )
        if (not old or old.fate == Fate.WALL) and page.fate not in (Fate.INDEX, Fate.ERROR):
            self._learn_from(visit, address)
        self._frontier.surveying.survey(self._ledger, address, visit.document, kept and not host.kept)
        self._ledger.count_kept(address.host, kept - was_kept)
        content.links = self._add_links(visit, address, page, set(earlier.links if earlier else ()))
        (store.pages.save if old and old.seq == page.seq else store.pages.save_as_latest)(page)
        store.contents.save(content)

    def _replace_first_copy(self, id_: int, new: Analysis | None = None) -> None:
        """The second copy is fetched again, as it may be gone too. The closing gives its verdict."""
        if (second := page_rows.promote_a_replica(self._ledger, self._replicas, id_, new)) is not None:
            self._frontier.second_looks.ask_again(self._ledger, second)

    def _learn_from(self, visit: Visit, address: Address) -> None:
        is_empty = visit.fate in (Fate.ERROR_PAGE, Fate.UNREADABLE, Fate.WALL)
        has_own_text = visit.analysis and not (is_empty or visit.original)
        terms = visit.analysis.sample.counts if visit.analysis and has_own_text else None
        self._frontier.shapes.note_page(self._ledger, address, terms)
        if visit.fate != Fate.WALL:
            self._teach(visit, "replica" if visit.original else "dead" if is_empty else "page")

    def _add_links(self, visit: Visit, address: Address, page: Page, known: set[int]) -> tuple[int, ...]:
        analysis = visit.analysis
        follows = [follow for follow in visit.follows if follow.url not in visit.nofollow]
        counts, listing = (analysis.sample.counts, analysis.sample.listing) if analysis else ({}, False)
        links = PageLinks(visit.links, follows, counts, listing)
        return self._frontier.linking.add_links(self._ledger, address, page, links, known)

    def _teach(self, visit: Visit, what: Literal["page", "replica", "dead"]) -> None:
        lease = visit.lease
        if lease.address.kind != Kind.PAGE or (lease.previous and lease.previous.fate != Fate.WALL):
            return
        lesson = Lesson(candidate(lease.address), what, seed=lease.address.seed)
        if what == "page":
            lesson.score, lesson.relevant = visit.score, visit.score >= Page.RELEVANT_FROM
            lesson.listing = visit.analysis is not None and visit.analysis.sample.listing
        self.lessons.append(lesson)

    def _record_unchanged(self, visit: Visit, address: Address, archived: Archived) -> None:
        page, content = self._ledger.store.page_with_content(address.id)
        assert page is not None and content is not None
        self._ledger.counters.recrawl_unchanged += page.fate == Fate.KEPT and not only_tests_its_site(visit.lease)
        known = set(content.links)
        if visit.document:
            content.links = self._add_links(visit, address, page, known)
            self._ledger.store.contents.save(content)
        page_rows.note_visit(page, visit, archived.location, self._ledger.now)
        note_rights(page, visit, self._options.user_agent, self._ledger.now)
        new_links = page.fate != Fate.KEPT and not known.issuperset(content.links)
        revisits.plan_revisit(page, new_links, self._options.watch_seconds)
        self._ledger.store.pages.save(page)

    def _record_resources(self, visit: Visit, address: Address, archived: Archived) -> None:
        """Queue the images and style sheets that a kept page or a style sheet needs, and note those it has."""
        exchange, assets = visit.exchange, []
        if exchange and visit.result is Result.FETCHED:
            content_type = exchange.header("Content-Type")
            is_style_sheet = address.kind == Kind.ASSET and "css" in (content_type or "")
            if is_style_sheet or (self._options.assets and visit.fate == Fate.KEPT):
                assets = documents.assets(address.url, exchange.body, content_type)
        if assets or archived.resources:
            self._frontier.linking.add_assets(self._ledger, address, assets)
            self._ledger.store.resources.need(address.id, map(address_id, assets))
            self._ledger.store.resources.have(address.id, archived.resources)

    def _record_robots(self, visit: Visit, address: Address) -> None:
        result, exchange = visit.result, visit.exchange
        origin = address.target or documents.origin_of(address.url)
        target = redirects.target_of(exchange) if exchange and result is Result.REDIRECTED else None
        if target and address.redirects < MAX_REDIRECTS:
            address.state, address.redirects = State.WAITING, address.redirects + 1
            self._ledger.move(address, target)
        elif exchange and result in (Result.FETCHED, Result.MISSING, Result.REDIRECTED):
            # RFC 9309: a file that is unavailable, or behind too many redirects, allows everything.
            # One that is wrongly said to be compressed is read as it came.
            self._frontier.robots.save(self._ledger, origin, exchange.body if exchange.status < 300 else b"")
            if not visit.lease.capture_url:
                self._politeness.keep_delay(self._ledger.host(site_of(f"{origin}/")), self._ledger.now)
        else:
            address.attempts += 1
            address.note = visit.reason
            address.state = State.WAITING if result in TRANSIENT else State.POSTPONED
            if result is Result.WALLED:
                address.redirects = 0
                self._ledger.move(address, f"{origin}/robots.txt")
            if address.host == site_of(f"{origin}/") and not self._politeness.offline(self._ledger.now):
                self._make_way(address, origin, result)

    def _make_way(self, robots: Address, origin: str, result: Result) -> None:
        """For the host's other scheme, since one whose https is down may well answer over http, or for other hosts."""
        host, other = self._ledger.host(robots.host), "http:" if origin.startswith("https:") else "https:"
        if not self._ledger.store.addresses.any_waits(robots.host, other):
            # A web archive is asked only once the host has been given up.
            if result is Result.UNREACHABLE and not self._options.wayback:
                self._politeness.put_off_if_unknown(host, self._ledger.now)
        elif host.failures > 1:
            robots.state, host.failures = State.POSTPONED, 0

    def _record_setback(self, visit: Visit, address: Address) -> None:
        result = visit.result
        if result is not Result.UNREACHABLE:
            address.attempts += 1
        if self._politeness.may_retry(result, address.attempts):
            # It goes behind the host's other addresses of the same priority, which may work.
            address.state, address.seq = State.WAITING, self._ledger.next_address_seq()
            self._frontier.linking.touch(address)
            return
        address.state, address.note = State.POSTPONED, visit.reason
        if result is not Result.WALLED and not self._politeness.offline(self._ledger.now):
            self._teach(visit, "dead")

    def _record_failure(self, visit: Visit, address: Address) -> None:
        address.note = visit.reason and page_rows.storable(visit.reason)
        if visit.result is Result.REFUSED:
            address.state = State.SHELVED
            return
        if visit.lease.previous and visit.exchange and visit.exchange.status in (404, 410):
            self._mark_gone(address.id, visit.reason)
            return
        if self._ledger.host(address.host).denials >= _DENIALS_THAT_MAY_BE_A_BAN and not address.revisit:
            address.state = State.POSTPONED
        self._teach(visit, "dead")

    def _record_redirect(self, visit: Visit, address: Address) -> None:
        exchange = visit.exchange
        assert exchange is not None
        target = redirects.target_of(exchange)
        if target is None or address.redirects >= self._options.redirects:
            address.note = "too many redirects" if target else "redirect to no http or https address"
            self._teach(visit, "dead")
            return
        request = redirects.next_request(address.request, exchange, address.url, target)
        if address_id(target) == address.id:
            # The server insists on another spelling, with a session id perhaps: ask for exactly that.
            address.state, address.redirects, address.request = State.WAITING, address.redirects + 1, request
            self._ledger.move(address, redirects.exact_target(exchange, target))
            return
        # A "temporary" redirect that is still there at the next recrawl counts as permanent.
        moved_before = address.target == target
        address.note, address.target = Note.REDIRECT, target
        known = self._ledger.address(address_id(target))
        if known and known.state == State.DONE and redirects.leads_back(self._ledger, known, address.id):
            # Some sites redirect in a circle once, to set a cookie. A true loop ends at the limit on redirects.
            known.note, known.redirects, known.request = None, address.redirects + 1, request
            known.state = State.WAITING
            self._frontier.linking.touch(self._ledger.save(known))
        self._frontier.linking.add_redirect(self._ledger, address, target, request)
        if address.kind == Kind.ASSET:
            self._ledger.store.resources.need(address.id, [address_id(target)])
        else:
            # An export of the page takes the redirect along, so that links to the old address work in a viewer.
            self._ledger.store.resources.need(address_id(target), [address.id])
        if visit.lease.previous and (exchange.status in (301, 308) or moved_before):
            self._mark_gone(address.id, "moved")

    def _mark_gone(self, id_: int, reason: str | None) -> None:
        page = self._ledger.store.pages.get(id_)
        assert page is not None
        if page.captured_at:
            # It was rescued from a web archive, so it was gone from its site already.
            self._ledger.counters.recrawl_unchanged += page.fate == Fate.KEPT
            return
        self._ledger.counters.recrawl_gone += page.fate == Fate.KEPT
        self._replace_first_copy(id_)
        revisits.plan_revisit(page, page.fate != Fate.GONE, self._options.watch_seconds)
        page.visited = self._ledger.now
        page_rows.withdraw(self._ledger, page, Fate.GONE, reason)


def _costs_a_page(visit: Visit) -> bool:
    """Whatever the server sent with a 2xx status, but for feeds, sitemaps and what the lease was free for."""
    if not is_budgeted(visit.lease.address) or (visit.document and visit.fate == Fate.INDEX):
        return False
    sent = visit.wire or visit.exchange
    return 200 <= sent.status < 300 if sent else visit.cut_short
