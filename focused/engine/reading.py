"""Parses a downloaded page, applies its robots directives, and compares it with its stored version."""

import re
from collections.abc import Callable

from focused import documents
from focused.archive import Exchange, timestamp
from focused.collection.manifest import awaited_answers
from focused.documents import Document, Link, Unreadable, parse_or_reason
from focused.frontier.languages import is_wanted
from focused.frontier.page_rows import body_digest
from focused.frontier.robots import header_directives, product_token
from focused.frontier.visit import Visit
from focused.links import ScoredLink
from focused.options import Options
from focused.store import Fate, Kind, Page, Store, address_id

_REFRESH = re.compile(r"""\s*[\d.]+\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)""", re.IGNORECASE)
_INDEX_KINDS = (Kind.FEED, Kind.SITEMAP)


class PageReader:
    def __init__(self, store: Store, options: Options, on_seed: Callable[[int, Document], None]) -> None:
        """`on_seed` gets each seed page with its id, before its links are scored."""
        self._on_seed = on_seed
        self._store = store
        self._awaited_answers = awaited_answers(store)
        self._options = options
        self._token = product_token(options.user_agent)

    def read(self, visit: Visit, parsed: Document | Unreadable | None = None) -> None:
        """`parsed` is the result of `parse_or_reason`, if another process has worked it out."""
        url, lease, previous, exchange = visit.url, visit.lease, visit.lease.previous, visit.exchange
        assert exchange is not None
        options, content_type = self._options, exchange.header("Content-Type")
        visit.awaited_answer = self._awaited_answers.get(visit.id)
        if previous and previous.body_digest == body_digest(visit) and not visit.rendered:
            visit.unchanged = True
            return
        document = parsed or parse_or_reason(url, exchange.body, content_type)
        if isinstance(document, Unreadable):
            is_index = document.kind in _INDEX_KINDS or lease.address.kind in _INDEX_KINDS
            visit.fate, visit.reason = Fate.INDEX if is_index else Fate.UNREADABLE, str(document)
            return
        if options.site_search and lease.host and lease.host.search:
            document.listing |= documents.shows_results(url, lease.host.search)
        if document.url != url:
            # A page saved from the Wayback Machine keeps the address that it was fetched from as its `url`.
            document.canonical = document.canonical or document.url
        if options.fields and document.kind == "html":
            document.fields = documents.selected_fields(exchange.body, content_type, options.fields)
        document.links += document.routes if visit.rendered else ()
        document.captured_at = timestamp(visit.memento.captured_at) if visit.memento else None
        other_language = not (is_wanted(document.language, options.languages) or visit.answer)
        if options.languages:
            document.languages_of_links |= documents.header_hreflangs(url, exchange.headers)
        if other_language:
            # To its reader, a translation is the same page, as the target of a refresh is.
            wanted = (it for it, code in document.languages_of_links.items() if is_wanted(code, options.languages))
            document.links += [Link(it, document.title, kind="refresh") for it in wanted]
        visit.document, visit.nofollow = document, self._apply_directives(url, exchange, document)
        visit.links = list(map(ScoredLink, document.links))
        if document.kind in _INDEX_KINDS:
            fate: Fate | None = Fate.INDEX
        elif document.error_page and not visit.answer:
            visit.fate = Fate.ERROR_PAGE
            return
        else:
            fate = Fate.NOINDEX if document.noindex else Fate.OTHER_LANGUAGE if other_language else None
        if lease.address.seed and fate is not Fate.INDEX:
            self._on_seed(lease.address.id, document)
        visit.unchanged = previous is not None and self._is_unchanged(previous, document, visit)
        visit.fate = None if visit.unchanged else fate
        # The page that it names as canonical may yet come, and take its place.
        visit.doubtful = not previous and address_id(document.canonical or url) != address_id(url)

    def _apply_directives(self, url: str, exchange: Exchange, document: Document) -> set[str]:
        """Apply the headers' and the page's own rules to the document. Gives the addresses of the links removed."""
        headers = (value for name, value in exchange.headers if name.lower() == "x-robots-tag")
        directives = header_directives(headers, self._token)
        refresh = _REFRESH.match(exchange.header("Refresh") or "")
        if refresh and (target := documents.normalise(refresh[1], url)):
            document.links.append(Link(target, kind="refresh"))
        document.apply_robots_tags(self._token)
        document.noindex = (document.noindex or "noindex" in directives) and "noindex" not in self._options.ignore
        if "nofollow" in self._options.ignore:
            return set()
        links, everywhere = document.links, document.nofollow or "nofollow" in directives
        document.links = [] if everywhere else [link for link in links if not link.nofollow]
        if len(document.links) == len(links):
            return set()
        return {link.url for link in links} - {link.url for link in document.links}

    def _is_unchanged(self, old: Page, document: Document, visit: Visit) -> bool:
        """Whether the title and the main text are the same, but for spacing."""
        content = self._store.contents.get(old.id)
        assert content is not None
        if old.fate in (Fate.GONE, Fate.WALL) or document.noindex != (old.fate == Fate.NOINDEX):
            return False
        same_text = content.text.split() == document.text.split()
        if old.fate != Fate.KEPT or (same_text and old.title == document.title):
            return same_text and old.title == document.title
        # The text may differ outside the content that the user chose.
        main = visit.refined(self._options.content)
        same_text = same_text or content.whole_text.split() == main.text.split()
        return same_text and old.title in (main.title, document.title)
