"""Tells a wall from the page that was asked for.

A wall is what a site or a network sends in place of the page: a notice, a bot check, a hotel's sign-in page.
A reply is taken for one if it says so, or if addresses that used to differ now give it alike. The address then counts
as not reached. `wall_repairs` undoes what a wall spoilt before it was noticed.
"""

import re
from collections.abc import Set
from dataclasses import replace

from focused.archive import Exchange
from focused.documents import LONGEST_NOTICE, Document, Unreadable, parse, url_shape, wall_in
from focused.frontier import redirects
from focused.frontier.download import Download, Result
from focused.frontier.lease import Lease
from focused.frontier.outcome import Reading
from focused.frontier.scope import names_of_site
from focused.store import Fate, Kind, Reply, Store, address_id, stable_id

SAME_PAGE = "one page for many addresses"
SAME_TARGET = "one redirect target for many addresses"
_UNLIKE = "a page unlike the stored one"
_MANY, _MANY_OF_USUAL_LENGTH = 3, 6
_SHORT_SHARE = 0.6
"""A page under this share of its former length, or of the usual one in its directory, may be a notice."""
MOST_LINKS_OF_A_NOTICE = 3
_LEAST_SHARED_WORDS = 0.5
_LONGEST_WALL, _MOST_LINKS_OF_A_WALL, _MOST_VARYING_WORDS = 8000, 20, 6
_DENIED = (401, 403)
_SIGNATURES_REMEMBERED = 20_000
# Walls often show a request's id, the time, or the address that was asked for.
_VARYING = re.compile(r"(?<!\S)(?=\S{5})\S*[\d/]\S*")
_JSON_ERROR = re.compile(rb'\s*\{.*"errors?"', re.DOTALL)
_LONG_WORD = re.compile(r"\w{5,}")


def target_signature(url: str) -> int:
    """Without the query, in which a sign-in page is told where to return to."""
    return stable_id("to " + url.partition("?")[0])


