"""Words that say nothing about a subject."""

from functools import lru_cache

from focused.text._words import fold

# Function words only: the published English lists also hold "fire", "system", "computer" and "research".
_ENGLISH = """
    about above across after again against all almost along already also although always am among an and another any
    are aren around as at be because been before being below between both but by can cannot could couldn did didn do
    does doesn doing don down during each either else etc even ever every few for from further had hadn has hasn have
    haven having he hence her here hers herself him himself his how however if in into is isn it its itself just ll
    many may me might more most much must my myself neither no nor not now of off often on once only onto or other
    others our ours ourselves out over own per quite rather re same shall she should shouldn since so some such than
    that the their theirs them themselves then there therefore these they this those though through throughout thus to
    too toward towards under until up upon us ve very via was wasn we were weren what whatever when where whereas
    whether which while who whom whose why will with within without would wouldn yet you your yours yourself yourselves
"""


@lru_cache(maxsize=64)
def stop_words(language: str) -> frozenset[str]:
    """The folded stop words of a language, or none if it has no list."""
    if language == "en":
        return frozenset(_ENGLISH.split())
    import stopwordsiso

    return frozenset(map(fold, stopwordsiso.stopwords({"nb": "no", "nn": "no"}.get(language, language))))
