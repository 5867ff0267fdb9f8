"""What a visit changes in the store: its address, its page, its links and its host."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from focused import documents
from focused.frontier import page_rows, redirects, revisits
from focused.frontier.frontier import Frontier
from focused.frontier.languages import note_languages
from focused.frontier.lease import Follow
from focused.frontier.leasing import is_budgeted
from focused.frontier.ledger import Ledger
from focused.frontier.ranking import candidate
from focused.frontier.replicas import ReplicaIndex, stored_analysis, take_over
from focused.frontier.robots import MAX_REDIRECTS
from focused.frontier.scope import site_of
from focused.frontier.tdm_files import record_tdm_file
from focused.frontier.visit import TRANSIENT, Analysis, Result, Visit
from focused.links import Lesson
from focused.options import Options
from focused.store import Address, Fate, Kind, Note, Page, State, address_id

_DENIALS_THAT_MAY_BE_A_BAN = 3


class Recording:
    """Records the visits of one transaction, and collects their lessons."""

    def __init__(self, ledger: Ledger, frontier: Frontier, replicas: ReplicaIndex, options: Options) -> None:
        self._ledger, self._frontier, self._replicas, self._options = ledger, frontier, replicas, options
        self._politeness, self._linking = frontier.politeness, frontier.linking
        self.lessons: list[Lesson] = []

    def add_requests(self, requests: Sequence[Follow]) -> None:
        """Queue a spider's requests that no page led to."""
        self._frontier.trust(self._ledger, (follow.url for follow in requests if follow.start))
        for follow in requests:
            self._linking.add_request(self._ledger, follow)

    def record(self, visit: Visit) -> None:
        ledger, lookups, sent = self._ledger, self._frontier.lookups, visit.wire or visit.exchange
        address = ledger.addresses.get(visit.id)
        assert address is not None
        # Whatever came with a 2xx status costs a page, but for feeds, sitemaps and what the lease was free for.
        is_counted = is_budgeted(visit.lease.address) and not (visit.document and visit.fate == Fate.INDEX)
        if is_counted and (200 <= sent.status < 300 if sent else visit.cut_short):
            ledger.counters.use_budget(self._options.recrawl)
        if final := lookups.record(ledger, address, visit):
            self._record(final, ledger.save(address))
        lookups.review(ledger, visit.lease.address.host)

    def _record(self, visit: Visit, address: Address) -> None:
        """`address` is the lease's row as the store has it now."""
        ledger, result = self._ledger, visit.result
        address.state, address.note = State.DONE, None
        if result is Result.UNTRIED:
            address.state = State.WAITING
        elif address.kind == Kind.ROBOTS:
            self._record_robots(visit, address)
        elif address.kind == Kind.TDM_FILE:
            record_tdm_file(ledger, address, visit)
        elif result is Result.WALLED and visit.reply:
            address.note = visit.reason
        elif result in TRANSIENT:
            self._record_setback(visit, address)
        elif result is Result.REDIRECTED:
            self._record_redirect(visit, address)
        elif visit.fate:
            self._record_page(visit, address)
        elif result is Result.NOT_MODIFIED or visit.unchanged:
            self._record_unchanged(visit, address)
        elif result is Result.FETCHED:
            ledger.counters.assets += 1
        else:
            self._record_failure(visit, address)
        self._record_resources(visit, address)
        if visit.fate is None and not visit.unchanged:  # A page's requests were added with its links.
            self.add_requests(visit.follows)
        if address.state == State.DONE and visit.lease.previous and result not in (Result.REDIRECTED, Result.WALLED):
            address.target = None
        at_a_wall = self._frontier.second_looks.record(ledger, address, visit)
        address.revisit &= address.state != State.DONE
        self._politeness.record(ledger, visit, at_a_wall)

    def _record_page(self, visit: Visit, address: Address) -> None:
        ledger, store, host = self._ledger, self._ledger.store, self._ledger.host(address.host)
        old, earlier = store.page_with_content(address.id) if visit.lease.previous else (None, None)
        was_kept = old is not None and old.fate == Fate.KEPT
        if old and visit.fate == Fate.ERROR_PAGE:
            self._mark_gone(old.id, "error page")
            return
        if was_kept and visit.fate in (Fate.UNREADABLE, Fate.ERROR):
            address.note = Fate.WORDING[visit.fate]
            return
        if original := self._replicas.save(address.id):
            visit = replace(visit, fate=Fate.REPLICA, original=original)
        page, content = page_rows.new_version(ledger, visit, old)
        page.seed = bool(address.seed)
        kept = page.fate == Fate.KEPT
        stored_text = (old.title, earlier.whole_text) if old and earlier and kept and was_kept else None
        if stored_text and stored_text == (page.title, content.whole_text):
            # What was read differed from the stored text only until a pipeline had edited it.
            self._record_unchanged(visit, address)
            return
        page_rows.note_visit(page, visit, visit.record, self._options.user_agent, ledger.now)
        if self._options.languages and page.fate != Fate.INDEX and (read := visit.document):
            note_languages(ledger, page, read.languages_of_links, self._options.languages)
        if is_first_kept := kept and not host.kept:
            self._frontier.tdm_files.after_first_kept_page(ledger, address.url)
        if old:
            ledger.counters.recrawl_changed += was_kept
            ledger.counters.recrawl_dropped += was_kept and not kept
            revisits.plan_revisit(page, True, self._options.watch_seconds)
            self._replace_first_copy(old.id, visit.analysis if page.fate in Fate.JUDGED else None)
        elif page.fate == Fate.INDEX:
            host.indexes += 1
            ledger.counters.indexes += 1
        else:
            self._frontier.fairness.note_page(ledger, host, page.score >= Page.RELEVANT_FROM)
        if (not old or old.fate == Fate.WALL) and page.fate not in (Fate.INDEX, Fate.ERROR):
            is_empty = visit.fate in (Fate.ERROR_PAGE, Fate.UNREADABLE, Fate.WALL)
            own_text = None if is_empty or visit.original else visit.analysis
            self._frontier.shapes.note_page(address, own_text.sample.counts if own_text else None)
            if visit.fate != Fate.WALL:
                self._teach(visit, "replica" if visit.original else "dead" if is_empty else "page")
        self._linking.survey(ledger, address, visit.document, is_first_kept)
        ledger.count_kept(address.host, kept - was_kept)
        content.links = self._linking.add_links(ledger, address, page, visit, set(earlier.links if earlier else ()))
        (store.pages.save if old and old.seq == page.seq else store.pages.save_as_latest)(page)
        store.contents.save(content)

    def _replace_first_copy(self, id_: int, new: Analysis | None = None) -> None:
        """If a first copy is gone, or its `new` version is another text, the second copy takes its place."""
        store = self._ledger.store
        copies = store.pages.replicas_of(id_)
        second = stored_analysis(copies[0], store.contents.get(copies[0].id)) if copies else None
        if second and not (new and self._replicas.are_copies(new, second)):
            take_over(store, copies[0], copies)
            self._frontier.second_looks.ask_again(self._ledger, copies[0].id)  # It may be gone too.

    def _teach(self, visit: Visit, what: Literal["page", "replica", "dead"]) -> None:
        lease, score = visit.lease, visit.score if what == "page" else 0.0
        if lease.address.kind == Kind.PAGE and (not lease.previous or lease.previous.fate == Fate.WALL):
            listing = what == "page" and visit.analysis is not None and visit.analysis.sample.listing
            relevant, seed = score >= Page.RELEVANT_FROM, bool(lease.address.seed)
            self.lessons.append(Lesson(candidate(lease.address), what, score, relevant, seed, listing))

    def _record_unchanged(self, visit: Visit, address: Address) -> None:
        ledger, lease = self._ledger, visit.lease
        page, content = ledger.store.page_with_content(address.id)
        assert page is not None and content is not None
        # A page that has had its turn in this run may be asked again, to show that its site gives real pages.
        was_walled = lease.last_reply and lease.last_reply.wall
        has_had_its_turn = lease.address.probe and lease.address.attempts and not was_walled
        ledger.counters.recrawl_unchanged += page.fate == Fate.KEPT and not has_had_its_turn
        known = set(content.links)
        if visit.document:
            content.links = self._linking.add_links(ledger, address, page, visit, known)
            ledger.store.contents.save(content)
        page_rows.note_visit(page, visit, visit.record, self._options.user_agent, ledger.now)
        has_new_links = page.fate != Fate.KEPT and not known.issuperset(content.links)
        revisits.plan_revisit(page, has_new_links, self._options.watch_seconds)
        ledger.store.pages.save(page)

    def _record_resources(self, visit: Visit, address: Address) -> None:
        """Queue the images and style sheets that a kept page or a style sheet needs, and note those it has."""
        if (exchange := visit.exchange) and visit.result is Result.FETCHED:
            is_style_sheet = address.kind == Kind.ASSET and "css" in (exchange.header("Content-Type") or "")
            if is_style_sheet or (self._options.assets and visit.fate == Fate.KEPT):
                assets = documents.assets(address.url, exchange.body, exchange.header("Content-Type"))
                self._linking.add_assets(self._ledger, address, assets)
                self._ledger.store.resources.need(address.id, map(address_id, assets))
        self._ledger.store.resources.have(address.id, visit.other_records)

    def _record_robots(self, visit: Visit, address: Address) -> None:
        ledger, result, exchange = self._ledger, visit.result, visit.exchange
        origin = address.target or documents.origin_of(address.url)
        site = site_of(origin)
        if (target := redirects.target_of(visit)) and address.redirects < MAX_REDIRECTS:
            redirects.follow(ledger, address, target)
            return
        if exchange and result in (Result.FETCHED, Result.MISSING, Result.REDIRECTED):
            # RFC 9309: a file that is unavailable, or behind too many redirects, allows everything.
            self._frontier.robots.save(ledger, origin, exchange.body if exchange.status < 300 else b"")
            if not visit.lease.capture_url:
                self._politeness.keep_delay(ledger.host(site), ledger.now)
            return
        address.attempts, address.note = address.attempts + 1, visit.reason
        address.state = State.WAITING if result in TRANSIENT else State.POSTPONED
        if result is Result.WALLED:
            address.redirects = 0
            ledger.move(address, f"{origin}/robots.txt")
        if address.host != site or self._politeness.offline(ledger.now):
            return
        # A host whose https is down may well answer over http, or the other way round.
        if ledger.store.addresses.any_waits(site, "http:" if origin.startswith("https:") else "https:"):
            if (host := ledger.host(site)).failures > 1:
                address.state, host.failures = State.POSTPONED, 0
        elif result is Result.UNREACHABLE and not self._options.wayback:  # An archive is asked once it is given up.
            self._politeness.put_off_if_unknown(ledger.host(site), ledger.now)

    def _record_setback(self, visit: Visit, address: Address) -> None:
        address.attempts += visit.result is not Result.UNREACHABLE
        if self._politeness.may_retry(visit.result, address.attempts):
            # It goes behind the host's other addresses of the same priority, which may work.
            address.state, address.seq = State.WAITING, self._ledger.next_address_seq()
            self._linking.touch(address)
            return
        address.state, address.note = State.POSTPONED, visit.reason
        if visit.result is not Result.WALLED and not self._politeness.offline(self._ledger.now):
            self._teach(visit, "dead")

    def _record_failure(self, visit: Visit, address: Address) -> None:
        address.note = page_rows.storable(visit.reason)
        if visit.result is Result.REFUSED:
            address.state = State.SHELVED
        elif visit.lease.previous and visit.exchange and visit.exchange.status in (404, 410):
            self._mark_gone(address.id, visit.reason)
        else:
            if self._ledger.host(address.host).denials >= _DENIALS_THAT_MAY_BE_A_BAN and not address.revisit:
                address.state = State.POSTPONED
            self._teach(visit, "dead")

    def _record_redirect(self, visit: Visit, address: Address) -> None:
        ledger, exchange, target = self._ledger, visit.exchange, redirects.target_of(visit)
        if exchange is None or target is None or address.redirects >= self._options.redirects:
            address.note = "too many redirects" if target else "redirect to no http or https address"
            self._teach(visit, "dead")
            return
        id_, request = address_id(target), redirects.next_request(address.request, exchange, address.url, target)
        if id_ == address.id:
            # The server insists on another spelling, with a session id perhaps: ask for exactly that.
            address.request = request
            redirects.follow(ledger, address, redirects.exact_target(exchange, target))
            return
        # A "temporary" redirect that is still there at the next recrawl counts as permanent.
        if visit.lease.previous and (exchange.status in (301, 308) or address.target == target):
            self._mark_gone(address.id, "moved")
        address.note, address.target = Note.REDIRECT, target
        if (known := ledger.addresses.get(id_)) and known.state == State.DONE and redirects.is_a_loop(ledger, address):
            # Some sites redirect in a circle once, to set a cookie. A true loop ends at the limit on redirects.
            known.note, known.redirects, known.request = None, address.redirects + 1, request
            ledger.save(known).state = State.WAITING
        self._linking.add_redirect(ledger, address, target, request)
        # An export of a page takes the redirect along, so that links to the old address work in a viewer.
        owner, needed = (address.id, id_) if address.kind == Kind.ASSET else (id_, address.id)
        ledger.store.resources.need(owner, [needed])

    def _mark_gone(self, id_: int, reason: str | None) -> None:
        page = self._ledger.store.pages.get(id_)
        assert page is not None
        if page.captured_at:  # It was rescued from a web archive, so it was gone from its site already.
            self._ledger.counters.recrawl_unchanged += page.fate == Fate.KEPT
            return
        self._ledger.counters.recrawl_gone += page.fate == Fate.KEPT
        self._replace_first_copy(id_)
        revisits.plan_revisit(page, page.fate != Fate.GONE, self._options.watch_seconds)
        page.visited = self._ledger.now
        page_rows.withdraw(self._ledger, page, Fate.GONE, reason)
