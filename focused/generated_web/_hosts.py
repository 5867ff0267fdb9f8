"""A site's two spellings: a name for use behind the proxy, and a loopback address of its own."""

import re

_HOST = re.compile(r"site-(0|[1-9]\d{0,9})\.test|127\.(\d{1,3})\.(\d{1,3})\.(\d{1,3})")


def named_origin(site: int) -> str:
    return f"http://site-{site}.test"


def loopback_address(site: int) -> str:
    return f"127.{1 + site // 62500}.{site // 250 % 250}.{1 + site % 250}"


def site_of(host: str) -> int | None:
    match = _HOST.fullmatch(host.lower().partition(":")[0])
    if not match:
        return None
    if match[1]:
        return int(match[1])
    site = (int(match[2]) - 1) * 62500 + int(match[3]) * 250 + int(match[4]) - 1
    return site if site >= 0 and loopback_address(site) == match[0] else None
