"""Training examples: candidates as the strategy saw them, with what fetching them would have led to."""

import math
import random
from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np

from focused.documents import Document, address_key
from focused.links._evidence import Candidate, Floats
from focused.links._learned import Prediction
from focused.links._records import HUB_DECAY
from focused.links.fitting._corpus import Task
from focused.links.fitting._simulation import CrawlSoFar

_PER_PAGE, _TOP = 3, 24
_FOUND_BY_ANCHOR = 0.4
"""The share of relevant links that stand out by their own words."""
_SECOND_STEP = 0.5
"""What a gain counts for if it lies one page further on."""
_SITE_DECAY = 0.8
"""A site with n relevant pages, or links to sites that have some, is worth 1 - _SITE_DECAY ** n."""


def _site(page: str) -> str:
    return page.split("/", 3)[2]


class Examples:
    """Observes a simulation. Half its examples come from the top of each batch, where mistakes cost harvest."""

    def __init__(self, task: Task, seed: int) -> None:
        self._task, self._random = task, random.Random(seed)
        self._rows: list[Floats] = []
        self._targets: list[tuple[float, float, float]] = []
        self._pages_seen = 0
        self._known_sites: set[str] = set()
        self._relevant_on = Counter(map(_site, task.relevant))
        self._lists, self._links = cache(self._read_lists), cache(self._read_links)

    def __call__(self, candidates: Sequence[Candidate], prediction: Prediction, progress: CrawlSoFar) -> None:
        pages = [self._task.corpus.destination(it.url) for it in candidates]
        progress.chances.update(zip(pages, prediction.relevant.tolist(), strict=True))
        self._known_sites.update(_site(page) for page in pages if page and page.count("/") == 3 and page[-1] == "/")
        live = [
            index
            for index in np.argsort(-prediction.priorities).tolist()
            if pages[index] not in progress.fetched and (pages[index] or self._is_decoy(candidates[index]))
        ]
        count, self._pages_seen = _PER_PAGE * (len(progress.pages) - self._pages_seen), len(progress.pages)
        for index in {it for pool in (live[:_TOP], live) for it in self._random.sample(pool, min(len(pool), count))}:
            self._rows.append(prediction.rows[index].copy())
            page = pages[index]
            worth = (self._as_hub(page, progress), self._as_way(page, progress)) if page else (0.0, 0.0)
            self._targets.append((page in self._task.relevant, *worth))

    def _is_decoy(self, candidate: Candidate) -> bool:
        return self._task.decoys and _site(address_key(candidate.url)) not in self._task.corpus.sites

    def _read_links(self, page: str) -> dict[str, set[str]]:
        """The documents that a document links to, by the slot of its template."""
        document, lists = self._task.corpus.answers[page], dict[str, set[str]]()
        assert isinstance(document, Document)
        for link in () if document.nofollow else document.links:
            target = self._task.corpus.destination(link.url)
            if target and target != page and not link.nofollow and link.kind not in ("feed", "sitemap"):
                lists.setdefault(link.slot, set()).add(target)
        return lists

    def _read_lists(self, page: str) -> list[tuple[set[str], set[str]]]:
        """Its lists that have relevant entries: those, and all."""
        return [(found, own) for own in self._links(page).values() if (found := own & self._task.relevant)]

    def _is_listing(self, page: str) -> bool:
        document = self._task.corpus.answers[page]
        return isinstance(document, Document) and document.listing

    def _gain(self, page: str, progress: CrawlSoFar) -> float:
        """How many relevant pages the crawl would gain from the page's best list of links."""
        gain = 0.0
        for relevant, entries in self._lists(page):
            if relevant := relevant - progress.fetched:
                # Relevant entries that hide among others are less likely to be picked.
                density = len(relevant) / (len(entries - progress.fetched) + 1)
                known = [progress.chances[entry] for entry in relevant if entry in progress.chances]
                revealed = (len(relevant) - len(known)) * max(density, _FOUND_BY_ANCHOR)
                gain = max(gain, revealed + self._is_listing(page) * (len(known) - math.fsum(known)) * density**2)
        return gain

    def _as_hub(self, page: str, progress: CrawlSoFar) -> float:
        """From 0 to 1, by its own lists or by those of a listing that it reveals, as an index of tags does."""
        unseen = (it for own in self._links(page).values() for it in own if it not in progress.chances)
        further = (self._gain(it, progress) for it in unseen if it not in progress.fetched and self._is_listing(it))
        return float(1 - HUB_DECAY ** max(self._gain(page, progress), _SECOND_STEP * max(further, default=0) - 0.2))

    def _as_way(self, page: str, progress: CrawlSoFar) -> float:
        """From 0 to 1, by the relevant pages of the untried sites that it lies on or links to."""

        def worth(site: str) -> float:
            if progress.sites[site]:
                return 0.0
            onward = sum(
                self._relevant_on[it] > 0 for it in self._task.corpus.neighbours[site] if not progress.sites[it]
            )
            return 1 - _SITE_DECAY ** (self._relevant_on[site] + onward)

        sites = {_site(it) for own in self._links(page).values() for it in own} - {_site(page)}
        missed = math.prod(1 - worth(it) * (0.1 if it in self._known_sites else 0.6) for it in sorted(sites))
        return 1 - missed * (1 - worth(_site(page)))

    def __len__(self) -> int:
        return len(self._rows)

    def arrays(self) -> tuple[Floats, Floats]:
        """The rows of features, and for each whether its page is relevant, and its worth as a hub and as a way."""
        return np.array(self._rows, np.float32), np.array(self._targets, np.float32)
