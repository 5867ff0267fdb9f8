"""Finds out whether a suspected wall stands, by asking again for one of the addresses that gave it.

If that address now gives something else, the wall has lifted, and all that gave it are fetched again. If it gives the
same while its site gives real pages, the reply is those addresses' own, and holds up no other. Where nothing but the
wall comes, a page that the site has given before is asked for, to show whether it still gives any.
"""

from dataclasses import dataclass, replace

from focused.documents import LONGEST_NOTICE, origin_of
from focused.frontier.ledger import Ledger
from focused.frontier.page_rows import withdraw
from focused.frontier.politeness import Politeness
from focused.frontier.ranking import FREE_PRIORITY, SEED_PRIORITY
from focused.frontier.robots import RobotsCache
from focused.frontier.visit import Result, Visit
from focused.frontier.walls import MOVED, SAME_PAGE, SAME_TARGET, UNLIKE, without_ids
from focused.store import Address, Doubt, Fate, Kind, Reply, State, address_id

_WALLS_BEFORE_A_KNOWN_PAGE, _WALLS_OF_A_CLOSED_SITE = 10, 12
_HEAD_START = 0.3
_MUCH_SHORTER = 0.25
_ALL = 1_000_000


@dataclass
class SecondLooks:
    _politeness: Politeness
    _robots: RobotsCache
    _recrawl: bool

    def record(self, ledger: Ledger, address: Address, visit: Visit) -> bool | None:
        """Call it when the address has been recorded, and before its host is. Tells whether the host should pause."""
        if (reply := visit.reply) is None:
            return None
        replies, host, before = ledger.store.replies, ledger.host(address.host), visit.lease.last_reply
        again = before if before and before.signature == reply.signature else None
        if address.kind == Kind.ROBOTS:
            replies.save(reply)
            return reply.wall is not None
        if before and before.wall and not again:
            self._lift(ledger, before)
        if reply.wall not in (None, SAME_PAGE) and before and (page := visit.lease.previous):
            # Nothing shows any more that a short page was the address's own. A kept one stays until the wall is tested.
            was_doubtful = before.doubt == Doubt.NEXT_RUN and not again and page.first_kept is None
            has_lasted = again and again.doubt >= Doubt.TESTED and not self._recrawl
            if (was_doubtful or has_lasted) and len(ledger.store.with_contents([page])[0][1].text) <= LONGEST_NOTICE:
                _disown(ledger, page.id)
        if reply.wall:
            return self._record_wall(ledger, address, replace(reply, doubt=Doubt.SUSPECTED), again, visit.unchanged)
        # An empty page, and a seed that gave nothing, are worth a request in every run.
        is_settled = again and host.pages and not address.seed and (reply.length or not address.revisit)
        if before or reply.doubt or reply.signature != reply.id:
            replies.save(replace(reply, doubt=Doubt.NONE) if is_settled else reply)
        if host.pages == 1 and reply.length and not address.revisit:
            # The site's first page. A wall may have stood before its robots.txt until just now.
            self._robots.doubt(ledger, origin_of(address.url))
        if host.failures and (address.revisit or (reply.length and not reply.doubt)):
            for wall in replies.one_of_each_wall(address.host):
                replies.save(replace(wall, doubt=Doubt.TESTED))
                self._ask_first(ledger, wall.id)
        return False

    def _record_wall(
        self, ledger: Ledger, address: Address, reply: Reply, again: Reply | None, unchanged: bool
    ) -> bool:
        replies, host = ledger.store.replies, ledger.host(address.host)
        others = replies.like(reply, 50)
        replies.save(reply)
        if reply.wall in (SAME_PAGE, SAME_TARGET):
            earlier = [replace(other, wall=reply.wall, doubt=Doubt.SUSPECTED) for other in others if not other.wall]
            replies.save(*earlier)
            for id_ in {other.host: other.id for other in earlier if other.host != reply.host}.values():
                self.ask_again(ledger, id_)
        is_page = reply.wall == SAME_PAGE and reply.length > 0
        if is_page and not _is_real(ledger, reply.id):
            # The first addresses that gave a notice were recorded as if it were their own.
            for id_ in _with_the_same_figures(ledger, reply, others):
                _disown(ledger, id_)
        # A wall's counter or clock moves on. Figures that stay, and that no other address has, are the page's own.
        is_steady = is_page and again and unchanged and all(_is_real(ledger, it.id) for it in (reply, *others[:3]))
        is_own = is_steady and others and not _with_the_same_figures(ledger, reply, others)
        others = [other for other in others if other.wall and other.host == reply.host]
        if is_own or (again and again.doubt >= Doubt.TESTED) or any(other.doubt == Doubt.CONFIRMED for other in others):
            replies.confirm(reply)
            return False
        if not (again or others):
            self._ask_later(ledger, address)
            # One page that has changed says nothing of its site.
            return reply.wall not in (UNLIKE, MOVED)
        is_probe, in_a_row = address.probe, host.failures + 1
        wants_proof = again or is_probe or in_a_row >= _WALLS_BEFORE_A_KNOWN_PAGE
        known = replies.first_real_page(address.host)
        hides_a_known_page = any(other.wall == UNLIKE for other in others)
        if (is_probe and reply.wall == UNLIKE) or (is_page and hides_a_known_page and not self._recrawl):
            # Then the reply is nobody's own. But a site may answer every address with its front page.
            for page in ledger.store.pages.get_many(it.id for it in (reply, *others) if it.wall == SAME_PAGE).values():
                if not page.seed and page.fate != Fate.UNREADABLE:
                    _disown(ledger, page.id)
        if (is_probe or (hides_a_known_page and known is None)) and in_a_row >= _WALLS_OF_A_CLOSED_SITE:
            self._politeness.give_up_for_now(host, ledger.now)
        elif wants_proof and known is not None:
            self._ask_first(ledger, known)
        elif (again or is_probe) and self._politeness.may_retry(Result.WALLED, address.attempts + 1):
            self._ask_later(ledger, address)
        # A site whose pages all differ only in their figures has no other page to show that it is well.
        return not (is_page and _is_real(ledger, reply.id)) or known is not None

    def _lift(self, ledger: Ledger, wall: Reply) -> None:
        others = ledger.store.replies.like(wall, _ALL)
        if wall.wall == SAME_PAGE and wall.doubt == Doubt.CONFIRMED:
            # That one product sheet was rewritten says nothing of those that have other figures.
            others = [other for other in others if not _has_a_text_of_its_own(ledger, other.id)]
        for other in others:
            ledger.store.replies.remove(other.id)
            address = ledger.addresses.get(other.id)
            if other.length and other.wall in (None, SAME_PAGE):
                _disown(ledger, other.id)
            elif address and address.probe and not self._recrawl and _is_real(ledger, other.id):
                # It was only asked to test its site, and its page is stored. A recrawl still wants its new version.
                ledger.save(address).note = None
                continue
            self.ask_again(ledger, other.id)

    def begin_run(self, ledger: Ledger) -> None:
        """A wall may have lifted since the last run, and one reply alone can't always be told from a page."""
        replies = ledger.store.replies
        ids = [wall.id for wall in replies.one_of_each_wall()]
        for reply in replies.doubtful():
            if (address := ledger.addresses.get(reply.id)) and _is_in_doubt(ledger, address, reply):
                ids.append(reply.id)
            else:
                replies.save(replace(reply, doubt=Doubt.NONE))
        for id_ in ids:
            if address := self.ask_again(ledger, id_):
                address.attempts = 0

    def _ask_first(self, ledger: Ledger, id_: int) -> None:
        if address := self.ask_again(ledger, id_):
            address.probe = True
            is_free = address.priority >= FREE_PRIORITY
            address.priority = FREE_PRIORITY + _HEAD_START / 3 if is_free else SEED_PRIORITY + _HEAD_START

    def _ask_later(self, ledger: Ledger, address: Address) -> None:
        """Behind the host's other addresses, which may show that the site is well, and behind other hosts' seeds."""
        self.ask_again(ledger, address.id)
        address.priority = FREE_PRIORITY if address.priority >= FREE_PRIORITY else min(address.priority, 1) / 2

    def ask_again(self, ledger: Ledger, id_: int) -> Address | None:
        address = ledger.addresses.get(id_)
        if address is None or address.state in (State.LEASED, State.SHELVED, State.PARKED):
            return None
        self._robots.doubt(ledger, address.target if address.kind == Kind.ROBOTS else origin_of(address.url))
        if address.kind == Kind.ROBOTS:
            return None
        if address.state in (State.DONE, State.POSTPONED):
            address.state, address.note, address.seq = State.WAITING, None, ledger.next_address_seq()
            address.attempts, address.probe = address.attempts + 1, False
            address.revisit = ledger.store.pages.get(id_) is not None
            # Only a recrawl's revisits are outside the budget.
            is_free = self._recrawl and address.revisit
            address.priority = FREE_PRIORITY if is_free else min(address.priority, SEED_PRIORITY)
        return ledger.save(address)


