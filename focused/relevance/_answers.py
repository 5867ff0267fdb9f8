"""What answers, a person's or a model's, add to any scorer."""

from collections.abc import Sequence

import numpy as np

from focused.relevance._arrays import Floats, logistic
from focused.relevance._query import HEADING, HELD, MOST_PARTS
from focused.relevance._weighing import COLUMNS, WeighedPage

PERSON_ERRS, MODEL_ERRS = 0.01, 0.1
# Prior deviations, in log odds: of all scores together, of their slope, and of what only similar pages share.
_SHIFT, _SLOPE, _PARTS, _GIST, _TERMS, _FAMILY = 1.0, 0.3, 1.5, 2.0, 3.0, 0.5


class Correction:
    """A Gaussian process on top of the log odds that the answered pages had. `chances` are those of the answers."""

    def __init__(self, pages: Sequence[WeighedPage], topics: Sequence[int], odds: Floats, chances: Floats) -> None:
        rows = np.array(list(map(_describe, pages, topics, odds.tolist())))
        self._centre = rows.mean(axis=0) * (np.arange(rows.shape[1]) > 1)
        rows -= self._centre
        columns, weights = (np.array(it) for it in zip(*(page.matches[0][:2] for page in pages), strict=True))
        used, places = np.unique(columns, return_inverse=True)
        terms = np.zeros((len(pages), len(used)), np.float32)
        np.add.at(terms, (np.arange(len(pages))[:, None], places.reshape(columns.shape)), _TERMS * weights)
        self._families = np.array([page.family for page in pages])
        kernel = rows @ rows.T + terms @ terms.T + _FAMILY**2 * (self._families == self._families[:, None])
        # A fixed bound on the curvature makes every step an improvement, which Newton's own steps are not.
        step = np.linalg.inv(np.eye(len(pages)) + kernel / 4)
        odds, shares = np.clip(odds, -4, 4), np.zeros(len(pages))
        for _ in range(40):
            belief = logistic(odds + kernel @ shares)
            heard = belief * chances / (belief * chances + (1 - belief) * (1 - chances))
            shares += step @ (heard - belief - shares)
        self._shares, self._weights = shares, shares @ rows
        self._terms = np.zeros(COLUMNS, np.float32)
        self._terms[used] = _TERMS * shares @ terms
        noise = 1 / np.maximum(belief * (1 - belief), 0.01)
        variances = 1 / np.linalg.inv(kernel + np.diag(noise)).diagonal() - noise
        self._own = dict(zip((it.key for it in pages), kernel @ shares - variances * shares, strict=True))
        """For an answered page, what the other answers say of it."""

    def shift(self, page: WeighedPage, topic: int, odds: float) -> float:
        if page.key in self._own:
            return float(self._own[page.key])
        alike = self._terms.take(page.matches[0].columns) @ page.matches[0].weights
        alike += _FAMILY**2 * self._shares @ (self._families == page.family)
        # One answer doesn't show what it was about the page that mattered.
        trust = len(self._shares) / (len(self._shares) + 1)
        return trust * float(alike + (_describe(page, topic, odds) - self._centre) @ self._weights)


def _describe(page: WeighedPage, topic: int, odds: float) -> Floats:
    parts = np.zeros((2, MOST_PARTS))
    own = page.matches[topic].parts[[HELD, HEADING], :MOST_PARTS]
    parts[:, : own.shape[1]] = own * [[_PARTS], [_PARTS / 3]]
    return np.concatenate([[_SHIFT, _SLOPE * min(max(odds, -4), 4)], parts.ravel(), _GIST * page.matches[0].gist])
