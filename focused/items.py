"""What the spider yields."""

from typing import TypedDict


class PageItem(TypedDict):
    """A plain dict, so that a project's own pipelines can add to it."""

    id: str
    url: str
    title: str
    text: str
    topic: str | None
    score: float | None
    language: str
    fetched_at: str
    published: str | None
    author: str | None
    canonical: str | None
    kind: str
