"""The search of MediaWiki's Action API."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any
from urllib.parse import quote, urljoin

from focused.documents import normalise
from focused.topics.discovery._client import Client, with_parameters
from focused.topics.discovery._queries import SearchQuery
from focused.topics.discovery._service import SearchResult, ServiceError, WrongKind, plain


class MediaWiki:
    def __init__(self, client: Client, endpoint: str) -> None:
        self._client, self._endpoint = client, endpoint.partition("?")[0]

    def search(self, query: SearchQuery) -> Iterator[list[SearchResult]]:
        # Without srwhat, a wiki that has only the built-in search looks at titles alone.
        asked = {"list": "search", "srsearch": query.text, "srwhat": "text", "srprop": "snippet", "srlimit": 30}
        continuation: object = {}
        while isinstance(continuation, dict):
            answer = self._ask({**continuation, **asked})
            found = answer["query"].get("search")
            if not isinstance(found, list):
                raise WrongKind("did not answer with MediaWiki's search results")
            yield [
                SearchResult(self._article(item["title"]), item["title"], plain(item.get("snippet")))
                for item in found
                if isinstance(item, dict) and isinstance(item.get("title"), str)
            ]
            continuation = answer.get("continue")

    def _article(self, title: str) -> str:
        name = quote(title.replace(" ", "_"), safe=";@$!*(),/~:", errors="replace")  # as the wiki's own links spell it
        return self._article_pattern.replace("$1", name)

    @cached_property
    def _article_pattern(self) -> str:
        site = self._ask({"meta": "siteinfo", "siprop": "general"})["query"].get("general")
        if not isinstance(site, dict) or "$1" not in str(site.get("articlepath")):
            return urljoin(self._endpoint, "index.php?title=$1")
        # The server is often given without a scheme, as "//host".
        return normalise(f"{site.get('server', '')}{site['articlepath']}", self._endpoint) or ""

    def _ask(self, parameters: Mapping[str, object]) -> dict[str, Any]:
        request = with_parameters(self._endpoint, {**parameters, "action": "query", "format": "json", "maxlag": 5})
        answer = self._client.get(request).json()
        if isinstance(error := answer.get("error"), dict):
            raise ServiceError(f"reports an error: {plain(error.get('info'))[:200]} ({plain(error.get('code'))[:50]})")
        if not isinstance(answer.get("query"), dict):
            raise WrongKind("did not answer as MediaWiki's api.php does")
        return answer
