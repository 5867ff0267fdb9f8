"""Learns what a promising site holds for a few requests: from its sitemaps, and with `site_search` from its search."""

from collections.abc import Iterator
from itertools import chain, islice, zip_longest

from focused import documents
from focused.documents import SEARCH_TERMS, Document
from focused.frontier.ledger import Ledger
from focused.frontier.linking import Linking
from focused.frontier.robots import RobotsCache
from focused.frontier.scope import site_of
from focused.links import SURVEY_FROM_PAGE
from focused.options import Options
from focused.relevance import Judge
from focused.store import Address, Kind

_SITEMAPS_FROM_ROBOTS = 20
_QUERIES = 4


class Surveying:
    def __init__(self, linking: Linking, robots: RobotsCache, judge: Judge, options: Options) -> None:
        self._linking = linking
        self._robots = robots
        self._judge = judge
        self._options = options

    def survey(self, ledger: Ledger, page: Address, document: Document | None, is_first_kept: bool) -> None:
        """After a page is fetched. A site is promising with a seed, a kept page, or a crawl that keeps coming back."""
        host, is_description = ledger.host(page.host), bool(document and document.kind == "sitemap" and document.search)
        is_due = page.seed or is_first_kept or is_description or host.pages == SURVEY_FROM_PAGE
        if self._options.own_links or not is_due:
            return
        if rules := self._robots.rules(ledger, documents.origin_of(page.url)):
            named = (documents.normalise(url, page.url) for url in rules.sitemaps[:_SITEMAPS_FROM_ROBOTS])
            self._linking.add_new(ledger, page, filter(None, named), Kind.SITEMAP)
        # A seed's search is noted in any case, so that the summary can suggest it and a later run can use it.
        if document and (page.seed or self._options.site_search) and SEARCH_TERMS not in (host.search or ""):
            host.search = documents.site_search(document) or host.search
            self.ask(ledger, page)

    def ask(self, ledger: Ledger, page: Address) -> None:
        """Queue the queries to the search of the page's site, or the description that says where it is."""
        if not (self._options.site_search and (search := ledger.host(page.host).search)):
            return
        if SEARCH_TERMS not in search:
            self._linking.add_new(ledger, page, [search], Kind.SITEMAP)
            return
        ledger.host(site_of(search)).search = search
        rules = self._robots.rules(ledger, documents.origin_of(search))
        urls = filter(None, (documents.search_address(search, query) for query in self._queries()))
        for address in self._linking.add_new(ledger, page, filter(rules.allows, urls) if rules else urls, Kind.PAGE):
            address.spider_priority = 1  # Before every link: no strategy can tell what an address without one is worth.

    def _queries(self) -> Iterator[str]:
        """The topics take turns, each with its most telling keywords first."""
        each = ([*it.keywords, *chain(*it.keywords_by_language.values())] for it in self._judge.topics)
        return islice(dict.fromkeys(filter(None, chain(*zip_longest(*each)))), _QUERIES)
