"""Which pages exist, and what each says. All of it is arithmetic on a page's number, so nothing is stored."""

import random
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from focused.generated_web._words import Vocabulary, invented_name

FORBIDDEN = "/private/"
_SECTION = 20
"""Pages in a section. The first is its hub, and the hub of a site's first section is the home page."""
_BRANCHES = 6
_MASK = (1 << 64) - 1
# Of every four sites one is devoted to the topic, one is average and two hardly touch it. They sum to 0.
_LEANINGS = (1.8, -0.9, 0.0, -0.9)
_GOLDEN = 0.6180339887498949
_URL = re.compile(r"http://(?:site-(0|[1-9]\d{0,9})\.test|(127(?:\.\d{1,3}){3}))(?::\d*)?(?=[/?#]|$)([^#]*)", re.I)


def named_origin(site: int) -> str:
    return f"http://site-{site}.test"


def loopback_address(site: int) -> str:
    return f"127.{1 + site // 62500}.{site // 250 % 250}.{1 + site % 250}"


def site_and_path(url: str) -> tuple[int, str]:
    """The site is negative if the host is neither a site's name nor its loopback address."""
    if not (match := _URL.match(url)):
        return -1, ""
    if match[1]:
        return int(match[1]), match[3] or "/"
    _, high, middle, low = map(int, match[2].split("."))
    site = (high - 1) * 62500 + middle * 250 + low - 1
    return site if loopback_address(site) == match[2] else -1, match[3] or "/"


def _scramble(number: int) -> int:
    """64 bits that look random and depend on `number` alone."""
    bits = (number + 1) * 0x9E3779B97F4A7C15 & _MASK
    bits = (bits ^ bits >> 32) * 0xBF58476D1CE4E5B9 & _MASK
    return bits ^ bits >> 29


class Site(NamedTuple):
    """Its pages on the topic are a run of `on_topic`, from `start` and round the end, but for a few strays."""

    number: int
    size: int
    start: int
    on_topic: int
    bits: int

    def in_run(self, page: int) -> bool:
        return (page - self.start) % self.size < self.on_topic

    def stand_in(self, page: int) -> int:
        """The page whose subject this one has. A tenth swap with one across the site, which keeps the share exact."""
        half = self.size >> 1
        other = page - half if page >= half else page + half
        may_swap = page < 2 * half and page % _SECTION and other % _SECTION
        return other if may_swap and _scramble(self.bits + page + other) % 10 == 0 else page

    def nth_relevant(self, rank: int) -> int:
        return self.stand_in((self.start + rank) % self.size)


class Page(NamedTuple):
    site: Site
    number: int
    relevant: bool
    theme: list[str]
    subject: str
    bits: int
    path: str


