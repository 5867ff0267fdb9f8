"""A key in a seed's query. The crawl knows the address only with a placeholder, and the key is put in for the wire."""

import re
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import NamedTuple
from urllib.parse import quote, unquote, unquote_plus

from focused.archive._secrets import is_secret_name
from focused.documents import host_of, registrable_domain

_PLACEHOLDER = "redacted-"
_PAIR = re.compile(r"(?<=[?&;])([^=&#?;]+)=((?:(?!;\w+=)[^&#])+)")
_PASSWORD = r"passw|pwd|pass(phrase|code)|^(pass|pw)$"
_KEY = (
    rf"(?i){_PASSWORD}|^(key|auth|jwt|bearer)$|secret$|credential"
    r"|(api|app|access|auth|client|consumer|developer|licen[cs]e|private|secret|subscription|user)[_-]?(key|token)"
)
_LONG = 16
_MOST_SHARED_KEYS = 20
"""A domain with more has signed addresses, each with a key of its own."""


class _Secret(NamedTuple):
    name: str
    value: str
    placeholder: str
    seed: str


def _secrets_in(url: str) -> Iterator[_Secret]:
    for name, value in _PAIR.findall(url):
        plain = unquote_plus(name)
        # Names such as `sort_key` and `sid` also carry a site's own words and numbers, so there the value decides.
        may_be_key = (is_secret_name(plain) and plain.lower() != "session") or plain in ("sig", "appid")
        is_key = re.search(_KEY, plain) or (may_be_key and (plain.lower().endswith("token") or _looks_random(value)))
        if is_key and not value.startswith(_PLACEHOLDER):
            # Seeds that differ only in a token are different pages. But a password could be guessed from its hash.
            rest = [url.partition("?")[0], *("=".join(it) for it in _PAIR.findall(url) if not is_secret_name(it[0]))]
            # Every spelling of the address gives the same placeholder.
            source = sorted(map(unquote_plus, rest if re.search(_PASSWORD, plain, re.I) else [value]))
            digest = blake2b(ascii([host_of(url), plain, source]).encode(), digest_size=4).hexdigest()
            yield _Secret(name, value, _PLACEHOLDER + digest, url)


def _looks_random(value: str) -> bool:
    return len(value) >= _LONG or (len(value) >= (8 if value.isdigit() else 6) and any(map(str.isdigit, value)))


def without_query_secrets(url: str) -> str:
    """The address with a placeholder for each key or password in its query."""
    placeholders = {(it.name, it.value): it.placeholder for it in _secrets_in(url)}
    return _PAIR.sub(lambda pair: f"{pair[1]}={placeholders.get((pair[1], pair[2]), pair[2])}", url)


class QuerySecrets:
    def __init__(self, seeds: Iterable[str] = ()) -> None:
        """`seeds` are addresses with their secrets."""
        self._by_domain: dict[str, dict[str, _Secret]] = {}
        for seed in seeds:
            for secret in _secrets_in(seed):
                self._by_domain.setdefault(registrable_domain(host_of(seed)), {})[secret.placeholder] = secret

    def may_be_echoed(self, url: str) -> bool:
        """A site that has had a key may put it into any of its pages, whether or not their addresses hold it."""
        return bool(self._known_to(url))

    def reveal(self, url: str) -> str:
        """The address to ask for. A key goes only to its seed's domain, and never from https to http."""
        for secret in self._known_to(url):
            if url.startswith("https:") or secret.seed.startswith("http:"):
                url = url.replace(secret.placeholder, secret.value)
        return url

    def hide(self, url: str, answer: bytes) -> bytes:
        """A part of the answer to `url`, without the keys that it echoes, as in a link to the next page."""
        for secret in self._known_to(url):
            spellings = {secret.value, unquote(secret.value), quote(secret.value, safe="")}
            # A plain word may be the page's own too, so it is hidden only behind its name.
            before = "" if _looks_random(secret.value) else f"{re.escape(secret.name)}(?:=|%3D)"
            pattern = rf"({before})(?:{'|'.join(map(re.escape, spellings))})(?![A-Za-z0-9])"
            answer = re.sub(pattern.encode(), rb"\g<1>" + secret.placeholder.encode(), answer)
        return answer

    def _known_to(self, url: str) -> list[_Secret]:
        if not self._by_domain:
            return []
        secrets = self._by_domain.get(registrable_domain(host_of(url)), {})
        named = [secrets[it] for it in re.findall(rf"{_PLACEHOLDER}\w{{8}}", url) if it in secrets]
        return list(dict.fromkeys([*named, *secrets.values()])) if len(secrets) <= _MOST_SHARED_KEYS else named
