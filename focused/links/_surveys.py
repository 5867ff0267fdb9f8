"""When a site's feeds and sitemaps are fetched. They cost a request each, and no budget."""

SURVEY_FROM_PAGE = 3
"""A site that has given this many pages is promising, since the crawl has chosen to come back to it."""
_FIRST_INDEXES = 6


def index_priority(fetched: int) -> float:
    """Given how many its site has given. The first few come before its pages. A large site's hundreds soon give way."""
    return min(1.0, (_FIRST_INDEXES / (fetched + 1)) ** 2)
