"""Potential clustering, and the plain method: raw counts, n = 1 / (Σx + Σy), and the β of the smallest V."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from focused.clustering._options import ClusterOptions
from focused.clustering._vectors import Floats, Indices, Vectors, distance_rows, distances

_BETAS = [tenths / 10 for tenths in range(1, 10)]
_Q = 2


class Trial(NamedTuple):
    beta: float | None = None
    clusters: int = 0
    validity: float | None = None


class Partition(NamedTuple):
    labels: Indices
    """Each page's cluster, numbered from 0. -1 for a page that resembles no other."""
    centres: Indices
    assign: Callable[[Vectors], Indices]
    """Gives the labels of further pages."""
    chosen: Trial
    trials: list[Trial]


def peel(potentials: Floats, similarities_of: Callable[[int], Floats], beta: float) -> tuple[Indices, Indices]:
    """Labels and centres. The remaining page of highest potential is a centre, and takes all that are above `beta`."""
    labels, centres = np.full(len(potentials), -1, np.intp), list[int]()
    # Rounded, so that the order of adding up doesn't break a tie.
    for page in np.argsort(-potentials.round(9), kind="stable").tolist():
        if labels[page] < 0:
            labels[(labels < 0) & (similarities_of(page) > beta)] = labels[page] = len(centres)
            centres.append(page)
    return labels, np.array(centres, np.intp)


def cluster_plain(vectors: Vectors, options: ClusterOptions) -> Partition:
    matrix = distances(vectors, vectors, options.c)

    def similarities_of(page: int) -> Floats:
        return np.asarray(np.exp(-options.alpha * matrix[page]))

    def trial(beta: float) -> Trial:
        """V = (sum of the centres' potentials) / (smallest distance between two centres)^q. One cluster has none."""
        _, centres = peel(potentials, similarities_of, beta)
        gaps = [matrix[centres[place], centres[:place]].min() for place in range(1, len(centres))]
        return Trial(beta, len(centres), float(potentials[centres].sum() / min(gaps) ** _Q) if gaps else None)

    potentials = np.array([similarities_of(page).sum() for page in range(len(matrix))])
    trials = list(map(trial, [options.beta] if options.beta else _BETAS))
    chosen = min(trials, key=lambda it: it.validity or np.inf)
    labels, centres = peel(potentials, similarities_of, beta := chosen.beta or 0)
    return Partition(labels, centres, partial(_assign, vectors[centres], beta, options), chosen, trials)


def _assign(centres: Vectors, beta: float, options: ClusterOptions, pages: Vectors) -> Indices:
    """The first centre that would have taken a page, or else the nearest."""
    assigned = np.empty(len(pages), np.intp)
    for rows, block in distance_rows(pages, centres, options.c):
        taken = np.exp(-options.alpha * block) > beta
        assigned[rows] = np.where(taken.any(axis=1), taken.argmax(axis=1), block.argmin(axis=1))
    return assigned
