"""The components of a focused crawl: their default places, and which arrangements can work."""

import math
from dataclasses import replace
from itertools import pairwise
from typing import Any

from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware
from scrapy.settings import Settings
from scrapy.utils.misc import load_object

from focused.engine.services import Component
from focused.errors import InputError
from focused.extensions import Ending, FeedFiller, Progress
from focused.middlewares import (
    AddressGuardMiddleware,
    ArchiveMiddleware,
    LinkContextMiddleware,
    ReadMiddleware,
    ReplayMiddleware,
    SpiderOutputMiddleware,
    WaybackMiddleware,
)
from focused.option_values import import_path
from focused.options import Options
from focused.pipelines import (
    CleanupPipeline,
    ClusteringPipeline,
    DictionaryFilterPipeline,
    MainTextPipeline,
    ReplicaPipeline,
    ReviewerPipeline,
    ScorerPipeline,
)

DEFAULT_PLACES: dict[str, dict[type, float]] = {
    # Responses pass these from the highest number down.
    "DOWNLOADER_MIDDLEWARES": {
        LinkContextMiddleware: 10,
        ReadMiddleware: 15,
        WaybackMiddleware: 890,
        AddressGuardMiddleware: 920,
        ArchiveMiddleware: 950,
        ReplayMiddleware: 960,
    },
    "SPIDER_MIDDLEWARES": {SpiderOutputMiddleware: 1},
    "ITEM_PIPELINES": {
        CleanupPipeline: 10,
        DictionaryFilterPipeline: 20,
        ReplicaPipeline: 30,
        ReviewerPipeline: 35,
        ScorerPipeline: 40,
        MainTextPipeline: 50,
        ClusteringPipeline: 1000,
    },
    "EXTENSIONS": {Ending: 0, FeedFiller: 0, Progress: 0},
}
_REQUIRED = {
    ReadMiddleware: "reads the pages",
    SpiderOutputMiddleware: "has the pages recorded",
    Ending: "closes the store",
}
_OURS = ("focused.pipelines.", "focused.middlewares.", "focused.extensions.", "scrapy.")
_READERS_OF_TERMS = (DictionaryFilterPipeline, ReplicaPipeline, ScorerPipeline)


def loaded(setting: str, path: Any) -> Any:
    try:
        return load_object(path)
    except (ImportError, NameError, ValueError) as error:
        raise InputError(f"{setting} names {path}, which can't be imported: {error}.") from error


