"""From an item as it left the pipelines to what the store records."""

import json
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from scrapy.exceptions import DropItem
from scrapy.utils.serialize import ScrapyJSONEncoder

from focused.errors import InputError
from focused.frontier.outcome import Decision
from focused.items import PageItem
from focused.options import Options
from focused.pipelines.context import NotKept, PageContext
from focused.store import Fate

_LONGEST_REASON = 300


def checked_score(item: Mapping[str, Any], pipeline: object) -> float | None:
    score = item.get("score")
    if score is None or (isinstance(score, numbers.Real) and 0 <= float(score) <= 1):
        return None if score is None else float(score)
    raise InputError(
        f'{type(pipeline).__name__} left item["score"] = {score!r:.80}. A score is a number from 0 to 1. '
        "The same command resumes."
    )


def page_decision(item: Mapping[str, Any], drop: DropItem | None, page: PageContext, options: Options) -> Decision:
    """A page without a score counts as 1 if it is kept and as 0 if it is dropped."""
    fate, reason = _fate_of(drop)
    score, topic, document = item.get("score"), item.get("topic"), page.document_in(item)
    if page.verdict:
        scorer_decided = (score, topic) == (page.verdict.score, page.verdict.topic)
        scorer_decided &= page.verdict.kept or fate != Fate.KEPT
    else:
        scorer_decided = options.built_in_scorer and isinstance(drop, NotKept)
    if page.main_text and document.text == page.main_text.text:
        document.outline = page.main_text.outline
    ours = [read for read in (page.document, page.main_text) if read]
    return Decision(
        fate,
        reason,
        document,
        _as_json({name: value for name, value in item.items() if name not in PageItem.__annotations__}),
        edited=all(document.text != it.text for it in ours) or all(document.title != it.title for it in ours),
        score=float(fate == Fate.KEPT if score is None else score),
        topic=None if topic is None or (fate == Fate.KEPT and page.verdict and not page.verdict.kept) else str(topic),
        revisable=scorer_decided,
        analysis=page.analysis,
        learned=page.verdict is not None,
        original=drop.original if isinstance(drop, NotKept) else None,
    )


def part_decision(score: float | None, drop: DropItem | None) -> Decision:
    fate, reason = _fate_of(drop)
    return Decision(fate, reason, score=float(fate == Fate.KEPT if score is None else score), revisable=score is None)


def combined(verdict: Decision, parts: Sequence[Decision], options: Options) -> Decision:
    """The decision on a page that has no item of its own, from the built-in pipelines' and those on its parts."""
    if verdict.fate != Fate.KEPT:
        return verdict
    if not parts:
        if options.own_links and options.built_in_scorer:
            return verdict
        score = verdict.score if options.built_in_scorer else 0.0
        return replace(verdict, fate=Fate.DROPPED, reason="the spider made no item of it", score=score)
    best = max(parts, key=lambda part: (part.fate == Fate.KEPT, part.fate == Fate.ERROR, part.score))
    if options.built_in_scorer and (best.revisable or best.score == verdict.score):
        return replace(verdict, fate=best.fate, reason=best.reason)
    return replace(verdict, fate=best.fate, reason=best.reason, score=best.score, revisable=False)


def _fate_of(drop: DropItem | None) -> tuple[Fate, str | None]:
    if drop is None:
        return Fate.KEPT, None
    return (drop.fate, None) if isinstance(drop, NotKept) else (Fate.DROPPED, str(drop)[:_LONGEST_REASON] or None)


class _Encoder(ScrapyJSONEncoder):
    def default(self, o: Any) -> Any:
        if hasattr(o, "tolist"):  # NumPy's numbers and arrays.
            return o.tolist()
        try:
            return super().default(o)
        except TypeError:
            return str(o)


def _as_json(fields: dict[str, Any]) -> dict[str, Any]:
    """JSON has no NaN and no infinity, so they become null."""
    return json.loads(_Encoder(skipkeys=True).encode(fields), parse_constant=lambda _: None) if fields else {}
