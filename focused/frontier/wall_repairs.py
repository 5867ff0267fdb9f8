"""Records what addresses answered, and takes back what a wall spoilt before it was noticed.

A reply is proved to be a wall when an address that gave it gives something else. Then every address that gave it is
fetched again, and a page that was made of it leaves the collection.
"""

from dataclasses import replace

from focused.documents import LONGEST_NOTICE, url_shape
from focused.frontier.ledger import Ledger
from focused.frontier.ranking import FREE_PRIORITY
from focused.frontier.walls import MOST_LINKS_OF_A_NOTICE, SAME_PAGE, SAME_TARGET, Walls, family_of, target_signature
from focused.store import Address, Fate, Kind, Note, Reply, State, address_id

MOVED = "moved"
"""Why a page is gone, if its address redirects for good."""
_ALL = 1_000_000
_MUCH_SHORTER = 4
_WALLS_BEFORE_LOOKING_ELSEWHERE, _ADDRESSES_LOOKED_AT = 3, 1000


def record_reply(ledger: Ledger, walls: Walls, address: Address, reply: Reply, is_paid: bool) -> None:
    """`is_paid` if the server has sent a page that the budget would count."""
    replies = ledger.store.replies
    before = replies.get(reply.id)
    charged = before.charged if before else 0
    if reply.wall:
        ledger.counters.spent += is_paid
        replies.save(replace(reply, doubtful=False, charged=charged + is_paid))
        if address.redirects and reply.signature in walls.known and address.kind != Kind.ROBOTS:
            leads_here = replace(reply, signature=target_signature(address.url), length=0)
            _take_back(ledger, walls, leads_here, f"a redirect to {reply.wall}", only_recorded=True)
        if reply.signature in walls.known and not (before and before.signature == reply.signature):
            _take_back(ledger, walls, reply, reply.wall, only_recorded=True)
        elif not before:
            _ask_for_robots_again(ledger, reply)
        if (
            walls_in_a_row := ledger.host(address.host).failures
        ) and not walls_in_a_row % _WALLS_BEFORE_LOOKING_ELSEWHERE:
            _try_elsewhere(ledger, address)
        return
    ledger.counters.spent -= charged
    if before or reply.signature != reply.id or reply.doubtful:
        replies.save(replace(reply, charged=0))
    if before and before.signature != reply.signature and (before.wall or before.doubtful):
        _take_back(ledger, walls, before, before.wall or (SAME_PAGE if before.length else SAME_TARGET))
    if reply.signature in walls.known and (reply.length or address.redirects_to):
        # It became known as a wall while this request was in flight.
        _take_back(ledger, walls, replace(reply, id=0), walls.known[reply.signature], only_recorded=True)


def _try_elsewhere(ledger: Ledger, walled: Address) -> None:
    """The wall may close only a part of the site. An untried address goes next, if possible from another directory."""
    waiting = ledger.store.addresses.best(walled.host, _ADDRESSES_LOOKED_AT)
    untried, family = [it for it in waiting if not (it.attempts or it.redirects)], family_of(walled.url)
    chosen = min(untried, key=lambda it: family_of(it.url) == family, default=None)
    if chosen and (address := ledger.address(chosen.id)) and address.state == State.WAITING:
        address.priority = max(address.priority, 1.0)
        ledger.save(address)


def ask_doubtful_again(ledger: Ledger) -> None:
    """At the start of a run: a wall may have lifted, so its charges lapse, and what may have been one is fetched."""
    for reply in ledger.store.replies.unsettled():
        ledger.counters.spent -= reply.charged
        address = ledger.address(reply.id)
        in_doubt = address is not None and (reply.wall is not None or _is_in_doubt(ledger, address, reply))
        if address and in_doubt and (address.state == State.DONE or address.kind == Kind.ROBOTS):
            _ask_again(ledger, address)
        ledger.store.replies.save(replace(reply, charged=0, doubtful=reply.doubtful and in_doubt))


def _is_in_doubt(ledger: Ledger, address: Address, reply: Reply) -> bool:
    """A short page is suspect where the others are long, and a temporary redirect if it led to no long page."""
    store = ledger.store
    if address.redirects_to:
        target = store.replies.get(address_id(address.redirects_to))
        if target is None or target.wall is not None or 0 < target.length <= LONGEST_NOTICE:
            return True
        return address.seed and target.doubtful and _led_nowhere(ledger, target)
    page = store.pages.get(address.id)
    if page is None or not reply.length:
        return True
    if page.fate == Fate.ERROR:
        # It has no verdict yet. The closing sends it through the pipelines again, unless this run has visited it.
        return False
    if address.seed and reply.length > LONGEST_NOTICE:
        return _led_nowhere(ledger, reply)
    if address.seed and _finds_through(ledger, reply) > MOST_LINKS_OF_A_NOTICE:
        return False
    family = store.replies.other_pages_of_family(reply)
    if family and _MUCH_SHORTER * reply.length < sum(it.length for it in family) / len(family):
        return True
    return page.fate not in (Fate.KEPT, Fate.INDEX, Fate.ERROR_PAGE) and (address.seed or not family)


