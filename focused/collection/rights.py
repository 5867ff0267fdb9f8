"""A page's licence and opt-outs: what it declares itself, together with what its site does."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from focused import documents
from focused.archive import read_at
from focused.documents import LICENCE, OPT_OUT_DIRECTIVES, TDM_NOT_RESERVED, TDM_RESERVED, Unreadable, origin_of
from focused.errors import FocusedError, InputError
from focused.frontier.content_signals import Signal, TdmRule, content_signals, is_reserved, refused_uses
from focused.frontier.rights import stored_header_rights, stored_markup_rights
from focused.frontier.robots import product_token
from focused.store import Page, Store

_CACHED_SITES = 1000
_CREATIVE_COMMONS = re.compile(r"cc(?:-?(0|zero)|-?(by(?:-nc)?(?:-nd|-sa)?))?(?:-(\d\.\d))?(?:-international)?")


class Rights(NamedTuple):
    licence: str | None
    opt_outs: list[str] | None
    """None if an earlier release stored the page, its archive is gone, and its site says nothing."""


class RightsReader:
    """Remembers the sites' files, so make one for each pass over the pages."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._user_agent: str = store.fact("options", {}).get("user_agent", "focused")
        self._site_files = lru_cache(_CACHED_SITES)(self._read_site_files)

    def of(self, page: Page) -> Rights:
        in_markup, in_headers = page.markup_rights, page.header_rights
        if in_markup is None or in_headers is None:
            archived = self._from_archive(page)
            in_markup = archived[0] if in_markup is None else in_markup
            in_headers = archived[1] if in_headers is None else in_headers
        declared = f"{in_markup or ''} {in_headers or ''}".split()
        signals, tdm_rules = self._site_files(origin_of(page.url))
        # TDMRep has the document overrule the header, and the header overrule the site's file.
        reservation = next((it for it in declared if it in (TDM_RESERVED, TDM_NOT_RESERVED)), None)
        reserved = reservation == TDM_RESERVED if reservation else is_reserved(tdm_rules, page.url)
        opt_outs = [directive for directive in OPT_OUT_DIRECTIVES if directive in declared]
        usage = [it for it in declared if it.endswith("=n") and not it.startswith(LICENCE)]
        opt_outs += ["tdm-reservation"] * reserved + list(dict.fromkeys(refused_uses(signals, page.url) + usage))
        licence = next((it.removeprefix(LICENCE) for it in declared if it.startswith(LICENCE)), None)
        return Rights(licence, opt_outs if opt_outs or None not in (in_markup, in_headers) else None)

    def _read_site_files(self, origin: str) -> tuple[list[Signal], list[TdmRule]]:
        robots, tdm_file = self._store.robots.get(origin), self._store.tdm_files.get(origin)
        return (
            content_signals(robots.rules, product_token(self._user_agent)) if robots else [],
            json.loads(tdm_file.rules) if tdm_file else [],
        )

    def _from_archive(self, page: Page) -> tuple[str | None, str | None]:
        if found := self._store.locate(page):
            with suppress(Unreadable, FocusedError, OSError):
                exchange = response = read_at(*found)
                if location := self._store.resources.response_of(page.id):
                    response = read_at(found[0], location)
                declared = documents.parse(page.url, exchange.content(), exchange.header("Content-Type")).rights
                return (
                    stored_markup_rights(declared, self._user_agent),
                    stored_header_rights(page.url, response, self._user_agent),
                )
        return None, None


def licence_test(wanted: str) -> Callable[[str | None], bool]:
    """`wanted` is `any`, `none`, a Creative Commons name such as `cc-by-sa`, or a licence's address or a part of it."""
    name = re.sub(r"[\s_]+", "-", wanted.strip().lower())
    if name in ("any", "none"):
        return lambda licence: (licence is None) == (name == "none")
    if found := _CREATIVE_COMMONS.fullmatch(name):
        folder = "publicdomain/zero" if found[1] else found[2] and f"licenses/{found[2]}"
        part = "/".join(filter(None, ("creativecommons.org", folder, found[3])))
    elif re.match(r"cc(-|\d|by)|creative-commons", name):
        raise InputError(
            f"--licence {wanted!r} is not a licence's name. Give one such as cc-by, cc-by-nc-sa-4.0 or cc0."
        )
    else:
        part = re.sub(r"^https?://(www\.)?|/$", "", wanted.strip().lower())
    if not part:
        raise InputError("--licence is empty. Give `any`, a name such as cc-by, or a licence's address.")
    pattern = re.compile(rf"(?<![\w-]){re.escape(part)}(?![a-z0-9_]|-[a-z])")
    return lambda licence: licence is not None and pattern.search(licence.lower()) is not None
