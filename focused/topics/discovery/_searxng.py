"""SearXNG's JSON search API."""

from collections.abc import Iterator
from itertools import count

from focused.topics.discovery._client import Answer, Client, with_parameters
from focused.topics.discovery._queries import SearchQuery
from focused.topics.discovery._service import Forbidden, SearchResult, ServiceError, WrongKind, plain


def request(endpoint: str, query: SearchQuery, page: int = 1) -> str:
    # A word that begins with ! or : would choose an engine or a language, and !! would redirect elsewhere.
    text = " ".join(word.lstrip("!:<") for word in query.text.split())
    language = {"language": query.language} if query.language else {}
    return with_parameters(endpoint, {"q": text, "format": "json", "pageno": page, **language})


def search(client: Client, endpoint: str, query: SearchQuery) -> Iterator[list[SearchResult]]:
    for page in count(1):
        try:
            answer = client.get(request(endpoint, query, page))
        except Forbidden as error:
            raise Forbidden(f"{error}. If it is SearXNG, add json to search.formats in its settings.yml") from None
        found = results(answer)
        # When every engine behind it fails, it still answers 200.
        if not found and page == 1 and (failed := answer.json().get("unresponsive_engines")):
            raise ServiceError(f"found nothing, and its engines are failing: {plain(str(failed))[:200]}")
        yield found


def results(answer: Answer) -> list[SearchResult]:
    found = answer.json().get("results")
    if not isinstance(found, list):
        raise WrongKind("did not answer with SearXNG's JSON")
    return [
        SearchResult(item["url"], plain(item.get("title")), plain(item.get("content")))
        for item in found
        if isinstance(item, dict) and isinstance(item.get("url"), str)
    ]
