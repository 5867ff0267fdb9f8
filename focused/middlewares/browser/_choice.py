"""Which pages FOCUSED_RENDER asks for."""

import difflib

from scrapy.settings import BaseSettings

from focused.documents import host_of
from focused.errors import InputError
from focused.frontier.scope import domain, within
from focused.option_values import items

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
    slip = "." not in value and (
        value in _SWITCHES or value.isdigit() or difflib.get_close_matches(value, _WORDS, 1, 0.8)
    )
    advice = f"FOCUSED_RENDER={value} is not valid. Give `shells`, `all` or domains such as example.org."
    if slip:
        raise InputError(advice)
    try:
        return domain(value)
    except InputError:
        raise InputError(advice) from None
