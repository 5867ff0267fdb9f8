"""A web of any size with known answers, made on request and served on loopback."""

from collections.abc import Iterator, Sequence

from focused.errors import InputError
from focused.generated_web._pages import Pages, named_origin
from focused.generated_web._server import Intercept, Server
from focused.generated_web._words import Vocabulary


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
        self._pages = Pages(pages, sites, words, share, Vocabulary(topic_words, other_words, seed), seed)
        self.pages, self.sites, self.keywords = pages, sites, list(self._pages.words.keywords)

    def seeds(self, n: int = 3) -> list[str]:
        """`n` pages on the topic, or all that there are, on as many sites as possible."""
        return self._pages.seeds(n, named_origin)

    def urls(self) -> Iterator[str]:
        """Every page's address."""
        for site in map(self._pages.site, range(self.sites)):
            yield from (named_origin(site.number) + self._pages.page(site, number).path for number in range(site.size))

    def is_relevant(self, url: str) -> bool:
        return page.relevant if (page := self._pages.find(url)) else False

    def theme(self, url: str) -> str | None:
        """A name for the page's sub-theme or other subject: the true answer for clustering."""
        return page.theme[0] if (page := self._pages.find(url)) else None

    def html(self, url: str) -> str | None:
        """The page at `url`, or None if there is none."""
        return self._pages.html(page, named_origin) if (page := self._pages.find(url)) else None

    def serve(
        self, latency: float = 0.0, *, direct: bool = False, log: bool = True, intercept: Intercept | None = None
    ) -> Server:
        """A server for a `with` block: an HTTP proxy, or with `direct` a loopback address for each site."""
        return Server(self._pages, latency, direct, log, intercept)
