"""robots.txt as RFC 9309 has it, and the X-Robots-Tag header."""

import math
import random
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial

from protego import Protego

from focused.documents import decode
from focused.frontier.content_signals import content_signals
from focused.frontier.ledger import Ledger
from focused.frontier.scope import site_of
from focused.store import Robots

MAX_REDIRECTS = 5
_MAX_CHARACTERS = 512 * 1024
_USER_AGENT = re.compile(r"^([ \t]*user[- ]?agent[ \t]*:[ \t]*)(\*|[\w-]+)[^\n#]*", re.IGNORECASE | re.MULTILINE)
_INDEX_PAGE = re.compile(r"^([ \t]*allow[ \t]*:[^\n#]*/index\.html)(?=\s|#|$)", re.IGNORECASE | re.MULTILINE)
_DELAY = re.compile(r"^([ \t]*crawl-?delay[ \t]*:[ \t]*)(\d+(?:[.,]\d+)?)[^\n]*", re.IGNORECASE | re.MULTILINE)
# Any field but those that protego knows, with their usual misspellings.
_OTHER_RECORD = re.compile(
    r"^[ \t]*(?:(?:dis)?allow-|(?!user|dis|al|craw|site|host|request|visit))[\w-]+[ \t]*:.*",
    re.IGNORECASE | re.MULTILINE,
)
_CACHED_CHARACTERS, _CHARACTERS_PER_SITE = 8_000_000, 1000
"""Parsed rules take ten times the room of their text, and some room even if there are none."""
_VALUED_DIRECTIVES = {"unavailable_after", "max-snippet", "max-image-preview", "max-video-preview"}


@cache
def product_token(user_agent: str) -> str:
    """The name that robots.txt knows the crawler by, also from `Mozilla/5.0 (compatible; name/1.0)`."""
    found = re.search(r"compatible;\s*([\w-]+)", user_agent) or re.search(r"([\w-]+)", user_agent)
    return found[1].lower() if found else "focused"


def rules_text(body: bytes) -> str:
    text = decode(body, "text/plain; charset=utf-8")[0].replace("\0", "")
    if len(text) > _MAX_CHARACTERS:
        # Half a rule would be another rule.
        text = text[: max(text.rfind(end, 0, _MAX_CHARACTERS) for end in "\r\n") + 1]
    return text


def _for_protego(rules: str, token: str) -> str:
    """The same rules, spelt so that protego reads them as RFC 9309 does."""

    # It takes a group for `focus` to mean `focused`, and one for `focused/1.0` not to.
    def exact(line: re.Match[str]) -> str:
        name = line[2].lower()
        return line[1] + (name if name in ("*", token) else "\N{NOT SIGN}")

    rules = _USER_AGENT.sub(exact, rules.replace("\r", "\n"))
    # It lets a line such as Content-Signal end the list of user agents that share a group.
    rules = _OTHER_RECORD.sub("", rules)
    # It takes an allowed index.html to allow its directory, and a delay with a unit or a comma for none.
    rules = _INDEX_PAGE.sub(r"\1*", rules)
    return _DELAY.sub(lambda line: line[1] + line[2].replace(",", "."), rules)


class Rules:
    """What one site's robots.txt says to this crawler."""

    def __init__(self, robots: Robots, token: str) -> None:
        self.expires, self._token = robots.expires, token
        self.size = len(robots.rules) + _CHARACTERS_PER_SITE
        self._parser = Protego.parse(_for_protego(robots.rules, token))
        self.sitemaps = list(self._parser.sitemaps)
        delay = self._parser.crawl_delay(token) or 0.0
        self.delay = delay if math.isfinite(delay) and delay > 0 else 0.0

    def allows(self, url: str) -> bool:
        return self._parser.can_fetch(url, self._token)


class RobotsCache:
    """The store's copies of robots.txt, parsed once each."""

    def __init__(self, user_agent: str, seconds: float) -> None:
        self._seconds, self._token = seconds, product_token(user_agent)
        self._cached: dict[str, Rules] = {}
        self._cached_size = 0

    def ask(self, ledger: Ledger, hosts: Iterable[str]) -> list[str]:
        """Ask the store for the files of those hosts that have none in memory. Gives their origins."""
        pairs = ((f"http://{host}", f"https://{host}") for host in hosts)
        origins = [origin for pair in pairs if not any(self._fresh(it, ledger.now) for it in pair) for origin in pair]
        ledger.robots.ask(origins)
        return origins

    def rules(self, ledger: Ledger, origin: str) -> Rules | None:
        if fresh := self._fresh(origin, ledger.now):
            return fresh
        stored = ledger.robots.get(origin)
        return self._parsed(stored) if stored else None

    def fresh_rules(self, ledger: Ledger, origin: str) -> Rules | None:
        return self.rules(ledger, origin) and self._fresh(origin, ledger.now)

    def save(self, ledger: Ledger, origin: str, body: bytes) -> Rules:
        """Store a site's robots.txt, and let go the addresses that waited for it."""
        host, old = ledger.host(site_of(origin)), ledger.robots.get(origin)
        new = ledger.robots.save(Robots(origin, rules_text(body), ledger.now + self._seconds))
        rules = self._parsed(new)
        if old and content_signals(old.rules, self._token) != content_signals(new.rules, self._token):
            ledger.store.pages.revise_site(host.name, ledger.now)
        # A host's http and https may have a file each, and the longer delay holds.
        twin = self.rules(ledger, f"{'http' if origin.startswith('https') else 'https'}://{host.name}")
        host.crawl_delay = max(rules.delay, twin.delay if twin else 0.0)
        ledger.bulk.append(partial(ledger.store.addresses.release_held, host.name))
        ledger.reordered.add(host.name)
        return rules

    def doubt(self, ledger: Ledger, origin: str | None) -> None:
        """A page that came in place of the site's robots.txt may have been a wall, and so expires."""
        stored = ledger.robots.get(origin)
        if stored and stored.expires and stored.rules.lstrip().startswith("<"):
            self._parsed(ledger.robots.save(replace(stored, expires=0.0)))

    def _fresh(self, origin: str, now: float) -> Rules | None:
        rules = self._cached.get(origin)
        return rules if rules and rules.expires >= now else None

    def _parsed(self, robots: Robots) -> Rules:
        old = self._cached.get(robots.origin)
        if old and old.expires == robots.expires:
            return old
        rules = self._cached[robots.origin] = Rules(robots, self._token)
        self._cached_size += rules.size - (old.size if old else 0)
        while self._cached_size > _CACHED_CHARACTERS:
            # Hosts take turns, so the one that was asked longest ago is the one that is needed next.
            self._cached_size -= self._cached.pop(random.choice(list(self._cached))).size
        return rules


def header_directives(values: Iterable[str], token: str) -> set[str]:
    """The directives of X-Robots-Tag headers that are for every crawler or for this one."""
    found = set()
    for value in values:
        ours = True
        for part in value.lower().split(","):
            name, colon, rest = (piece.strip() for piece in part.partition(":"))
            if colon and name not in _VALUED_DIRECTIVES and re.fullmatch(r"[a-z][\w-]*", name):
                ours, name = name == token, rest
            if ours:
                found.update(name.split())
    return found | {"noindex", "nofollow"} if "none" in found else found