def _is_real(ledger: Ledger, id_: int) -> bool:
    page = ledger.store.pages.get(id_)
    return page is not None and page.fate != Fate.WALL


def _is_in_doubt(ledger: Ledger, address: Address, reply: Reply) -> bool:
    """A short page is suspect where the others are long, and a temporary redirect if it led to no long page."""
    store = ledger.store
    if address.redirects_to:
        target = store.replies.get(address_id(address.redirects_to))
        if target is None or target.wall or ((target.doubt or target.length) and target.length <= LONGEST_NOTICE):
            return True
        return address.seed and target.doubt == Doubt.NEXT_RUN and _led_nowhere(ledger, target)
    page = store.pages.get(address.id)
    if page is None or not reply.length:
        return True
    if page.fate == Fate.ERROR:
        # It has no verdict yet. The closing sends it through the pipelines again, unless this run has visited it.
        return False
    if address.seed and _led_nowhere(ledger, reply):
        return True
    usual = store.replies.usual_length(reply) or store.replies.usual_length(reply, on_any_site=True)
    return reply.length < _MUCH_SHORTER * usual and not (address.seed and _has_led_to_a_find(ledger, reply))


def _led_nowhere(ledger: Ledger, reply: Reply) -> bool:
    return not ledger.host(reply.host).kept and not _has_led_to_a_find(ledger, reply)