class Walls:
    def __init__(self, store: Store, spider_may_log_in: bool, sites_without_headers: Set[str]) -> None:
        self._sites_without_headers = sites_without_headers
        self._spider_may_log_in = spider_may_log_in
        self._store = store
        self.known: dict[int, str] = {}
        """By signature, the replies that this run has recognised or proved to be walls."""
        self._closed_parts: set[int] = set()
        self._met: dict[int, None] = {}
        """The latest signatures of this run."""
        self._held: set[int] = set()
        """Addresses whose page has shrunk to a few words in this run. Only a later run will believe it."""

    def screen(self, lease: Lease, download: Download, reading: Reading) -> Download:
        """The download with its `reply`, and as `Result.WALLED` if that is a wall."""
        address, exchange = lease.address, download.exchange
        if download.result is Result.WALLED and exchange:
            return replace(download, reply=Reply(address.id, address.id, address.host, 0, 0, wall=download.reason))
        if exchange is None or address.kind == Kind.ASSET or exchange.method != "GET":
            return download
        host, before = lease.host, lease.last_reply
        reply = Reply(address.id, address.id, address.host, family_of(address.url), host.pages if host else 0)
        if download.result is Result.REDIRECTED and (target := redirects.target_of(exchange)):
            reply.signature, reply.doubtful = target_signature(target), exchange.status not in (301, 308)
            reply.wall = self.known.get(reply.signature) or self._redirect_wall(lease, reply, before, target)
        elif (reading.unchanged and not reading.document) or download.result is Result.NOT_MODIFIED:
            reply = before if before and not before.wall else reply
        elif download.result is Result.FETCHED or exchange.status in _DENIED:
            self._screen_body(lease, exchange, reading, reply, before)
        elif download.result is not Result.MISSING:
            return download
        elif lease.previous and not self._sites_without_headers.isdisjoint(names_of_site(address.url)):
            reply.wall = f"{download.reason} without FOCUSED_SITE_HEADERS"
        if reply.wall:
            lasts = self._closes_only_a_part(reply, before)
            return replace(download, result=Result.WALLED, reason=reply.wall, reply=reply, wall_lasts=lasts)
        if reply.length:
            self._closed_parts.discard(reply.family)
        return replace(download, reply=reply)

    def _closes_only_a_part(self, reply: Reply, before: Reply | None) -> bool:
        """As with a members' area: the site has given other pages since an address of this directory met the wall."""
        if before and before.wall and before.signature == reply.signature and before.host_pages < reply.host_pages:
            self._closed_parts.add(reply.family)
        return reply.family in self._closed_parts

    def _screen_body(
        self, lease: Lease, exchange: Exchange, reading: Reading, reply: Reply, before: Reply | None
    ) -> None:
        address, denied = lease.address, exchange.status in _DENIED
        document = _as_html(exchange) if denied or address.kind == Kind.ROBOTS else reading.document
        # A project's spider may mean to log in, and a site may keep only its robots.txt behind its login.
        wants_content = address.kind != Kind.ROBOTS and not self._spider_may_log_in and not denied
        was_sent_here = wants_content and (address.seed or address.redirects > 0)
        reply.wall = wall_in(document, exchange.body, was_sent_here) if document else None
        if denied and not reply.wall:
            reply.signature = stable_id(f"denied by {address.host}")
            settled = before and before.signature == reply.signature and before.host_pages < reply.host_pages
            reply.doubtful = address.kind != Kind.ROBOTS and (address.seed or not settled)
        elif document is None:
            reply.doubtful = address.kind != Kind.ROBOTS and not exchange.body.strip()
            if wants_content and len(exchange.body) <= LONGEST_NOTICE and _JSON_ERROR.match(exchange.body):
                reply.wall = "an error message"
        else:
            text = f"{document.title}\n{document.text}"
            is_short = len(document.text) <= LONGEST_NOTICE
            links = sum(link.place != "navigation" for link in document.links) if is_short else 0
            reply.signature = _text_signature(text, is_short)
            reply.length, reply.doubtful = len(text), is_short and links <= MOST_LINKS_OF_A_NOTICE
            # The whole crawl of a site may hang on its seed, and a consent form can be long.
            reply.doubtful |= (
                address.seed and len(text) <= _LONGEST_WALL and len(document.links) <= _MOST_LINKS_OF_A_WALL
            )
            if reply.wall:
                self.known[reply.signature] = reply.wall
            reply.wall = self.known.get(reply.signature)
            if not (reply.wall or before) and reply.doubtful and address.kind == Kind.ROBOTS:
                # It would allow everything, so it is believed only at the second look.
                reply.wall = "a page in place of robots.txt"
            if not reply.wall and reading.fate != Fate.ERROR_PAGE and self._is_unlike_stored(lease, document):
                reply.wall = self._revisit_wall(reply, before)
            elif not reply.wall and reading.fate != Fate.ERROR_PAGE:
                reply.wall = self._repeated_page_wall(lease, reply, before)

    def _is_unlike_stored(self, lease: Lease, document: Document) -> bool:
        old = lease.previous
        content = self._store.contents.get(old.id) if old and old.fate != Fate.WALL else None
        # A feed may change wholly, and no wall is a feed.
        if old is None or content is None or document.kind in ("feed", "sitemap"):
            return False
        if len(document.text) <= LONGEST_NOTICE and 4 * len(document.text) < len(content.text):
            return True
        if old.title == document.title or len(content.text) <= LONGEST_NOTICE:
            return False
        words = set(_LONG_WORD.findall(document.text))
        shared = len(words.intersection(_LONG_WORD.findall(content.text)))
        return len(document.text) < _SHORT_SHARE * len(content.text) or shared < _LEAST_SHARED_WORDS * len(words)

    def _revisit_wall(self, reply: Reply, before: Reply | None) -> str | None:
        """One page may have been rewritten, which is believed at the second look. Two don't turn into the same text."""
        if any(other.wall for other in self._store.replies.like(reply, 1)):
            return self.known.setdefault(reply.signature, SAME_PAGE)
        is_second_look = before is not None and before.wall is not None and reply.id not in self._held
        if is_second_look and (reply.length > LONGEST_NOTICE or (before and before.signature == reply.signature)):
            return None
        if reply.length <= LONGEST_NOTICE:
            self._held.add(reply.id)
        return _UNLIKE

    def _like(self, reply: Reply, before: Reply | None, count: int) -> list[Reply]:
        """Nearly every reply is the only one of its kind, so a shared store is asked only from the second on."""
        if self._store.shared and not before and reply.signature not in self._met:
            self._met[reply.signature] = None
            if len(self._met) > _SIGNATURES_REMEMBERED:
                self._met = dict.fromkeys(list(self._met)[_SIGNATURES_REMEMBERED // 2 :])
            return []
        return self._store.replies.like(reply, count)

    def _repeated_page_wall(self, lease: Lease, reply: Reply, before: Reply | None) -> str | None:
        others = [it for it in self._like(reply, before, 4 * _MANY_OF_USUAL_LENGTH) if it.host == reply.host]
        again = before if before and before.signature == reply.signature else None
        if again and not again.wall:
            # Asked twice, it said the same. If it is a seed or not alone in that, it may still be a wall that lasts.
            reply.doubtful &= lease.address.seed or bool(others) or again.host_pages + 1 >= reply.host_pages
            return None
        if len(others) + 1 < _MANY or others[0].confirmed:
            return None
        family = self._store.replies.other_pages_of_family(reply)
        if again and family and family[0].host_pages >= again.host_pages:
            reply.confirmed = True
            return None
        used_to_differ = len({it.signature for it in family}) > 1
        if used_to_differ and reply.length < _SHORT_SHARE * sum(it.length for it in family) / len(family):
            return SAME_PAGE
        # These may be replicas or a trap. One of them stays unreached, and shows it if their reply changes.
        return SAME_PAGE if len(others) + 1 >= _MANY_OF_USUAL_LENGTH and not others[0].wall else None

    def _redirect_wall(self, lease: Lease, reply: Reply, before: Reply | None, target: str) -> str | None:
        others, many = self._like(reply, before, 4 * _MANY), 2 if lease.previous else _MANY
        again = before if before and before.signature == reply.signature else None
        if len(others) + 1 < many or others[0].confirmed or (again and not again.wall and not others[0].wall):
            return None
        if again and reply.host_pages > again.host_pages + 1:
            reply.confirmed = True
            return None
        # Spellings of one address may all lead to it, and a site may send what it has removed to a real page.
        sources = [lease.address, *self._store.addresses.get_many(it.id for it in others).values()]
        hosts = [source.host for source in sources if _last_step(source.url) != _last_step(target)]
        page = self._store.pages.get(address_id(target))
        if len(hosts) < many or (page and (page.fate == Fate.KEPT or page.seed) and len(set(hosts)) < _MANY):
            return None
        if lease.previous:
            return self.known.setdefault(reply.signature, SAME_TARGET)
        return SAME_TARGET if reply.doubtful or len(set(hosts)) >= _MANY else None


def _text_signature(text: str, is_short: bool) -> int:
    """Long pages that differ in many numbers, as tables do, are different pages."""
    steady, varying = _VARYING.subn("", text) if len(text) <= _LONGEST_WALL else (text, 0)
    return stable_id((steady.strip() or text) if is_short or varying <= _MOST_VARYING_WORDS else text)


def family_of(url: str) -> int:
    shape = url_shape(url)
    return stable_id(shape if "?" in shape or shape.count("/") < 3 else shape.rstrip("/").rpartition("/")[0])


def _last_step(url: str) -> str:
    return re.sub(r"(/(index|default)\.\w+)?/*$", "", url.partition("?")[0].lower()).rpartition("/")[2]


def _as_html(exchange: Exchange) -> Document | None:
    """For a body that is not read as a page, such as that of a 403 or of a robots.txt."""
    try:
        is_markup = exchange.body.lstrip()[:1] == b"<"
        return parse(exchange.url, exchange.body, exchange.header("Content-Type")) if is_markup else None
    except Unreadable:
        return None
