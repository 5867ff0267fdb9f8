"""Which addresses belong to the crawl at all."""

import re
from collections.abc import Container, Iterable

from focused.archive import QuerySecrets, Replay
from focused.documents import host_of, normalise, origin_of
from focused.errors import InputError
from focused.frontier.guard import Guard
from focused.options import Options
from focused.store import Address, Kind, Note, Store


def site_of(url: str) -> str:
    """The unit of politeness: the host, with its port if that is not the default."""
    return url.split("/", 3)[2].replace(".:", ":").rstrip(".")


def domain(text: str) -> str:
    """A domain as people write it (an address, `*.example.org`, any case) in the form that hosts have."""
    name = text.strip().lstrip("*.")
    url = normalise(name if "://" in name else f"http://{name}")
    if url is None:
        raise InputError(f"{text!r} is not a domain. Give one such as example.org.")
    return host_of(url).rstrip(".")


def site_name(text: str) -> str:
    """As `domain`, but a port stays. It makes the name that of one host."""
    port = re.fullmatch(r"(?:\w+://)?[^/?#]*:0*(\d+)(?:[/?#].*)?", text.strip())
    host = domain(text)
    return host if not port else f"[{host}]:{port[1]}" if ":" in host else f"{host}:{port[1]}"


def on_sites(url: str, sites: Container[str]) -> bool:
    """Whether an address is on one of the sites, as `site_name` gives them."""
    site, default_port = site_of(url), 443 if url.startswith("https") else 80
    return within(host_of(url), sites) or site in sites or f"{site}:{default_port}" in sites


def within(host: str, domains: Container[str]) -> bool:
    host = host.rstrip(".")
    while host not in domains:
        _, dot, host = host.partition(".")
        if not dot:
            return False
    return True


def _compiled(setting: str, patterns: Iterable[str]) -> list[re.Pattern[str]]:
    try:
        return [re.compile(pattern) for pattern in patterns]
    except re.error as error:
        raise InputError(f"{setting}: {error.pattern!r} is not a regular expression: {error}.") from error


class Scope:
    def __init__(self, options: Options, archived: Replay | None = None) -> None:
        self.guard = Guard(options.allow_networks)
        self.blocked: frozenset[str] = frozenset()
        self.query_secrets = QuerySecrets()
        self._allowed = frozenset(map(domain, options.allow_domains))
        self._denied = frozenset(map(site_name, options.deny_domains))
        self._wanted = _compiled("FOCUSED_ALLOW_PATTERNS", options.allow_patterns)
        self._unwanted = _compiled("FOCUSED_DENY_PATTERNS", options.deny_patterns)
        self._guarded = options.guard
        self._depth = options.depth
        self._archived = archived
        self._seed_sites: set[str] | None = set() if options.stay else None

    def read_lists(self, store: Store) -> None:
        """Take up the hosts that the user named as seeds, their keys, and the sites that they blocked."""
        self.guard.trusted_hosts = frozenset(store.fact("trusted_hosts", []))
        self.blocked = frozenset(store.fact("blocked_sites", []))
        self.query_secrets = QuerySecrets(store.fact("secret_seeds", {}).values())
        if self._seed_sites is not None:
            self._seed_sites |= {site_of(seed.url).removeprefix("www.") for seed in store.addresses.seeds()}

    def refusal(self, address: Address) -> str | None:
        """Why the address may not be fetched. A seed is held only to blocks and the guard."""
        url, host = address.url, host_of(address.url)
        if address.seed and self._seed_sites is not None:
            self._seed_sites.add(site_of(url).removeprefix("www."))
        if self.blocked and on_sites(url, self.blocked):
            return Note.BLOCKED
        if self._archived is not None:
            if url not in self._archived:
                return "not in the archive"
        elif self._guarded and not self.guard.allows_name(host):
            return Note.PRIVATE
        if address.kind == Kind.ROBOTS or (address.seed and not address.redirects):
            return None
        if self._denied and on_sites(url, self._denied):
            return Note.DOMAIN_DENIED
        if any(pattern.search(url) for pattern in self._unwanted):
            return Note.PATTERN_DENIED
        if address.kind == Kind.ASSET or address.seed:
            return None
        if self._seed_sites is not None and not within(site_of(url), self._seed_sites):
            return "not on a seed's site"
        if self._allowed and not within(host, self._allowed):
            return Note.DOMAIN_NOT_ALLOWED
        if address.kind == Kind.PAGE and self._wanted and not any(pattern.search(url) for pattern in self._wanted):
            return Note.PATTERN_NOT_ALLOWED
        if self._depth and address.depth > self._depth:
            return Note.TOO_DEEP
        return None


def names_of_site(url: str) -> list[str]:
    """The names by which FOCUSED_SITE_HEADERS may mean an address's site, the most exact last."""
    origin, host = origin_of(url), host_of(url)
    wildcards = [f"*.{host.split('.', depth)[-1]}" for depth in range(host.count("."), -1, -1)]
    return [*wildcards, host, origin.partition("://")[2], origin]
