"""The pipelines before the scorer."""

from typing import Any

from focused._crawl.visit import Visit
from focused._wiring.component import Component
from focused._wiring.failures import NotKept
from focused.store import Fate


class Step(Component):
    """Does one step for the page that an item came from, and drops the item if that ends the page."""

    async def process_item(self, item: Any) -> Any:
        flight = self._session.flight_of_item(item)
        # Another project's spider may make items of what can't be judged, such as JSON.
        if flight is None or not flight.visit.is_page or flight.visit.fate in (Fate.UNREADABLE, Fate.INDEX):
            return item
        visit = flight.visit
        await self._apply(visit, item)
        if visit.fate not in (None, Fate.KEPT):
            raise NotKept(Fate.WORDING[visit.fate])
        return item

    async def _apply(self, visit: Visit, item: Any) -> None:
        raise NotImplementedError


class CleanupPipeline(Step):
    """Removes stop words and stems the rest."""

    async def _apply(self, visit: Visit, item: Any) -> None:
        await self._session.call(self._session.crawl.assessor.clean, visit)


class DictionaryFilterPipeline(Step):
    """Drops a page with too few of the topic's terms."""

    async def _apply(self, visit: Visit, item: Any) -> None:
        await self._session.call(self._session.crawl.assessor.filter, visit)


class ReplicaPipeline(Step):
    """Drops a page whose main text the crawl already has."""

    async def _apply(self, visit: Visit, item: Any) -> None:
        await self._session.call(self._session.crawl.assessor.find_replica, visit)
