"""From a fetched page to the addresses that it leads to."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Final, NamedTuple

from focused.documents import Link
from focused.frontier.lease import Follow
from focused.frontier.ledger import Ledger
from focused.frontier.ranking import Ranking
from focused.frontier.shapes import url_shape
from focused.links import Evidence, Parent, Pooling, ScoredLink, Target
from focused.store import Address, Asked, Fate, Kind, Page, State, address_id

_OPEN: Final = (State.WAITING, State.SHELVED, State.PARKED)
_NESTED_STYLE_SHEETS = 3


class PageLinks(NamedTuple):
    scored: Sequence[ScoredLink]
    follows: Sequence[Follow]
    """The requests that the spider made of the page."""
    term_counts: Mapping[str, int]
    listing: bool = False


class Linking:
    """Collects the links of a batch of pages. `place` then pools them, and ranks each address that they touch once."""

    def __init__(self, ranking: Ranking, own_links: bool) -> None:
        self._ranking = ranking
        self._own_links = own_links
        self._id = lru_cache(20_000)(address_id)
        self._pooling = Pooling(ranking.strategy.judge)
        self.begin()

    def begin(self) -> None:
        self._touched: dict[int, Address] = {}
        self._reopened: dict[int, int] = {}
        self._pages: list[tuple[Parent, int, dict[int, list[ScoredLink]]]] = []
        """Each with its id, and its links by their target."""
        self._linked: dict[int, Address] = {}
        """The targets that wait."""
        self._stored_scores: Asked[dict[int, float]] = dict
        self._new_scores: dict[int, float] = {}

    def ask(self, ledger: Ledger, urls: Iterable[str], ids: Iterable[int]) -> None:
        """Ask the store for all the addresses that a batch leads to."""
        wanted = list({*map(self._id, urls), *ids})
        ledger.address_rows.ask(wanted)
        self._stored_scores = ledger.store.pages.ask_scores(wanted)

    def place(self, ledger: Ledger) -> None:
        """An address on another worker's host goes to that worker's inbox."""
        self._pool()
        self._follow_reopened_paths(ledger)
        own: list[Address] = []
        offers: list[Address] = []
        for address in self._touched.values():
            (own if ledger.writes(address) else offers).append(address)
        ledger.store.inbox.put(offers)
        self._ranking.place(ledger, (address for address in own if address.state in _OPEN))
        self.begin()

    def accept(self, ledger: Ledger, offers: Iterable[tuple[Address, Address | None]]) -> None:
        """Take what other workers have found on this one's hosts, each with its stored row."""
        for offer, stored in offers:
            ledger.address_rows.known.setdefault(offer.id, stored)
            self._merge(ledger, offer)

    def _merge(self, ledger: Ledger, offer: Address) -> None:
        """Merge an address as another worker would have it. Of two that changed it at once, one's evidence is lost."""
        address = ledger.address(offer.id)
        if address is None:
            address = ledger.draft(offer)
        else:
            self._improve_path(ledger, address, offer.parent, offer.depth, offer.misses)
        if address.state not in _OPEN:
            return
        if Evidence.from_bytes(offer.evidence).parents >= Evidence.from_bytes(address.evidence).parents:
            address.evidence = offer.evidence
        address.chain, address.redirects = min(address.chain, offer.chain), max(address.redirects, offer.redirects)
        address.spider_priority = max(address.spider_priority, offer.spider_priority)
        if offer.seed:
            address.seed = ledger.host(address.host).seed = True
        self.touch(address)

    def touch(self, address: Address) -> None:
        self._touched[address.id] = address

    def add_seed(self, ledger: Ledger, id_: int, url: str, request: bytes | None = None) -> bool:
        """Tells whether it was no seed before."""
        address = ledger.address(id_) or ledger.new_address(id_, url)
        was_seed = address.seed
        if was_seed and not (request or address.depth or address.state in (State.SHELVED, State.PARKED)):
            return False  # Every run and every worker brings its seeds again.
        address.seed, address.depth, address.misses, address.chain = True, 0, 0, 0
        ledger.host(address.host).seed = True
        ledger.save(address)
        if address.state in _OPEN:
            address.request = request or address.request
            self.touch(address)
        elif not was_seed and (page := ledger.store.pages.get(id_)):
            page.seed = True
            ledger.store.pages.save(page)
            self.reopen_paths(id_, 0)
        return not was_seed

    def add_request(self, ledger: Ledger, follow: Follow) -> None:
        """A spider's request that no page led to."""
        if follow.start:
            is_new = self.add_seed(ledger, follow.id, follow.url, follow.request)
        elif is_new := ledger.address(follow.id) is None:
            ledger.new_address(follow.id, follow.url).request = follow.request
        if (address := ledger.address(follow.id)) and address.state in _OPEN:
            _take_priority(address, follow, is_new)
            self.touch(address)

    def add_links(
        self, ledger: Ledger, source: Address, page: Page, offered: PageLinks, known: set[int]
    ) -> tuple[int, ...]:
        """Pool a page's links, but for those `known` from its last version. Gives the ids of all."""
        is_index = page.fate == Fate.INDEX
        score, listing = 0.0 if page.fate == Fate.REPLICA else page.score, offered.listing
        parent = Parent(
            source.url, score, source.seed, page.language, offered.term_counts, page.title, listing, is_index
        )
        parent.site_pages = ledger.host(source.host).pages
        found: dict[int, list[ScoredLink]] = {}
        for scored in offered.scored:
            if parent.is_worth_following(scored.link):
                found.setdefault(self._id(scored.url), []).append(scored)
        requests = {follow.id: follow for follow in offered.follows}
        targets = {} if self._own_links else dict(found)
        for follow in offered.follows:
            targets[follow.id] = found.get(self._id(follow.url)) or [ScoredLink(Link(follow.url))]
        targets.pop(source.id, None)

        self._new_scores[page.id] = page.score
        misses = 0 if parent.relevant else source.misses + self._pooling.is_a_miss(parent)
        shape = url_shape(source.url)
        stored = ledger.addresses(id_ for id_ in targets if id_ not in known)
        for id_, links in targets.items():
            if id_ in known:
                continue
            link = links[0].link
            # A frame or a refresh is the same page to its reader.
            same_page = link.kind in ("refresh", "frame")
            steps = (source.depth + (not same_page), min(misses, source.misses) if same_page else misses)
            address = stored.get(id_)
            if address is None:
                address = ledger.draft_address(
                    id_, link.url, link.kind if link.kind in (Kind.FEED, Kind.SITEMAP) else Kind.PAGE
                )
                address.depth, address.misses, address.parent = *steps, source.id
                address.chain = source.chain + 1 if url_shape(link.url) == shape else 0
                address.request = requests[id_].request if id_ in requests else None
            else:
                self._improve_path(ledger, address, source.id, *steps)
                if address.chain and (address.chain > source.chain + 1 or url_shape(link.url) != shape):
                    address.chain = min(address.chain, source.chain + 1) if url_shape(link.url) == shape else 0
            if address.state in _OPEN:
                if id_ in requests:
                    _take_priority(address, requests[id_], is_new=id_ not in stored)
                self._linked[id_] = address
        self._pages.append((parent, source.id, targets))
        self._ranking.note_links(source.id, ids := tuple(targets))
        return ids

    def _pool(self) -> None:
        if not self._linked:
            return
        linked, scores = self._linked, self._stored_scores() | self._new_scores

        def target(id_: int, links: list[ScoredLink], page: int) -> Target:
            address = linked.get(id_)
            return Target(links, on_path=address.parent == page) if address else Target(links, score=scores.get(id_))

        pages = [
            (parent, {id_: target(id_, links, page) for id_, links in targets.items()})
            for parent, page, targets in self._pages
        ]
        for id_, evidence in self._pooling.pool_pages(pages, {it.id: it.evidence for it in linked.values()}).items():
            linked[id_].evidence = evidence
        self._touched |= linked

    def _improve_path(self, ledger: Ledger, address: Address, parent: int | None, depth: int, misses: int) -> None:
        if address.state in _OPEN:
            # The parent stays while the path is no better, and only unfetched addresses get one: no cycles.
            if (misses, depth) < (address.misses, address.depth):
                address.parent = parent
            address.depth, address.misses = min(address.depth, depth), min(address.misses, misses)
        elif misses < address.misses:
            cut_off, address.misses = self._ranking.tunnel_ended(address.misses + 1), misses
            if not ledger.writes(address):
                self.touch(address)
                return
            ledger.save(address)
            if cut_off:
                self.reopen_paths(address.id, misses + 1)

    def reopen_paths(self, page: int, misses: int) -> None:
        """A page turned out to be nearer the topic than it seemed, and so are the addresses that it links to."""
        self._reopened[page] = min(misses, self._reopened.get(page, misses))

    def _follow_reopened_paths(self, ledger: Ledger) -> None:
        links = ledger.store.links_of(self._reopened)
        addresses = ledger.addresses(id_ for ids in links.values() for id_ in ids)
        for page, misses in self._reopened.items():
            for address in filter(None, map(addresses.get, links.get(page, ()))):
                if address.misses > misses and address.state in (State.WAITING, State.SHELVED):
                    address.misses = misses
                    self.touch(address)

    def add_redirect(self, ledger: Ledger, source: Address, url: str, request: bytes | None) -> None:
        """The target takes the source's place, with its evidence."""
        id_ = self._id(url)
        address = ledger.address(id_)
        if address is None:
            address = ledger.draft_address(id_, url, source.kind)
            address.depth, address.misses, address.chain = source.depth, source.misses, source.chain
            address.parent, address.request, address.spider_priority = source.parent, request, source.spider_priority
        elif address.state not in _OPEN:
            return
        if not address.seed:
            address.redirects = source.redirects + 1
        address.seed |= source.seed
        address.depth, address.misses = min(address.depth, source.depth), min(address.misses, source.misses)
        if source.priority >= address.priority and source.evidence:
            address.evidence = source.evidence
        if source.seed and ledger.writes(address):
            ledger.host(address.host).seed = True
        self.touch(address)

    def add_assets(self, ledger: Ledger, source: Address, urls: Iterable[str]) -> None:
        nesting = source.chain + 1 if source.kind == Kind.ASSET else 0
        if nesting <= _NESTED_STYLE_SHEETS:
            for address in self.add_new(ledger, source, urls, Kind.ASSET):
                address.chain = nesting

    def add_new(self, ledger: Ledger, source: Address, urls: Iterable[str], kind: str) -> list[Address]:
        wanted = {self._id(url): url for url in urls}
        stored = ledger.addresses(wanted)
        added = [ledger.draft_address(id_, url, kind) for id_, url in wanted.items() if id_ not in stored]
        for address in added:
            address.parent, address.depth = source.id, source.depth
            self.touch(address)
        return added


def _take_priority(address: Address, follow: Follow, is_new: bool) -> None:
    """Of several requests for one address, the highest priority counts."""
    address.spider_priority = follow.priority if is_new else max(address.spider_priority, follow.priority)
