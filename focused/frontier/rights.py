"""Keeps a page's declared rights up to date."""

from focused.archive import Exchange, original_headers
from focused.documents import header_rights
from focused.frontier.robots import header_directives, product_token
from focused.frontier.visit import Visit
from focused.store import Fate, Page


def stored_markup_rights(declared: tuple[str, ...], user_agent: str) -> str:
    """Without the directives for other crawlers."""
    ours = ("robots:", f"{product_token(user_agent)}:")
    found = (it.partition(":")[2] if it.startswith(ours) else it for it in declared if "=" in it or it.startswith(ours))
    return " ".join(dict.fromkeys(found))


def stored_header_rights(url: str, exchange: Exchange, user_agent: str) -> str:
    headers = original_headers(exchange.headers)
    tags = (value for name, value in headers if name.lower() == "x-robots-tag")
    return " ".join(header_rights(url, headers, header_directives(tags, product_token(user_agent))))


def note_rights(page: Page, visit: Visit, user_agent: str, now: float) -> None:
    """A kept page whose rights change has changed, even if its text is the same."""
    before = page.markup_rights, page.header_rights
    if document := visit.document:
        page.markup_rights = stored_markup_rights(document.rights, user_agent)
    if exchange := visit.wire or visit.exchange:
        found = stored_header_rights(page.url, exchange, user_agent)
        # A 304 need not repeat the headers that still hold.
        page.header_rights = (found or page.header_rights) if exchange.status == 304 else found
    changed = (
        old is not None and old != new
        for old, new in zip(before, (page.markup_rights, page.header_rights), strict=True)
    )
    if page.fate == Fate.KEPT and any(changed):
        page.revise(now)
