"""What a site says of the use of its pages: Content-Signal and Content-Usage in robots.txt, and TDMRep's file."""

import json
import re
from collections.abc import Iterator
from urllib.parse import unquote

from focused.documents import origin_of, refused_usage

_USES = ("search", "ai-input", "ai-train")
_GROUP_MEMBERS = ("allow", "disallow", "crawl-delay", "content-signal", "content-usage")
_LARGEST_TDM_FILE = 512 * 1024

Signal = tuple[str, str, list[str]]
"""A path pattern, what it decides (one use of Content-Signal, or all of Content-Usage), and its opt-outs."""
TdmRule = tuple[str, bool | None]  # A path pattern, and whether it reserves the rights of text and data mining.


def content_signals(robots: str, token: str) -> list[Signal]:
    """The signals of the groups that name this crawler, or else of those for all, and any before the first group."""
    if "content-" not in robots.lower():
        return []
    agents, in_heading, named = {"*", token}, False, False
    own: list[Signal] = []
    general: list[Signal] = []
    for name, value in _lines(robots):
        if name in ("user-agent", "useragent", "user agent"):
            agents = (agents if in_heading else set()) | set(re.findall(r"^(?:\*|[\w-]+)", value.lower()))
            in_heading, named = True, named or token in agents
        elif name in _GROUP_MEMBERS:
            in_heading = False
        if name in ("content-signal", "content-usage"):
            signals = _signals(name, value)
            own += signals if token in agents else []
            general += signals if "*" in agents else []
    return own if named else general


def _signals(name: str, value: str) -> list[Signal]:
    path = value.split()[0] if value.startswith(("/", "*")) else ""
    if name == "content-usage":
        return [(path, name, refused_usage(value.removeprefix(path)))]
    pairs = re.findall(r"([\w-]++)\s*=\s*(yes|no)\b", value.removeprefix(path).lower())
    return [(path, use, [f"{use}=no"] if answer == "no" else []) for use, answer in pairs if use in _USES]


def _lines(robots: str) -> Iterator[tuple[str, str]]:
    for line in robots.splitlines():
        name, colon, value = line.partition("#")[0].partition(":")
        if colon:
            yield name.strip().lower(), value.strip()


def refused_uses(signals: list[Signal], url: str) -> list[str]:
    """The longest matching pattern decides, as for Allow and Disallow. Of two as long, the opt-outs of both hold."""
    matching = sorted((len(path), subject, refused) for path, subject, refused in signals if _matches(path, url))
    longest = {subject: length for length, subject, _ in matching}
    found = {use for length, subject, refused in matching if length == longest[subject] for use in refused}
    return [use for use in dict.fromkeys([*(f"{use}=no" for use in _USES), *sorted(found)]) if use in found]


def tdm_rules(body: bytes) -> list[TdmRule]:
    """No rules if the body is not a tdmrep.json. A value other than 0 and 1 leaves its paths undecided."""
    try:
        rules = json.loads(body) if len(body) <= _LARGEST_TDM_FILE else []
    except (ValueError, RecursionError):
        return []
    return [
        (rule["location"], {"0": False, "1": True}.get(str(rule.get("tdm-reservation")).removesuffix(".0")))
        for rule in (rules if isinstance(rules, list) else [])
        if isinstance(rule, dict) and isinstance(rule.get("location"), str)
    ]


def is_reserved(rules: list[TdmRule], url: str) -> bool:
    """TDMRep has the first matching rule decide."""
    return bool(next((reserved for pattern, reserved in rules if _matches(pattern, url)), False))


def _matches(pattern: str, url: str) -> bool:
    """As in robots.txt: a prefix, where `*` is anything and a final `$` is the end. It never backtracks."""
    path = _decoded(url.removeprefix(origin_of(url)))
    first, *rest = map(_decoded, (pattern[:-1] if pattern.endswith("$") else f"{pattern}*").split("*"))
    if not rest or not path.startswith(first):
        return path == first
    at = len(first)
    for piece in rest[:-1]:
        if (at := path.find(piece, at)) < 0:
            return False
        at += len(piece)
    return path[at:].endswith(rest[-1])


def _decoded(path: str) -> str:
    """An escaped slash is not a slash."""
    return unquote(re.sub("(?i)%2f", "%252F", path))
