"""From a fetched page to the addresses that it leads to."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice, zip_longest
from typing import Final

from focused import documents
from focused.documents import SEARCH_TERMS, Document, Link
from focused.frontier.lease import Follow
from focused.frontier.ledger import Ledger
from focused.frontier.ranking import QUERY_PRIORITY, Ranking
from focused.frontier.robots import RobotsCache
from focused.frontier.scope import site_of
from focused.frontier.shapes import url_shape
from focused.frontier.visit import Visit
from focused.links import SURVEY_FROM_PAGE, Evidence, Parent, Pooling, ScoredLink, Target
from focused.options import Options
from focused.store import Address, Asked, Fate, Kind, Page, State, address_id

_OPEN: Final = (State.WAITING, State.SHELVED, State.PARKED)
_NESTED_STYLE_SHEETS, _SITEMAPS_FROM_ROBOTS, _SEARCHES = 3, 20, 4
_id = lru_cache(20_000)(address_id)


class Linking:
    """Collects the links of a batch of pages. `place` then pools them, and ranks each address that they touch once."""

    def __init__(self, ranking: Ranking, robots: RobotsCache, options: Options) -> None:
        self._ranking, self._robots, self._options = ranking, robots, options
        self._pooling = Pooling(ranking.strategy.judge)
        self.begin()

    def begin(self) -> None:
        self._touched: dict[int, Address] = {}
        self._reopened: dict[int, int] = {}
        self._pages: list[tuple[Parent, int, dict[int, list[ScoredLink]]]] = []  # With its id, and links by target.
        self._stored_scores: Asked[dict[int, float]] = dict
        self._new_scores: dict[int, float] = {}

    def ask(self, ledger: Ledger, urls: Iterable[str], ids: Iterable[int]) -> None:
        """Ask the store for all the addresses that a batch leads to."""
        ledger.addresses.ask(wanted := list({*map(_id, urls), *ids}))
        self._stored_scores = ledger.store.pages.ask_scores(wanted)

    def touch(self, address: Address) -> None:
        self._touched[address.id] = address

    def place(self, ledger: Ledger, stale: Iterable[Address] = ()) -> None:
        """An address on another worker's host goes to that worker's inbox."""
        self._pool()
        self.reopen_paths(ledger, self._reopened)
        touched = self._touched.values()
        ledger.store.inbox.put(address for address in touched if not ledger.writes(address))
        self._ranking.place(ledger, [it for it in touched if it.state in _OPEN and ledger.writes(it)], stale)
        self.begin()

    def _pool(self) -> None:
        scores, pages, stored = self._stored_scores() | self._new_scores, [], {}
        for parent, page, links_by_target in self._pages:
            targets = {}
            for id_, links in links_by_target.items():
                if (address := self._touched.get(id_)) and address.state in _OPEN:
                    targets[id_], stored[id_] = Target(links, None, address.parent == page), address.evidence
                else:
                    targets[id_] = Target(links, scores.get(id_))
            pages.append((parent, targets))
        for id_, evidence in self._pooling.pool_pages(pages, stored).items() if stored else ():
            self._touched[id_].evidence = evidence

    def accept(self, ledger: Ledger, offers: Iterable[tuple[Address, Address | None]]) -> None:
        """Take what other workers have found on this one's hosts, each with its stored row."""
        for offer, stored in offers:
            ledger.addresses.known.setdefault(offer.id, stored)
            self.offer(ledger, offer)

    def offer(self, ledger: Ledger, offer: Address) -> None:
        """Add an address, or merge it with the stored one. Of their evidence, that from more pages stays."""
        address = ledger.addresses.get(offer.id) or ledger.draft(offer)
        if not self._improve_path(ledger, address, offer.parent, offer.depth, offer.misses):
            return
        if Evidence.from_bytes(offer.evidence).parents >= Evidence.from_bytes(address.evidence).parents:
            address.evidence = offer.evidence
        if not address.seed:
            address.redirects = max(address.redirects, offer.redirects)
        address.chain, address.seed = min(address.chain, offer.chain), address.seed or offer.seed
        address.spider_priority = max(address.spider_priority, offer.spider_priority)
        if offer.seed and ledger.writes(address):
            ledger.host(address.host).seed = True

    def add_redirect(self, ledger: Ledger, source: Address, url: str, request: bytes | None) -> None:
        """The target takes the source's place, with its evidence."""
        target = replace(source, id=_id(url), url=url, host=site_of(url), state=State.WAITING, request=request)
        target.priority, target.attempts, target.redirects = 0.0, 0, source.redirects + 1
        target.note = target.target = target.lookup = None
        target.revisit = target.probe = False
        self.offer(ledger, target)

    def add_seed(self, ledger: Ledger, id_: int, url: str, request: bytes | None = None, priority: int = 0) -> bool:
        """Tells whether it was no seed before."""
        address = ledger.addresses.get(id_) or ledger.draft(Address(id_, url, site_of(url)))
        was_seed = address.seed
        if was_seed and not (request or address.depth or address.state in (State.SHELVED, State.PARKED)):
            return False  # Every run and every worker brings its seeds again.
        address.seed, address.depth, address.misses, address.chain = True, 0, 0, 0
        ledger.host(ledger.save(address).host).seed = True
        if address.state in _OPEN:
            address.request = request or address.request
            address.spider_priority = max(address.spider_priority, priority) if was_seed else priority
            self.touch(address)
        elif not was_seed and (page := ledger.store.pages.get(id_)):
            ledger.store.pages.save(replace(page, seed=True))
            self._reopened[id_] = 0
        return not was_seed

    def add_links(
        self, ledger: Ledger, source: Address, page: Page, visit: Visit, known: Container[int]
    ) -> tuple[int, ...]:
        """Pool a page's links, but for those `known` from its last version. Gives the ids of all."""
        sample = visit.analysis.sample if visit.analysis else None
        counts, listing = (sample.counts, sample.listing) if sample else ({}, False)
        score, is_index = 0.0 if page.fate == Fate.REPLICA else page.score, page.fate == Fate.INDEX
        parent = Parent(source.url, score, bool(source.seed), page.language, counts, page.title, listing, is_index)
        parent.site_pages, self._new_scores[page.id] = ledger.host(source.host).pages, page.score
        found: dict[int, list[ScoredLink]] = {}
        for scored in visit.links:
            if parent.is_worth_following(scored.link):
                found.setdefault(_id(scored.link.url), []).append(scored)
        follows = {follow.id: follow for follow in visit.follows if follow.url not in visit.nofollow}
        requested = {id_: found.get(_id(it.url)) or [ScoredLink(Link(it.url))] for id_, it in follows.items()}
        targets = requested if self._options.own_links else found | requested
        targets.pop(source.id, None)

        misses, shape = 0 if parent.relevant else source.misses + self._pooling.is_a_miss(parent), url_shape(source.url)
        for id_, links in targets.items():
            if id_ in known:
                continue
            # A frame or a refresh is the same page to its reader.
            same_page = (link := links[0].link).kind in ("refresh", "frame")
            steps = (source.depth, min(misses, source.misses)) if same_page else (source.depth + 1, misses)
            address, follow = ledger.addresses.get(id_), follows.get(id_)
            if address is None:
                kind = link.kind if link.kind in (Kind.FEED, Kind.SITEMAP) else Kind.PAGE
                address = ledger.draft(Address(id_, link.url, site_of(link.url), kind, parent=source.id))
                address.depth, address.misses, address.chain = *steps, source.chain + 1
                if follow:
                    address.request, address.spider_priority = follow.request, follow.priority
            if self._improve_path(ledger, address, source.id, *steps):
                if address.chain:
                    address.chain = min(address.chain, source.chain + 1) if url_shape(link.url) == shape else 0
                if follow:
                    address.spider_priority = max(address.spider_priority, follow.priority)
        self._pages.append((parent, source.id, targets))
        return tuple(targets)

    def _improve_path(self, ledger: Ledger, address: Address, parent: int | None, depth: int, misses: int) -> bool:
        """Note one more way to the address. Tells whether it is yet to be fetched."""
        if address.state in _OPEN:
            # The parent stays while the path is no better, and only unfetched addresses get one: no cycles.
            if misses < address.misses or (misses == address.misses and depth < address.depth):
                address.parent, address.misses = parent, misses
            address.depth, self._touched[address.id] = min(address.depth, depth), address
            return True
        if misses < address.misses:
            cut_off, address.misses = self._ranking.tunnel_ended(address.misses + 1), misses
            (ledger.save if ledger.writes(address) else self.touch)(address)
            if cut_off and ledger.writes(address):
                self._reopened[address.id] = misses + 1
        return False

    def reopen_paths(self, ledger: Ledger, pages: Mapping[int, int]) -> None:
        """These pages are nearer the topic than they seemed. Each is given with the `misses` of what it links to."""
        links = ledger.store.links_of(pages)
        addresses = ledger.addresses.get_many(set(chain(*links.values())))
        for page, ids in links.items():
            for address in filter(None, map(addresses.get, ids)):
                if address.misses > pages[page] and address.state in (State.WAITING, State.SHELVED):
                    address.misses = pages[page]
                    self.touch(address)

    def add_request(self, ledger: Ledger, it: Follow) -> None:
        """A spider's request that no page led to."""
        if it.start:
            self.add_seed(ledger, it.id, it.url, it.request, it.priority)
        else:
            self.offer(ledger, Address(it.id, it.url, site_of(it.url), request=it.request, spider_priority=it.priority))

    def add_assets(self, ledger: Ledger, source: Address, urls: Iterable[str]) -> None:
        if (nesting := source.chain + 1 if source.kind == Kind.ASSET else 0) <= _NESTED_STYLE_SHEETS:
            for address in self._add_new(ledger, source, urls, Kind.ASSET):
                address.chain = nesting

    def survey(self, ledger: Ledger, page: Address, document: Document | None, is_first_kept: bool) -> None:
        """Ask the sitemaps and search of a site that has a seed, a kept page, or a crawl that keeps coming back."""
        host, is_description = ledger.host(page.host), document and document.kind == "sitemap" and document.search
        is_due = page.seed or is_first_kept or is_description or host.pages == SURVEY_FROM_PAGE
        if self._options.own_links or not is_due:
            return
        if rules := self._robots.rules(ledger, documents.origin_of(page.url)):
            named = (documents.normalise(url, page.url) for url in rules.sitemaps[:_SITEMAPS_FROM_ROBOTS])
            self._add_new(ledger, page, filter(None, named), Kind.SITEMAP)
        # A seed's search is noted in any case, so that the summary can suggest it and a later run can use it.
        if document and (page.seed or self._options.site_search) and SEARCH_TERMS not in (host.search or ""):
            search = documents.site_search(document)
            host.search = search if search and self._allows(ledger, search.replace(SEARCH_TERMS, "")) else host.search
            self.add_searches(ledger, page)

    def add_searches(self, ledger: Ledger, page: Address) -> None:
        """Queue the queries to the search of the page's site, or the description that says where it is."""
        if not (self._options.site_search and (search := ledger.host(page.host).search)):
            return
        if SEARCH_TERMS not in search:
            self._add_new(ledger, page, [search], Kind.SITEMAP)
            return
        ledger.host(site_of(search)).search = search
        # The topics take turns, each with its most telling keywords first.
        each = ([*it.keywords, *chain(*it.keywords_by_language.values())] for it in self._ranking.strategy.judge.topics)
        queries = islice(dict.fromkeys(filter(None, chain(*zip_longest(*each)))), _SEARCHES)
        urls = filter(None, (documents.search_address(search, query) for query in queries))
        for address in self._add_new(ledger, page, [it for it in urls if self._allows(ledger, it)], Kind.PAGE):
            address.spider_priority = QUERY_PRIORITY

    def _allows(self, ledger: Ledger, url: str) -> bool:
        rules = self._robots.rules(ledger, documents.origin_of(url))
        return not rules or rules.allows(url)

    def _add_new(self, ledger: Ledger, source: Address, urls: Iterable[str], kind: str) -> list[Address]:
        wanted = {_id(url): url for url in urls}
        stored = ledger.addresses.get_many(wanted)
        added = [Address(id_, url, site_of(url), kind) for id_, url in wanted.items() if id_ not in stored]
        for address in added:
            address.parent, address.depth = source.id, source.depth
            self.touch(ledger.draft(address))
        return added