def _led_nowhere(ledger: Ledger, reply: Reply) -> bool:
    """Whether nothing is kept of the page's site, nor of what it links to, and it is no feed."""
    return not ledger.host(reply.host).kept and not _finds_through(ledger, reply)


def _finds_through(ledger: Ledger, reply: Reply) -> int:
    """How many of the page and those that it links to are feeds or have been kept, perhaps for other keywords."""
    content = ledger.store.contents.get(reply.id)
    pages = ledger.store.pages.get_many([reply.id, *(content.links if content else ())]).values()
    return sum(page.fate == Fate.INDEX or page.first_kept is not None for page in pages)


def _take_back(ledger: Ledger, walls: Walls, wall: Reply, reason: str, only_recorded: bool = False) -> None:
    """With `only_recorded` the wall still stands, so addresses that are known to meet it are left alone."""
    store = ledger.store
    walls.known[wall.signature] = reason
    replies = [it for it in store.replies.like(wall, _ALL) if not (only_recorded and it.wall)]
    addresses = ledger.addresses(reply.id for reply in replies)
    for reply in replies:
        address = addresses[reply.id]
        if not reply.wall:
            store.replies.save(replace(reply, wall=reason, doubtful=False, confirmed=False))
            if reply.length:
                _drop_page(ledger, address.id, reason)
            else:
                _restore_moved_page(ledger, address.id)
            target = store.replies.get(address_id(address.redirects_to)) if address.redirects_to else None
            if target and 0 < target.length <= LONGEST_NOTICE:
                _drop_page(ledger, target.id, "a sign-in page or the like")
        if address.state in (State.DONE, State.POSTPONED):
            _ask_again(ledger, address)
    spoilt = [addresses[reply.id] for reply in replies if reply.length]
    for shape in {url_shape(address.url) for address in spoilt}:
        store.repeats.note_shape(shape, wasted_on=None)
    for host in {address.host for address in spoilt}:
        store.addresses.unshelve(host, Note.NOTHING_NEW)
        ledger.reordered.add(host)


def _ask_for_robots_again(ledger: Ledger, wall: Reply) -> None:
    """A wall in the place of a robots.txt was read as allowing everything."""
    for address in ledger.addresses(it.id for it in ledger.store.replies.like(wall, 50) if not it.wall).values():
        if address.kind == Kind.ROBOTS and address.state == State.DONE:
            _ask_again(ledger, address)


def _drop_page(ledger: Ledger, id_: int, reason: str) -> None:
    if page := ledger.store.pages.get(id_):
        if page.fate == Fate.KEPT:
            ledger.count_kept(page.host, -1)
            page.revise(ledger.now)
        page.fate, page.reason, page.replica_of = Fate.WALL, reason, None
        ledger.store.pages.save(page)


def _restore_moved_page(ledger: Ledger, id_: int) -> None:
    """A redirect that was said to be permanent led to a wall."""
    page, content = ledger.store.pages.get(id_), ledger.store.contents.get(id_)
    if not (page and content and page.fate == Fate.GONE and page.reason == MOVED):
        return
    was_kept = content.packed_clean_text is not None and page.answer is not False
    was_kept &= page.score >= page.RELEVANT_FROM or not page.revisable
    page.fate, page.reason = Fate.KEPT if was_kept else Fate.OFF_TOPIC if page.revisable else Fate.DROPPED, None
    if was_kept:
        ledger.counters.recrawl_gone = max(0, ledger.counters.recrawl_gone - 1)
        ledger.count_kept(page.host, 1)
        page.revise(ledger.now)
    ledger.store.pages.save(page)


def _ask_again(ledger: Ledger, address: Address) -> None:
    """An address that has a page has been paid for, so it is fetched as a revisit."""
    page = ledger.store.pages.get(address.id)
    address.revisit = page is not None
    address.state, address.note, address.attempts = State.WAITING, None, 1
    if page:
        address.priority = FREE_PRIORITY
        page.etag = page.last_modified = page.body_digest = None
        ledger.store.pages.save(page)
    if address.kind == Kind.ROBOTS:
        address.redirects = 0
        ledger.move(address, f"{address.target}/robots.txt")
    ledger.save(address)
