"""What a page says of itself: the tags that its author filed it under, and the kind of page that it is."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any

from focused.documents import Link

_TAG_ADDRESS = re.compile(r"/(?:tags?|tagged|labels?|categor(?:y|ies)|topics?|series)/[^/]|[?&](?:tag|cat|category)=")
# A site's menus and tag clouds link to tag pages too, but they are longer, and themes name them differently.
_OWN_SLOT = re.compile(r"tag|categor|cat-links|term|label|meta|crumb|post|entry|article")
_SHARED_SLOT = re.compile(r"menu|widget|side|cloud|related|popular|\bnav\.(?!bread)")
_MAX_TAGS_IN_A_SLOT, _MAX_TAGS, _MAX_CHARACTERS = 12, 24, 60
_MAX_RUNS = 2
"""A page's tags stand together, above or below its text. Those of teasers have the teasers' links between them."""
_ON_ANY_PAGE = frozenset({
    "Article", "BlogPosting", "BreadcrumbList", "CreativeWork", "ImageObject", "Organization", "Person",
    "SiteNavigationElement", "WebPage", "WebSite", "WPFooter", "WPHeader", "WPSideBar",
})  # fmt: skip


def declared_kinds(items: Iterable[Mapping[str, Any]]) -> tuple[str, ...]:
    """The types of schema.org items, in words.

    >>> declared_kinds([{"@type": ["WebPage", "https://schema.org/JobPosting"]}])
    ('job posting',)
    """
    stated = (item.get("@type") for item in items)
    types = (each for own in stated for each in (own if isinstance(own, list) else [own]) if isinstance(each, str))
    names = sorted({each.rpartition("/")[2].rpartition(":")[2][:_MAX_CHARACTERS] for each in types} - _ON_ANY_PAGE)
    return tuple(re.sub(r"(?<=\w)(?=[A-Z][a-z])", " ", name).lower() for name in names[:_MAX_TAGS])


def own_tags(links: Iterable[Link]) -> tuple[str, ...]:
    slots: dict[str, dict[str, str]] = {}
    runs: Counter[str] = Counter()
    for are_tags, run in groupby(links, lambda link: link.kind == "page" and bool(_TAG_ADDRESS.search(link.url))):
        if are_tags:
            tag_links = list(run)
            runs.update({link.slot for link in tag_links})
            for link in tag_links:
                slots.setdefault(link.slot, {})[link.url] = link.anchor[:_MAX_CHARACTERS]
    own = (
        tags.values()
        for slot, tags in slots.items()
        if len(tags) <= _MAX_TAGS_IN_A_SLOT and runs[slot] <= _MAX_RUNS
        if _OWN_SLOT.search(slot) and not _SHARED_SLOT.search(slot)
    )
    return tuple(dict.fromkeys(tag for tags in own for tag in tags if tag))[:_MAX_TAGS]
