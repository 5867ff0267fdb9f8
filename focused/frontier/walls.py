"""Tells a wall from the page that was asked for.

A wall is what a site or a network sends in place of the page: a notice, a bot check, a hotel's sign-in page. The same
words at several addresses are suspected to be one, whatever the figures among them. So is a reply that says so, or that
is unlike the stored page. `second_looks` finds out whether the suspicion was right.
"""

import re
from collections import OrderedDict
from collections.abc import Set
from dataclasses import replace

from focused.archive import Exchange
from focused.documents import LONGEST_NOTICE, Document, Unreadable, parse, wall_in
from focused.frontier import redirects
from focused.frontier.lease import Lease
from focused.frontier.scope import names_of_site, site_of
from focused.frontier.visit import Result, Visit
from focused.store import Doubt, Fate, Kind, Reply, Store, address_id, stable_id

SAME_PAGE = "one page for many addresses"
SAME_TARGET = "one redirect target for many addresses"
UNLIKE = "a page unlike the stored one"
MOVED = "a redirect in place of the stored page"
_SEVERAL, _SEVERAL_IF_ODD = 3, 2
"""How many addresses with one reply raise suspicion. Fewer do for an odd or empty page, or a passing redirect."""
_SHORT_SHARE = 0.75  # A page under this share of its former length, or of the usual one on its site, may be a notice.
_MOST_LINKS_OF_A_NOTICE = 3
_LEAST_SHARED_WORDS = 0.5
_LONGEST_USUAL_WALL, _LONGEST_WALL, _MOST_LINKS_OF_A_WALL = 3000, 8000, 20
_SIGNATURES_REMEMBERED = 20_000
# Walls often show a request's id, the time, or the address that was asked for.
_VARYING = re.compile(
    r"(?<!\S)(?=\S*[\d/])\S*?(?:(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{7}|\d\d:\d\d:\d\d|(?<![^\s:\"'(])/\w)\S*"
)
_FIGURES_AS_ZERO = bytes.maketrans(b"123456789/", b"0" * 10)
_VISIBLE_ASCII = bytes(range(33, 127))


