"""Tells a page that links to many variants of its own address, as a calendar's days and a shop's filters do."""

import re

_DATED_ADDRESS = re.compile(r"[/=]\d{4}(?:[-/]\d\d?){1,2}(?:\.\w{3,4})?/?(?:$|[?&])")
_FEWEST_VARIANTS = 3


def is_faceted(url: str, targets: list[str]) -> bool:
    """Whether it links to other days, or to several addresses that add a filter to its own or swap one."""
    own = _segments(url)
    section = "/".join(own[:4])
    # Near the top of a site only a query makes a variant.
    nearby = {target for target in targets if target.startswith(section) and (len(own) > 4 or "&" in target)} - {url}
    return sum(_is_variant(own, target) for target in nearby) >= _FEWEST_VARIANTS or has_other_days(url, targets)


def _segments(url: str) -> list[str]:
    """The scheme, an empty string, the host, and the path's folders and file."""
    return url.partition("?")[0].rstrip("/").split("/")


def _is_variant(own: list[str], target: str) -> bool:
    other, depth = _segments(target), len(own) - 3
    if other == own:
        return "&" in target
    if len(other) != len(own):
        return depth >= 2 and other[:-1] == own and "." not in other[-1]
    # As from /records/genre-jazz/label-a/ to /records/genre-folk/label-a/ or /records/genre-jazz/label-b/.
    same_keys = "-" in own[-2] and "-" in own[-1] and own[-1].partition("-")[0] == other[-1].partition("-")[0]
    return depth >= 3 and (other[-1] == own[-1] or same_keys)


def has_other_days(url: str, targets: list[str]) -> bool:
    dated = _DATED_ADDRESS.search(url)
    if dated is None:
        return False
    return any(target != url and _DATED_ADDRESS.match(target, dated.start()) for target in targets)