class Components:
    """Adds the built-in components that the settings don't name. A subclass takes its base class's place."""

    def __init__(self, settings: Settings) -> None:
        self._places: dict[Any, float | None] = {}
        for setting in DEFAULT_PLACES:
            self._places |= {loaded(setting, path): _order(setting, path, it) for path, it in settings[setting].items()}
        self._own_pipelines = [
            order
            for path, order in settings["ITEM_PIPELINES"].items()
            if order is not None and not _is_a(load_object(path), Component)
        ]
        if self._judges_alone() and DictionaryFilterPipeline not in self._places:
            self._places[DictionaryFilterPipeline] = None
        for setting, defaults in DEFAULT_PLACES.items():
            for component, order in defaults.items():
                if component is SpiderOutputMiddleware:
                    order = min(order, _lowest_other_spider_middleware(settings) - 1)
                if component not in self._places and not self.enabled(component):
                    self._places[component] = settings[setting][component] = order
        self._check_pipelines()
        self._check_middlewares(settings)

    def enabled(self, kind: type) -> dict[type, float]:
        """The order of each component of that kind."""
        return {found: order for found, order in self._places.items() if order is not None and _is_a(found, kind)}

    def are_all_built_in(self) -> bool:
        return all(getattr(found, "__module__", "").startswith(_OURS) for found in self._places)

    def applied_to(self, options: Options) -> Options:
        """The options, without what is switched off and with the scorer that a pipeline names."""
        if options.replay and not self.enabled(ReplayMiddleware):
            raise InputError("`replay` needs ReplayMiddleware, which is switched off.")
        if options.wayback and not self.enabled(WaybackMiddleware):
            raise InputError("`wayback` needs WaybackMiddleware, which is switched off.")
        pipelines = self.enabled(ScorerPipeline)
        if options.scorer and not pipelines:
            raise InputError("FOCUSED_SCORER is set, but ScorerPipeline is switched off. Remove one of the two.")
        reviewers = self.enabled(ReviewerPipeline).values()
        if options.reviewer and not (reviewers and pipelines and max(reviewers) < min(pipelines.values())):
            raise InputError("`reviewer` needs ReviewerPipeline, and ScorerPipeline after it, in ITEM_PIPELINES.")
        scorers = sorted(filter(None, {*map(_scorer_of, pipelines), options.scorer}))
        if len(scorers) > 1:
            raise InputError(f"FOCUSED_SCORER and ITEM_PIPELINES name the scorers {' and '.join(scorers)}. Keep one.")
        scorer = scorers[0] if scorers else None
        return replace(
            options,
            scorer=scorer,
            built_in_scorer=bool(pipelines),
            dictionary_filter=bool(self.enabled(DictionaryFilterPipeline)),
            replica_threshold=options.replica_threshold if self.enabled(ReplicaPipeline) else None,
            archive=bool(self.enabled(ArchiveMiddleware)),
            guard=bool(self.enabled(AddressGuardMiddleware)),
        )

    def _judges_alone(self) -> bool:
        """Whether a user's pipeline stands in the scorer's place, and must not lose pages to the filter."""
        switched_off = ScorerPipeline in self._places and not self.enabled(ScorerPipeline)
        filter_place = DEFAULT_PLACES["ITEM_PIPELINES"][DictionaryFilterPipeline]
        return switched_off and any(float(order) > filter_place for order in self._own_pipelines)

    def _check_pipelines(self) -> None:
        # Without CleanupPipeline, a pipeline of the user's own may write the terms.
        writers = list(self.enabled(CleanupPipeline).values()) or list(map(float, self._own_pipelines))
        for kind in _READERS_OF_TERMS:
            for reader, order in self.enabled(kind).items():
                if not writers or min(writers) >= order:
                    raise InputError(
                        f'{reader.__name__} reads item["terms"], which CleanupPipeline writes. In ITEM_PIPELINES, give '
                        f"CleanupPipeline a number below {order:g}, or switch {reader.__name__} off too."
                    )

    def _check_middlewares(self, settings: Settings) -> None:
        for kind, job in _REQUIRED.items():
            if not self.enabled(kind):
                raise InputError(f"{kind.__name__} {job}, so the crawl can't work without it. Don't set it to None.")
        if max(self.enabled(SpiderOutputMiddleware).values()) >= (lowest := _lowest_other_spider_middleware(settings)):
            raise InputError(
                "SpiderOutputMiddleware must be the last to see a callback's output. In SPIDER_MIDDLEWARES, give it a "
                f"number below {lowest:g}."
            )
        table = settings.getwithbase("DOWNLOADER_MIDDLEWARES")
        places = {load_object(path): order for path, order in table.items() if order is not None}
        chain = (ArchiveMiddleware, HttpCompressionMiddleware, ReadMiddleware, LinkContextMiddleware)
        present = [(kind, float(order)) for kind in chain for found, order in places.items() if _is_a(found, kind)]
        for (first, its_order), (second, order) in pairwise(present):
            if first is not second and its_order <= order:
                raise InputError(
                    f"{first.__name__} must see a response before {second.__name__} does. In DOWNLOADER_MIDDLEWARES, "
                    f"give it a number above {order:g}."
                )


def _lowest_other_spider_middleware(settings: Settings) -> float:
    table = settings.getwithbase("SPIDER_MIDDLEWARES").items()
    others = (it for path, it in table if it is not None and not _is_a(load_object(path), SpiderOutputMiddleware))
    return min(others, default=math.inf)


def _is_a(component: Any, kind: type) -> bool:
    return isinstance(component, type) and issubclass(component, kind)


def _order(setting: str, path: Any, order: Any) -> float | None:
    if order is None or (isinstance(order, int | float) and not isinstance(order, bool)):
        return order
    raise InputError(f"{setting} gives {path} the order {order!r}. Give a number, or None to switch it off.")


def _scorer_of(pipeline: Any) -> str | None:
    """Other commands and later runs load the scorer again, so it must have a name or an import path."""
    scorer = pipeline.scorer
    if scorer is None or isinstance(scorer, str):
        return scorer
    return import_path(scorer) if hasattr(scorer, "__qualname__") else f"{import_path(pipeline)}.scorer"