class Walls:
    def __init__(self, store: Store, spider_may_log_in: bool, sites_without_headers: Set[str]) -> None:
        self._store = store
        self._spider_may_log_in = spider_may_log_in
        self._sites_without_headers = sites_without_headers
        self._names: OrderedDict[int, list[frozenset[str]]] = OrderedDict()
        """For the latest signatures, the names of the first unrelated addresses that gave each."""
        self._standing = {wall.signature for wall in store.replies.one_of_each_wall() if wall.doubt != Doubt.CONFIRMED}
        """Of the walls that earlier runs left."""
        self._usual: OrderedDict[str, tuple[float, float]] = OrderedDict()
        """By host, the mean length and number of links of its latest pages."""

    def screen(self, visit: Visit) -> Visit:
        """Gives the visit its `reply`. `Result.WALLED` leaves the address unreached, and any stored page as it is.

        A page that several addresses give is stored all the same, with `Fate.WALL` if it is a notice.
        """
        lease, exchange = visit.lease, visit.exchange
        address, before = lease.address, lease.last_reply
        if exchange is None or address.kind in (Kind.ASSET, Kind.TDM_FILE) or exchange.method != "GET":
            return visit
        reply = Reply(address.id, address.id, address.host)
        if visit.result is Result.WALLED:
            reply.signature, reply.wall = _status_signature(exchange, address.host), visit.reason
        elif target := redirects.target_of(visit):
            self._screen_redirect(lease, exchange, target, reply)
        elif (visit.unchanged and not visit.document) or visit.result is Result.NOT_MODIFIED:
            reply = replace(before) if before and before.wall in (None, SAME_PAGE) else reply
        elif visit.result is Result.FETCHED or exchange.status in (401, 403):
            self._screen_body(lease, exchange, visit, reply)
        elif visit.result is not Result.MISSING:
            return visit
        elif lease.previous and not self._sites_without_headers.isdisjoint(names_of_site(address.url)):
            reply.signature = _status_signature(exchange, address.host)
            reply.wall = f"{visit.reason} without FOCUSED_SITE_HEADERS"
        if reply.wall not in (None, SAME_PAGE, SAME_TARGET):
            return replace(visit, result=Result.WALLED, reason=reply.wall, reply=reply)
        visit.reply = reply
        if (document := visit.document) and reply.length:
            if self._is_a_notice(lease, document, reply) and visit.needs_verdict and not visit.answer:
                visit = replace(visit, fate=Fate.WALL, reason=SAME_PAGE)
            # What may yet turn out to be a wall is not sent on before the closing.
            is_bare = reply.doubt and reply.length <= LONGEST_NOTICE
            was_sent = lease.previous and lease.previous.fate == Fate.KEPT and not lease.previous.waits
            visit.doubtful |= not was_sent and bool(self._is_odd(document, reply) or reply.wall or is_bare)
            self._note_usual(document, reply)
        return visit

    def _is_a_notice(self, lease: Lease, document: Document, reply: Reply) -> bool:
        """Whether it is short for its site, and several addresses have given it with the same figures too."""
        previous, before = lease.previous, lease.last_reply
        if previous and previous.fate == Fate.WALL and before and before.signature == reply.signature and reply.wall:
            return True
        if len(document.text) > _LONGEST_WALL:
            return False
        url = lease.address.url
        signature = stable_id(f"{reply.signature} {without_ids(document.text, url, reply.length)}")
        is_repeated = self._count(signature, document.canonical or url) >= _SEVERAL
        if not (is_repeated and reply.wall):
            return False
        usual = self._store.replies.usual_length(reply)
        return reply.length < _SHORT_SHARE * usual if usual else reply.length <= LONGEST_NOTICE

    def _is_odd(self, document: Document, reply: Reply) -> bool:
        """Whether it is shorter than the site's latest pages, or has few links and is longer or lacks their menu."""
        length, links = self._usual.get(reply.host, (reply.length, 0))
        if reply.length < min(_SHORT_SHARE * length, _LONGEST_USUAL_WALL):
            return True
        has_few_links = document.kind == "html" and len(document.links) <= _MOST_LINKS_OF_A_WALL
        return has_few_links and (_SHORT_SHARE * reply.length > length or links > _MOST_LINKS_OF_A_WALL)

    def _note_usual(self, document: Document, reply: Reply) -> None:
        length, links = self._usual.pop(reply.host, (reply.length, len(document.links)))
        self._usual[reply.host] = length + (reply.length - length) / 8, links + (len(document.links) - links) / 8
        if len(self._usual) > _SIGNATURES_REMEMBERED:
            self._usual.popitem(last=False)

    def _screen_body(self, lease: Lease, exchange: Exchange, visit: Visit, reply: Reply) -> None:
        address, before, denied = lease.address, lease.last_reply, exchange.status in (401, 403)
        is_robots = address.kind == Kind.ROBOTS
        document = _as_html(exchange) if denied or is_robots else visit.document
        # A project's spider may mean to log in, and a site may keep only its robots.txt behind its login.
        wants_content = not (is_robots or self._spider_may_log_in or denied)
        said = wall_in(document, exchange.body, wants_content, address.seed or address.redirects > 0)
        if document is None or denied:
            is_empty = not (is_robots or denied or exchange.body.strip())
            reply.signature = _status_signature(exchange, address.host) if said or is_empty else reply.id
            reply.wall = said
            if is_empty or (denied and not is_robots):
                reply.doubt = Doubt.NEXT_RUN
            if is_empty and lease.previous and lease.previous.fate in Fate.JUDGED:
                reply.wall = UNLIKE
            elif is_empty and self._count(reply.signature, address.url) >= _SEVERAL_IF_ODD:
                reply.wall = SAME_PAGE
            return
        reply.length = len(document.title) + len(document.text) + 1
        title = without_ids(document.title, address.url, reply.length)
        reply.signature = stable_id(f"{address.host}\n{title}\n{_without_figures(document.text)}")
        if visit.fate in (None, Fate.NOINDEX, Fate.OTHER_LANGUAGE) and _may_be_a_notice(document, address.seed):
            reply.doubt = Doubt.NEXT_RUN
        again = before if before and before.wall and before.signature == reply.signature else None
        if is_robots:
            # It would allow everything, so it is believed only at the second look.
            reply.wall = said or ("a page in place of robots.txt" if reply.doubt and not before else None)
        elif said and (lease.previous or not (again and again.doubt >= Doubt.TESTED and self._is_alone(reply))):
            reply.wall = said
        elif visit.fate == Fate.ERROR_PAGE or document.kind in ("feed", "sitemap") or lease.is_a_search:
            reply.length = 0
        else:
            several = _SEVERAL_IF_ODD if self._is_odd(document, reply) else _SEVERAL
            is_repeated = self._count(reply.signature, document.canonical or address.url) >= several
            is_repeated |= again is not None and again.wall == SAME_PAGE
            is_changed = lease.previous and lease.previous.fate in Fate.JUDGED and not visit.unchanged
            # A page that has only new figures is still its address's own.
            is_changed = is_changed and not (before and before.signature == reply.signature and before.wall != UNLIKE)
            is_suspect = (is_repeated and is_changed) or self._is_unlike_stored(lease, document)
            if is_suspect and not self._believes_change(lease, reply):
                reply.wall = UNLIKE
            elif is_repeated:
                reply.wall = SAME_PAGE

    def _screen_redirect(self, lease: Lease, exchange: Exchange, target: str, reply: Reply) -> None:
        url, before = lease.address.url, lease.last_reply
        if lease.address.kind == Kind.ROBOTS or _name(target) <= _name(url):
            return
        # A sign-in page is told in its query where to return to.
        reply.signature = stable_id("to " + target.partition("?")[0])
        reply.doubt = Doubt.NONE if exchange.status in (301, 308) else Doubt.NEXT_RUN
        again = before if before and before.signature == reply.signature else None
        several = _SEVERAL_IF_ODD if reply.doubt else _SEVERAL
        if lease.previous and lease.previous.fate not in (Fate.GONE, Fate.WALL):
            if not (again and again.wall is None) and not self._believes_change(lease, reply):
                reply.wall = MOVED
        elif self._count(reply.signature, url, site_of(url)) >= several or (again and again.wall):
            # A site may send what it has removed to a real page.
            page = self._store.pages.get(address_id(target))
            is_real = page and page.host == reply.host and (page.fate == Fate.KEPT or page.seed)
            reply.wall = None if is_real else SAME_TARGET

    def _count(self, signature: int, url: str, *marks: str) -> int:
        """How many addresses have given the reply, up to `_SEVERAL`. Spellings of one address count once."""
        names, name = self._names.setdefault(signature, []), _name(url).union(marks)
        if len(names) < _SEVERAL and not any(name <= other or other <= name for other in names):
            names.append(name)
        if len(self._names) > _SIGNATURES_REMEMBERED:
            self._names.popitem(last=False)
        return _SEVERAL if signature in self._standing else len(names)

    def _is_alone(self, reply: Reply) -> bool:
        return not self._store.replies.like(reply, 1)

    def _is_unlike_stored(self, lease: Lease, document: Document) -> bool:
        old = lease.previous
        content = self._store.contents.get(old.id) if old and old.fate != Fate.WALL else None
        if old is None or content is None:
            return False
        if len(document.text) <= LONGEST_NOTICE and 4 * len(document.text) < len(content.text):
            return True
        if old.title == document.title or len(content.text) <= LONGEST_NOTICE:
            return False
        words = {word for word in document.text.split() if len(word) > 4}
        shared = len(words.intersection(content.text.split()))
        return len(document.text) < _SHORT_SHARE * len(content.text) or shared < _LEAST_SHARED_WORDS * len(words)

    def _believes_change(self, lease: Lease, reply: Reply) -> bool:
        """A rewritten page is believed at the second look. A short notice or a shared one must last until another run.

        A shared one must also have lasted while its site gave real pages, as a retraction does.
        """
        before, is_another_run = lease.last_reply, not lease.address.attempts
        if not (before and before.wall):
            return False
        if self._is_alone(reply):
            is_notice = 0 < reply.length <= LONGEST_NOTICE
            return not is_notice or (is_another_run and before.signature == reply.signature)
        return is_another_run and before.signature == reply.signature and before.doubt == Doubt.CONFIRMED


