"""What each shape of address has brought. Calendars, mirrors and other traps bring nothing new, and lose priority."""

import math
import re
from collections import OrderedDict
from collections.abc import Collection
from functools import lru_cache
from itertools import filterfalse, islice

from focused.frontier.scope import site_of
from focused.store import Address, Store

_HALVING_WASTE = 8  # This many wasted pages halve a priority, once for each of the address's shapes that they share.
_LEAST_NEW_TERMS = 0.15
_FREE_CHAIN = 10  # How many steps between addresses of one shape, as in a calendar, cost no priority.
_FREE_SLASHES = 20  # A deeper path is likely one that grows with every link, as a shop's filters do.
_SITES_REMEMBERED, _PAGES_REMEMBERED = 20_000, 200
_NUMBER = re.compile(r"(%[0-9a-f]{2})|[0-9a-f-]{16,}|\d+", re.IGNORECASE)


def url_shape(url: str) -> str:
    """The address without its numbers, tokens and query values, which is what generated addresses share."""
    path, _, query = url.split("/", 3)[3].partition("?")
    names = sorted({pair.partition("=")[0] for pair in query.split("&")}) if query else ()
    return f"{site_of(url)}/" + _NUMBER.sub(lambda it: it[1] or "#", f"{path}?{'&'.join(names)}" if query else path)


@lru_cache(10_000)
def _shapes(url: str) -> list[str]:
    """From wide to narrow: the site, its top folder, the address's own folder, and its shape if others can share it."""
    shape = url_shape(url)
    _, *folders, _ = shape.partition("?")[0].split("/")
    shapes = ["site", f"top {'/'.join(folders[:1])}", f"folder {'/'.join(folders)}"]
    return [*shapes, shape] if "#" in shape or "?" in shape else shapes


def _repetitions(url: str) -> int:
    """A relative link that is resolved again and again gives /a/b/a/b/a/b. Dates and sharded folders repeat too."""
    names = [step for step in url.replace("&", "/").split("/")[3:] if len(step) > 1 and not step.isdigit()]
    return max(0, len(names) - len(set(names)) - 1)


class Shapes:
    """A shape's waste grows with each page that brings nothing new, and halves with each that does.

    It is stored only at the end of a run. After a kill, a few pages of each trap show it again.
    """

    def __init__(self, store: Store, worker: str) -> None:
        self._store, self._name = store, f"shapes of {worker}"
        self._waste: OrderedDict[str, dict[str, float]] = OrderedDict(store.fact(self._name, {}))
        self._last_terms: OrderedDict[str, Collection[str]] = OrderedDict()
        self.outdated: dict[str, int] = {}
        """By host, how many of its best addresses should be ranked again, as a shape's waste has doubled or halved."""

    def save(self) -> None:
        self._store.set_fact(self._name, self._waste)

    def penalty(self, address: Address) -> float:
        """What to divide its priority by. So it is still fetched when nothing better waits."""
        url = address.url
        penalty = 1.0 if address.chain <= _FREE_CHAIN else 1.0 + address.chain - _FREE_CHAIN
        if url.count("/") > 4 or "&" in url:
            penalty *= (1 + _repetitions(url) + max(0, url.count("/") - _FREE_SLASHES)) ** 3
        if self._waste and (waste := self._waste.get(site_of(url))):
            for shape in _shapes(url):
                penalty *= 1 + max(0.0, waste.get(shape, 0.0) - 1) / _HALVING_WASTE
        return penalty

    def note_page(self, address: Address, terms: Collection[str] | None) -> None:
        """`terms` is None for an answer without a text of its own, such as a replica or an error page."""
        site, shapes = site_of(address.url), _shapes(address.url)
        wasted = terms is None or self._says_the_same(f"{site} {shapes[-1]}", terms)
        waste = self._waste.pop(site, {})
        for shape in shapes:
            old = waste.pop(shape, 0.0)
            if (new := old + 1 if wasted else old / 2) >= 0.5:
                waste[shape] = new
            if (most := max(old, new)) >= 4 and math.frexp(old)[1] != math.frexp(new)[1]:
                self.outdated[address.host] = max(self.outdated.get(address.host, 0), min(int(8 * most**2), 20_000))
        if waste:
            self._waste[site] = waste
        if len(self._waste) > _SITES_REMEMBERED:
            self._waste.popitem(last=False)

    def _says_the_same(self, shape: str, terms: Collection[str]) -> bool:
        """Whether it has hardly a word that the last page of its shape lacked, as with the days of a calendar."""
        last, enough = self._last_terms.pop(shape, None), math.ceil(_LEAST_NEW_TERMS * len(terms))
        self._last_terms[shape] = terms
        if len(self._last_terms) > _PAGES_REMEMBERED:
            self._last_terms.popitem(last=False)
        if last is None:
            return False
        new_words = filter(str.isalpha, filterfalse(last.__contains__, terms))
        return len(list(islice(new_words, enough))) < enough
