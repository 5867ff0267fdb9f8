"""A site's two spellings: a name for use behind the proxy, and a loopback address of its own."""

import re

_URL = re.compile(r"http://(?:site-(0|[1-9]\d{0,9})\.test|(127(?:\.\d{1,3}){3}))(?::\d*)?(?=[/?#]|$)([^#]*)", re.I)


def named_origin(site: int) -> str:
    return f"http://site-{site}.test"


def loopback_address(site: int) -> str:
    return f"127.{1 + site // 62500}.{site // 250 % 250}.{1 + site % 250}"


def site_and_path(url: str) -> tuple[int, str]:
    """The site is negative if the host is in neither spelling."""
    if not (match := _URL.match(url)):
        return -1, ""
    if match[1]:
        return int(match[1]), match[3] or "/"
    _, high, middle, low = map(int, match[2].split("."))
    site = (high - 1) * 62500 + middle * 250 + low - 1
    return site if loopback_address(site) == match[2] else -1, match[3] or "/"
