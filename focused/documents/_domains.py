"""Which hosts belong to one owner."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tldextract import TLDExtract

_BLOG_HOSTS = (
    *("bearblog.dev", "dreamwidth.org", "ghost.io", "hashnode.dev", "livejournal.com", "medium.com", "micro.blog"),
    *("neocities.org", "substack.com", "tumblr.com", "typepad.com", "weebly.com", "wordpress.com"),
)
"""They give each author a subdomain, but are not on the public suffix list."""


@cache
def _suffix_list() -> "TLDExtract":
    """The copy of the public suffix list that tldextract bundles, with shared hosts such as github.io."""
    from tldextract import TLDExtract

    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True, extra_suffixes=_BLOG_HOSTS)


def has_public_suffix(host: str) -> bool:
    return bool(_suffix_list()(host).suffix)


@lru_cache(10_000)
def registrable_domain(site: str) -> str:
    """`example.co.uk` for `www.example.co.uk:8080`. An IP address or a bare name stands for itself, with its port."""
    parts = _suffix_list()(site)
    if parts.suffix and parts.domain:
        return f"{parts.domain}.{parts.suffix}"
    # By the list's default rule, an unknown last label is a suffix.
    return f"{parts.subdomain.rpartition('.')[2]}.{parts.domain}" if parts.subdomain else site
