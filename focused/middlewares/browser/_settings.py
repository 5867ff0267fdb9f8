"""Reads and checks FOCUSED_RENDER, and the PLAYWRIGHT_* settings that Chromium is launched with."""

import difflib
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from scrapy.settings import BaseSettings

from focused.documents import host_of
from focused.errors import InputError
from focused.frontier.scope import domain, within
from focused.option_values import items, number, pairs

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_NO_NETWORK = (
    # A request that escapes interception goes to a proxy that can't be reached, since no host name resolves.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--proxy-server=http://no-network.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
_NETWORK_FLAGS = ("--proxy-", "--no-proxy-server", "--host-resolver-rules", "--host-rules")
_WORDS = ("shells", "all")


class RenderPolicy:
    """Which pages are rendered, and how long their scripts may run, not counting waits for requests."""

    def __init__(self, settings: BaseSettings) -> None:
        values = {value.lower() for value in items("FOCUSED_RENDER", settings["FOCUSED_RENDER"])}
        self.shells, self._all = "shells" in values, "all" in values
        self._domains = frozenset(map(_domain, values.difference(_WORDS)))
        name = "PLAYWRIGHT_DEFAULT_NAVIGATION_TIMEOUT"
        self.script_seconds = 15.0 if settings[name] is None else number(name, settings[name], float, 1000) / 1000

    def always(self, url: str) -> bool:
        return self._all or within(host_of(url), self._domains)


def _domain(value: str) -> str:
    # A switch or a misspelt word would pass for the name of a host, and nothing would be rendered.
    is_switch = value in ("true", "false", "yes", "no", "on", "off", "none") or value.isdigit()
    if "." in value or not (is_switch or difflib.get_close_matches(value, _WORDS, 1, 0.8)):
        with suppress(InputError):
            return domain(value)
    raise InputError(f"FOCUSED_RENDER={value} is not valid. Give `shells`, `all` or domains such as example.org.")


def launch_options(settings: BaseSettings) -> dict[str, Any]:
    """The user's options, for a Chromium that has no network."""
    if sys.platform == "win32":
        raise InputError("FOCUSED_RENDER doesn't work on Windows. Run the crawl under WSL, or remove the setting.")
    for name in ("PLAYWRIGHT_CDP_URL", "PLAYWRIGHT_CONNECT_URL", "PLAYWRIGHT_BROWSER_TYPE"):
        if settings[name] not in (None, "", "chromium"):
            raise InputError(f"FOCUSED_RENDER starts its own Chromium, cut off from the network. Remove {name}.")
    options = pairs("PLAYWRIGHT_LAUNCH_OPTIONS", settings["PLAYWRIGHT_LAUNCH_OPTIONS"])
    flags = options.get("args") or []
    if not isinstance(flags, list | tuple):
        raise InputError("`args` in PLAYWRIGHT_LAUNCH_OPTIONS is not a list. Give a list of Chromium's flags.")
    if options.get("proxy") or any(str(flag).startswith(_NETWORK_FLAGS) for flag in flags):
        raise InputError(
            "PLAYWRIGHT_LAUNCH_OPTIONS sets up the browser's network, but Scrapy makes its requests. "
            "Remove that, and give a proxy in http_proxy and https_proxy."
        )
    if not options.get("channel"):
        options["executable_path"] = _executable(options.get("executable_path"))
    # Playwright leaves the sandbox off unless asked. Chromium's sandbox doesn't work for root.
    options.setdefault("chromium_sandbox", os.geteuid() != 0)
    # The crawl closes the browser itself, after the pages in flight are recorded.
    return options | {"handle_sigint": False, "handle_sigterm": False, "args": ["--disable-gpu", *flags, *_NO_NETWORK]}


def _executable(given: Any) -> str | None:
    """None stands for the browser that Playwright installed."""
    for name in [str(Path(str(given)).expanduser())] if given else _NAMES:
        if found := shutil.which(name):
            return found
    if given:
        raise InputError(f"PLAYWRIGHT_LAUNCH_OPTIONS names {given}, which is no program. Give Chromium's path.")
    own = os.environ.get("PLAYWRIGHT_BROWSERS_PATH")
    folders = [own] if own else ["~/.cache/ms-playwright", "~/Library/Caches/ms-playwright"]
    if own == "0" or any(any(Path(folder).expanduser().glob("chromium*")) for folder in folders):
        return None
    raise InputError(
        "FOCUSED_RENDER needs Chromium, and none was found. Install your system's (`apt install chromium`), run "
        '`playwright install chromium`, or set PLAYWRIGHT_LAUNCH_OPTIONS={"executable_path": "/path/to/chrome"}.'
    )