def _status_signature(exchange: Exchange, host: str) -> int:
    """For a reply that has no text to tell it by."""
    return stable_id(f"{exchange.status} {host}")


def without_ids(text: str, url: str, length_of_the_page: int) -> str:
    """A short page loses the numbers of its address too, as in "Story 104 was removed"."""
    text = _VARYING.sub("", text.replace(url, ""))
    if length_of_the_page > LONGEST_NOTICE:
        return text
    numbers = re.findall(r"\d+", url.split("/", 3)[3])
    return re.sub(r"\d+", lambda it: "" if it[0] in numbers else it[0], text)


def _without_figures(text: str) -> str:
    """Without spaces, and without the ASCII words that hold a digit or a slash."""
    pieces = f" {text} ".encode(errors="replace").translate(_FIGURES_AS_ZERO).split(b"0")
    return b"".join([piece.strip(_VISIBLE_ASCII) for piece in pieces if piece]).translate(None, b" \n").decode()


def _may_be_a_notice(document: Document, is_seed: bool) -> bool:
    """The whole crawl of a site may hang on its seed, and a consent form can be long."""
    if is_seed and len(document.text) <= _LONGEST_WALL and len(document.links) <= _MOST_LINKS_OF_A_WALL:
        return True
    is_short = len(document.text) <= LONGEST_NOTICE
    return is_short and sum(link.place != "navigation" for link in document.links) <= _MOST_LINKS_OF_A_NOTICE


def _name(url: str) -> frozenset[str]:
    """The last step of the path, and the query's parts. One spelling of an address has all that another has."""
    path, _, query = url.lower().partition("?")
    steps = [step for step in path.split("/")[3:] if step and not step.startswith(("index.", "default."))]
    return frozenset([steps[-1].partition(".")[0] if steps else "/", *filter(None, query.split("&"))])


def _as_html(exchange: Exchange) -> Document | None:
    """For a body that is not read as a page, such as that of a 403 or of a robots.txt."""
    try:
        is_markup = exchange.body.lstrip()[:1] == b"<"
        return parse(exchange.url, exchange.body, exchange.header("Content-Type")) if is_markup else None
    except Unreadable:
        return None
