"""A page's licence and opt-outs: what it declares itself, together with what its site does."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from focused import documents
from focused.archive import read_at
from focused.documents import LICENCE, OPT_OUT_DIRECTIVES, TDM_NOT_RESERVED, TDM_RESERVED, Unreadable, origin_of
from focused.errors import FocusedError, InputError
from focused.frontier.content_signals import content_signals, is_reserved, refused_uses
from focused.frontier.robots import product_token
from focused.store import Page, Store

_CREATIVE_COMMONS = re.compile(r"cc(?:-?(0|zero)|-?(by(?:-nc)?(?:-nd|-sa)?))?(?:-(\d\.\d))?(?:-international)?")


class Rights(NamedTuple):
    licence: str | None
    opt_outs: list[str] | None
    """None if an earlier release stored the page, its archive is gone, and its site says nothing."""


def rights_of(store: Store, pages: list[Page]) -> Iterator[Rights]:
    agent = store.fact("options", {}).get("user_agent", "focused")
    origins = [origin_of(page.url) for page in pages]
    robots, tdm_files = (table.get_many(set(origins)) for table in (store.robots, store.tdm_files))
    signals = {origin: content_signals(it.rules, product_token(agent)) for origin, it in robots.items()}
    tdm_rules = {origin: json.loads(it.rules) for origin, it in tdm_files.items()}
    for page, origin in zip(pages, origins, strict=True):
        own = page.markup_rights, page.header_rights
        if None in own and (archived := _from_archive(store, page, agent)):  # An earlier release stored the page.
            own = archived[0] if own[0] is None else own[0], archived[1] if own[1] is None else own[1]
        declared = " ".join(filter(None, own)).split()
        # TDMRep has the document overrule the header, and the header overrule the site's file.
        reservation = next((it for it in declared if it in (TDM_RESERVED, TDM_NOT_RESERVED)), None)
        reserved = reservation == TDM_RESERVED if reservation else is_reserved(tdm_rules.get(origin, []), page.url)
        opt_outs = [directive for directive in OPT_OUT_DIRECTIVES if directive in declared]
        opt_outs += ["tdm-reservation"] if reserved else []
        opt_outs += refused_uses(signals.get(origin, []), page.url)
        opt_outs += [it for it in declared if it.endswith("=n") and not it.startswith(LICENCE)]
        licence = next((it.removeprefix(LICENCE) for it in declared if it.startswith(LICENCE)), None)
        yield Rights(licence, list(dict.fromkeys(opt_outs)) if opt_outs or None not in own else None)


def _from_archive(store: Store, page: Page, agent: str) -> tuple[str, str] | None:
    from focused.frontier.page_rows import stored_header_rights, stored_markup_rights  # It imports the scorers.

    if found := store.locate(page):
        with suppress(Unreadable, FocusedError, OSError):
            exchange = response = read_at(*found)
            if page.body_digest is None and (location := store.resources.responses_of([page.id]).get(page.id)):
                response = read_at(found[0], location)
            declared = documents.parse(page.url, exchange.content(), exchange.header("Content-Type")).rights
            return stored_markup_rights(declared, agent), stored_header_rights(page.url, response, agent)
    return None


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
