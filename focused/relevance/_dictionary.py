"""Growing a topic's dictionary from example pages."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from focused.relevance._sample import Sample
from focused.relevance._vectors import Floats
from focused.text import Analyzer

DICTIONARY_SIZE = 200


def dictionary_weights(occurrences: Floats, idf: Floats, size: int = DICTIONARY_SIZE) -> Floats:
    """f(w) / max f × IDF for the `size` terms where that is highest, and 0 for the others."""
    weights = occurrences / (occurrences.max(initial=0) or 1) * idf
    weights[np.argsort(-weights, kind="stable")[size:]] = 0
    return np.asarray(weights, np.float64)


def grow_dictionary(samples: Iterable[Sample], analyzer: Analyzer, language: str) -> dict[str, float]:
    """The dictionary of pages that come with no collection around them: the language at large stands in for it."""
    occurrences = Counter[str]()
    for sample in samples:
        occurrences.update(sample.counts)
    terms = [term for term in occurrences if not term.isdigit()]
    counts = np.array([occurrences[term] for term in terms], np.float64)
    weights = dictionary_weights(counts, np.array(analyzer.rarities(terms, language)))
    return {term: weight for term, weight in zip(terms, weights.tolist(), strict=True) if weight > 0}
