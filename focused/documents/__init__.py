"""Bytes to title, text and links. Private to the project."""

from focused.documents._addresses import (
    address_key,
    has_public_suffix,
    host_of,
    is_media,
    normalise,
    origin_of,
    registrable_domain,
)
from focused.documents._assets import assets
from focused.documents._boilerplate import SiteBoilerplate, without_boilerplate
from focused.documents._isolation import ReadingCancelled, end_readers, isolated
from focused.documents._language import detect_language, language_code
from focused.documents._links import header_hreflangs
from focused.documents._markdown import paragraphs, titled
from focused.documents._model import DETAILS, Document, DocumentKind, Link, Unreadable
from focused.documents._page_features import is_list_address
from focused.documents._parse import parse, parse_or_reason, refine, to_markdown
from focused.documents._rights import (
    LICENCE,
    OPT_OUT_DIRECTIVES,
    TDM_NOT_RESERVED,
    TDM_RESERVED,
    header_rights,
    refused_usage,
)
from focused.documents._search import SEARCH_TERMS, search_address, shows_results, site_search
from focused.documents._selectors import content_selectors, field_selectors, selected_fields, selector_for
from focused.documents._sniffing import decode, may_be_isolated
from focused.documents._strings import without_tags
from focused.documents._walls import LONGEST_NOTICE, wall_in

__all__ = [
    "DETAILS", "LICENCE", "LONGEST_NOTICE", "OPT_OUT_DIRECTIVES", "SEARCH_TERMS", "TDM_NOT_RESERVED", "TDM_RESERVED",
    "Document", "DocumentKind", "Link", "ReadingCancelled", "SiteBoilerplate", "Unreadable", "address_key", "assets",
    "content_selectors", "decode", "detect_language", "end_readers", "field_selectors", "has_public_suffix",
    "header_hreflangs", "header_rights", "host_of", "is_list_address", "is_media", "isolated", "language_code",
    "may_be_isolated", "normalise", "origin_of", "paragraphs", "parse", "parse_or_reason", "refine", "refused_usage",
    "registrable_domain", "search_address", "selected_fields", "selector_for", "shows_results", "site_search", "titled",
    "to_markdown", "wall_in", "without_boilerplate", "without_tags",
]  # fmt: skip