def _has_led_to_a_find(ledger: Ledger, reply: Reply) -> bool:
    """Whether a page that it links to is a feed or has been kept, perhaps for other keywords."""
    pages = ledger.store.pages.get_many(ledger.store.links_of([reply.id]).get(reply.id, ())).values()
    return any(page.fate == Fate.INDEX or page.first_kept is not None for page in pages)


def _with_the_same_figures(ledger: Ledger, reply: Reply, others: list[Reply]) -> list[int]:
    """The ids of those among the others whose stored pages have the reply's text."""
    pages = ledger.store.pages.get_many([reply.id, *(other.id for other in others)]).values()
    rows = ledger.store.with_contents([page for page in pages if page.fate != Fate.WALL or page.id == reply.id])
    texts = {page.id: without_ids(it.text, page.url, reply.length) for page, it in rows}
    own = texts.pop(reply.id, None)
    return [id_ for id_, text in texts.items() if text == own]


def _has_a_text_of_its_own(ledger: Ledger, id_: int) -> bool:
    page = ledger.store.pages.get(id_)
    return bool(page and page.fate in Fate.JUDGED and not (page.replica_of or ledger.store.pages.replicas_of(id_)))


def _disown(ledger: Ledger, id_: int) -> None:
    """The page that was stored for the address is not its own. A person's answer stands."""
    page = ledger.store.pages.get(id_)
    if page and not page.answer:
        page.replica_of = None
        withdraw(ledger, page, Fate.WALL, SAME_PAGE)