class Pages:
    def __init__(self, pages: int, sites: int, length: int, share: float, words: Vocabulary, seed: int) -> None:
        self.sites, self.words, self._length, self._share = sites, words, length, share
        self._size, self._larger = divmod(pages, sites)
        self._swing = min(share, (1 - share) / max(_LEANINGS))
        self._salt = _scramble(seed)

    def site(self, number: int) -> Site:
        size = self._size + (number < self._larger)
        leaning = _LEANINGS[number & 3] if number < self.sites & ~3 else 0.0
        # Rounding goes up and down by turns, so that tiny sites add up to the share too.
        on_topic = int((self._share + leaning * self._swing) * size + (number + 1) * _GOLDEN % 1)
        bits = _scramble(self._salt + number)
        return Site(number, size, bits % (size // _SECTION or 1) * _SECTION, on_topic, bits)

    def find(self, url: str) -> Page | None:
        site, path = site_and_path(url)
        if not 0 <= site < self.sites:
            return None
        numbered = re.search(r"-n(\d{1,12})\.html$", path)
        page = self.page(self.site(site), int(numbered[1]) if numbered else 0)
        return page if page.number < page.site.size and page.path == path else None

    def seeds(self, n: int, origin: Callable[[int], str]) -> list[str]:
        ranks = ((site, rank) for rank in range(n) for site in map(self.site, range(self.sites)))
        pages = (self.page(it, it.nth_relevant((rank + 1) % it.on_topic)) for it, rank in ranks if rank < it.on_topic)
        return [origin(page.site.number) + page.path for page in islice(pages, max(n, 0))]

    def page(self, site: Site, number: int) -> Page:
        model = site.stand_in(number)
        relevant = site.in_run(model)
        theme = self._theme(site, model // _SECTION, relevant)
        bits = _scramble(site.bits ^ number << 20)
        subject = theme[bits % len(theme)]
        # A stray lies in the directory of its neighbours, and a third of the names say nothing.
        section, common = number // _SECTION, self.words.common
        vague = (site.bits >> 8) + section * 7
        nearby = theme if model == number else self._theme(site, section, site.in_run(number))
        directory = nearby[section % min(3, len(nearby))] if vague % 3 else common[vague % len(common)]
        name = subject if (bits >> 8) % 3 else common[(bits >> 12) % len(common)]
        path = f"/{self.words.slugs[directory]}/{self.words.slugs[name]}-n{number}.html"
        return Page(site, number, relevant, theme, subject, bits, path if number else "/")

    def _title(self, page: Page) -> str:
        words = self.words.keywords if page.relevant and page.bits >> 16 & 1 else page.theme
        second = words[(page.bits >> 17) % len(words)]
        return f"{invented_name(page.bits >> 40)} {page.subject}" + (f" {second}" if second != page.subject else "")

    def html(self, page: Page, origin: Callable[[int], str]) -> str:
        rng = random.Random(page.bits)
        site, title = page.site, self._title(page)
        is_hub = page.number % _SECTION == 0

        def link(target: Page) -> str:
            address = target.path if target.site.number == site.number else origin(target.site.number) + target.path
            return self._link(target, address, rng)

        paragraphs = self._paragraphs(page, self._length // 2 if is_hub else self._length, rng)
        for place, target in enumerate(self._related(page, rng)):
            paragraphs[place % len(paragraphs)] += f" {link(target)}."
        listing = "".join([f"<li>{link(target)}</li>\n" for target in self._listed(page)]) if is_hub else ""
        return (
            f'<!doctype html>\n<html><head><meta charset="utf-8"><title>{title}</title></head><body>\n'
            f'<nav><a href="/">{invented_name(site.bits >> 40)}</a> {self._menu(page)}</nav>\n'
            f"<main><h1>{title}</h1>\n<p>{'</p><p>'.join(paragraphs)}</p>\n"
            f"{listing and f'<ul>{listing}</ul>'}</main>\n"
            f'<footer><a href="{FORBIDDEN}n{page.number // _SECTION}.html">{page.subject}</a></footer></body></html>\n'
        )

    def _theme(self, site: Site, section: int, relevant: bool) -> list[str]:
        themes, topical = self.words.themes, self.words.topic_themes
        turn = (site.bits >> 20) + section
        return themes[turn % topical] if relevant else themes[topical + turn % (len(themes) - topical)]

    def _paragraphs(self, page: Page, words: int, rng: random.Random) -> list[str]:
        # What the page's words are drawn from. Each page has favourites of its own, so no two are replicas.
        pool = [page.subject] * 4 + rng.choices(page.theme, k=rng.randint(24, 44))
        pool += rng.choices(self.words.common, k=30) + rng.choices(rng.choice(self.words.themes), k=2)
        pool += [invented_name(page.bits >> 40)] * 4 + [invented_name(rng.getrandbits(24)) for _ in range(3)] * 2
        if page.relevant:
            pool += rng.choices(self.words.keywords, k=rng.randint(8, 18))
        elif rng.random() < 0.15:
            pool.append(rng.choice(self.words.keywords))
        frames: list[str] = []
        while words > 0:
            frame = self.words.frames[int(rng.random() * len(self.words.frames))]
            frames.append(frame + (" " if len(frames) % 5 < 4 else "\n"))
            words -= frame.count(" ") + 1
        text = "".join(frames)
        return (text % tuple(rng.choices(pool, k=text.replace("%%", "").count("%s")))).strip().split("\n")

    def _link(self, target: Page, address: str, rng: random.Random) -> str:
        """An anchor between two words. Each of the three mostly tells the target's subject, and sometimes misleads."""
        bits = rng.getrandbits(48)
        kind, setting, choice = bits % 10, (bits >> 8) % 10, bits >> 16
        if kind < 7:
            anchor = self._title(target)
        else:
            words = self.words.vague_anchors if kind < 9 else self.words.themes[choice % len(self.words.themes)]
            anchor = words[(choice >> 4) % len(words)]
        around = target.theme if setting < 6 else self.words.common
        before, after = around[(choice >> 10) % len(around)], around[(choice >> 20) % len(around)]
        return f'{before.capitalize()}: <a href="{address}">{anchor}</a>, {after}'

    def _menu(self, page: Page) -> str:
        hubs = {*range(_SECTION, min(page.site.size, 4 * _SECTION), _SECTION), page.number - page.number % _SECTION}
        pages = [self.page(page.site, hub) for hub in sorted(hubs - {0})]
        return " ".join([f'<a href="{hub.path}">{hub.subject}</a>' for hub in pages])

    def _related(self, page: Page, rng: random.Random) -> Iterator[Page]:
        site, hub = page.site, page.number - page.number % _SECTION
        for _ in range(3 if page.number == hub else 8):
            kind = rng.random()
            if kind < 0.35:
                yield self.page(site, hub + int(rng.random() * min(_SECTION, site.size - hub)))
            elif kind < 0.7:
                yield self.page(site, int(rng.random() * site.size))
            else:
                other = self.site(int(rng.random() * self.sites))
                if page.relevant and kind < 0.88 and other.on_topic:
                    yield self.page(other, other.nth_relevant(int(rng.random() * other.on_topic)))
                else:
                    yield self.page(other, int(rng.random() * other.size))

    def _listed(self, hub: Page) -> Iterator[Page]:
        """Sections form a tree under the home page, and sites a ring with short cuts, so every page can be reached."""
        site, below = hub.site, hub.number * _BRANCHES + _SECTION
        members, hubs = range(hub.number + 1, hub.number + _SECTION), range(below, site.size, _SECTION)[:_BRANCHES]
        yield from (self.page(site, number) for number in (*members, *hubs) if number < site.size)
        if hub.number == 0:
            for number in sorted({(site.number + 1) % self.sites, (2 * site.number + 2) % self.sites}):
                yield self.page(self.site(number), 0)
