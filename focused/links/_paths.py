"""What an address says by itself."""

import re
from typing import NamedTuple
from urllib.parse import unquote

ROLES = ("page", "front_page", "index", "tag_index", "tag", "period", "page_of_links", "about")

# Publishing software names these pages in English whatever the site's language. A site that doesn't is covered by
# the link's place in the menu, and by the crawl's records of the words in addresses.
_NAMES = {
    "index": "archive archives posts post blog articles all sitemap contents toc list",
    "tag_index": "tag tags tagged label labels category categories topic topics series author authors",
    "page_of_links": "link links flink friend friends friendlink friendlinks blogroll partners resources",
    "about": "about aboutme about-me about-us contact",
}
_ROLE_OF_NAME = {name: role for role, names in _NAMES.items() for name in names.split()}
_INDEX_NAMES = frozenset(("", "index", "default", "home"))
_FEED_NAMES = frozenset(("feed", "rss", "atom"))
_LONGEST_EXTENSION = 5
_PAGE_NUMBER = re.compile(
    r"(?:/page[/-]?|[?&](?:page|paged|pg)=)(\d{1,6})(?:/|/index\.\w{3,4}|\.html?)?$"
    r"|(/(?:(?:tag|category|author)/[^/]{0,80}[a-z]|index))(\d{1,3})\.html$"
)


class AddressParts(NamedTuple):
    """All but `page` describe the address without its page number."""

    site: str
    folders: list[str]
    """An index page stands for its own folder, and so lies in the one above."""
    name: str
    """Its last step, without the extension."""
    query: str
    role: str
    index_like: bool
    extension: str
    page: int
    """Its number in a paginated list, or 0."""

    @property
    def list_address(self) -> str:
        """What a page shares with its later pages and its feed: tag/jazz for /tag/jazz/page/2/ and /tag/jazz/feed/."""
        steps = self.folders if self.name in _FEED_NAMES or not self.name else [*self.folders, self.name]
        return "/".join([self.site, *steps]) + self.query


def read_path(url: str) -> AddressParts:
    _, _, site, rest = url.split("/", 3)
    rest, page = f"/{rest}", 0
    if number := _PAGE_NUMBER.search(rest):
        rest, page = rest[: number.start()] + (number[2] or ""), int(number[1] or number[3])
    path, _, query = rest.partition("?")
    *steps, name = unquote(path[1:]).lower().split("/")
    stem, dot, extension = name.rpartition(".")
    if not (dot and len(extension) <= _LONGEST_EXTENSION and extension.isalpha()):
        stem, extension = name, ""
    index_like = stem in _INDEX_NAMES or (bool(steps) and steps[-1].endswith(stem))
    if index_like:
        stem = steps.pop() if steps else ""
    role = "page" if query else _role(steps, stem)
    return AddressParts(site, steps, stem, unquote(query), role, index_like, extension, page)


def _role(folders: list[str], name: str) -> str:
    if not name:
        return "front_page"
    if "tag_index" in map(_ROLE_OF_NAME.get, folders):
        return "tag"
    date = [step for step in (*folders, name) if _ROLE_OF_NAME.get(step) != "index"]
    has_year = date and len(date[0]) == 4 and "1990" < date[0] < "2100"
    if has_year and all(len(step) <= 2 and step.isdigit() for step in date[1:]):
        return "period"
    return _ROLE_OF_NAME.get(name, "page")
