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
_PLAYWRIGHTS_FOLDERS = ("~/.cache/ms-playwright", "~/Library/Caches/ms-playwright")
_DEFAULT_SCRIPT_SECONDS = 15.0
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
_SWITCHES = ("true", "false", "yes", "no", "on", "off", "none")


class RenderPolicy:
    def __init__(self, settings: BaseSettings) -> None:
        values = {value.lower() for value in items("FOCUSED_RENDER", settings["FOCUSED_RENDER"])}
        self.shells = "shells" in values
        self._all = "all" in values
        self._domains = frozenset(map(_domain, values.difference(_WORDS)))

    def always(self, url: str) -> bool:
        return self._all or within(host_of(url), self._domains)


def _domain(value: str) -> str:
    # These would pass for the names of hosts, and nothing would be rendered.
    is_slip = value in _SWITCHES or value.isdigit() or difflib.get_close_matches(value, _WORDS, 1, 0.8)
    if "." in value or not is_slip:
        with suppress(InputError):
            return domain(value)
    raise InputError(f"FOCUSED_RENDER={value} is not valid. Give `shells`, `all` or domains such as example.org.")


def script_seconds(settings: BaseSettings) -> float:
    """How long a page may keep the browser busy, not counting its waits for requests."""
    name = "PLAYWRIGHT_DEFAULT_NAVIGATION_TIMEOUT"
    return _DEFAULT_SCRIPT_SECONDS if settings[name] is None else number(name, settings[name], float, 1000) / 1000


def launch_options(settings: BaseSettings) -> dict[str, Any]:
    """The user's options, for a Chromium that has no network."""
    _check_supported(settings)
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
    signals = {"handle_sigint": False, "handle_sigterm": False}
    return options | signals | {"args": ["--disable-gpu", *flags, *_NO_NETWORK]}


def _check_supported(settings: BaseSettings) -> None:
    if sys.platform == "win32":
        raise InputError("FOCUSED_RENDER doesn't work on Windows. Run the crawl under WSL, or remove the setting.")
    others = [name for name in ("PLAYWRIGHT_CDP_URL", "PLAYWRIGHT_CONNECT_URL") if settings[name]]
    if settings["PLAYWRIGHT_BROWSER_TYPE"] not in (None, "", "chromium"):
        others.append("PLAYWRIGHT_BROWSER_TYPE")
    if others:
        raise InputError(
            f"FOCUSED_RENDER needs a Chromium that it starts itself, cut off from the network. Remove {others[0]}."
        )


def _executable(given: Any) -> str | None:
    """None stands for the browser that Playwright installed."""
    if given:
        if found := shutil.which(Path(str(given)).expanduser()):
            return str(found)
        raise InputError(f"PLAYWRIGHT_LAUNCH_OPTIONS names {given}, which is no program. Give Chromium's path.")
    if on_path := next(filter(None, map(shutil.which, _NAMES)), None):
        return on_path
    own = os.environ.get("PLAYWRIGHT_BROWSERS_PATH")
    folders = [own] if own else _PLAYWRIGHTS_FOLDERS
    if own == "0" or any(any(Path(folder).expanduser().glob("chromium*")) for folder in folders):
        return None
    raise InputError(
        "FOCUSED_RENDER needs Chromium, and none was found. Install your system's (`apt install chromium`), run "
        '`playwright install chromium`, or set PLAYWRIGHT_LAUNCH_OPTIONS={"executable_path": "/path/to/chrome"}.'
    )
