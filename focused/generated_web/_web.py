"""The generated web as its users see it."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from focused.errors import InputError
from focused.generated_web._hosts import named_origin, site_and_path
from focused.generated_web._layout import WebLayout, nth_relevant
from focused.generated_web._pages import FORBIDDEN, GeneratedPage, Writer
from focused.generated_web._server import Intercept, Response, Server
from focused.generated_web._vocabulary import SubjectWords

_NUMBER = re.compile(r"-n(\d{1,12})\.html$")
_ROBOTS = f"User-agent: *\nDisallow: {FORBIDDEN}\n"


class GeneratedWeb:
    """`pages` pages of about `words` words on `sites` sites, of which `share` are on the topic.

    The first eight `topic_words` are the topic's keywords, and the others make its sub-themes. The first third of
    `other_words` occur on all pages, and the others make the other subjects. The same arguments give the same web.
    """

    def __init__(
        self,
        pages: int = 2000,
        sites: int = 8,
        words: int = 300,
        share: float = 0.2,
        topic_words: Sequence[str] | None = None,
        other_words: Sequence[str] | None = None,
        seed: int = 0,
    ) -> None:
        if not 1 <= sites <= pages:
            raise InputError(f"sites is {sites} and pages is {pages}. Give at least one site, and a page for each.")
        if words < 1:
            raise InputError(f"words is {words}. Give 1 or more.")
        if not 0 <= share <= 1:
            raise InputError(f"share is {share}. Give a number from 0 to 1, like 0.2.")
        self.pages, self.sites = pages, sites
        vocabulary = SubjectWords(topic_words, other_words, seed)
        self.keywords = list(vocabulary.keywords)
        self._layout = WebLayout(pages, sites, share, seed)
        self._writer = Writer(self._layout, vocabulary, words)

    def seeds(self, n: int = 3) -> list[str]:
        """`n` pages on the topic, or all that there are, on as many sites as possible."""
        ranked = ((site, rank) for rank in range(n) for site in self._layout.all_sites() if rank < site.on_topic)
        pages = (self._writer.page(site, nth_relevant(site, (rank + 1) % site.on_topic)) for site, rank in ranked)
        return [named_origin(page.site.number) + page.path for page in islice(pages, max(n, 0))]

    def urls(self) -> Iterator[str]:
        """Every page's address."""
        for site in self._layout.all_sites():
            for number in range(site.size):
                yield named_origin(site.number) + self._writer.page(site, number).path

    def is_relevant(self, url: str) -> bool:
        page = self._find(url)
        return page is not None and page.relevant

    def theme(self, url: str) -> str | None:
        """A name for the page's sub-theme or other subject: the true answer for clustering."""
        page = self._find(url)
        return page.theme[0] if page else None

    def html(self, url: str) -> str | None:
        """The page at `url`, or None if there is none."""
        page = self._find(url)
        return self._writer.html(page, named_origin) if page else None

    def serve(
        self, latency: float = 0.0, *, direct: bool = False, log: bool = True, intercept: Intercept | None = None
    ) -> Server:
        """A server for a `with` block: an HTTP proxy, or with `direct` a loopback address for each site."""
        return Server(self._respond, self.seeds, self.sites if direct else 0, latency, log, intercept)

    def _find(self, url: str) -> GeneratedPage | None:
        site_number, path = site_and_path(url)
        if not 0 <= site_number < self.sites:
            return None
        site, match = self._layout.site(site_number), _NUMBER.search(path)
        number = int(match[1]) if match else 0
        page = self._writer.page(site, number)
        return page if number < site.size and page.path == path else None

    def _respond(self, url: str, origin: Callable[[int], str]) -> Response:
        if page := self._find(url):
            return Response(200, "text/html", self._writer.html(page, origin))
        site, path = site_and_path(url)
        if not 0 <= site < self.sites:
            return Response(502, "text/plain", "This server has only the generated sites, and forwards nothing.\n")
        if path == "/robots.txt":
            return Response(200, "text/plain", _ROBOTS)
        if path.startswith(FORBIDDEN):
            return Response(200, "text/html", "<!doctype html><title>Private</title><p>robots.txt forbids this page.")
        return Response(404, "text/plain", "There is no such page.\n")
