"""Places on a map, with similar clusters near each other."""

from collections.abc import Sequence

import numpy as np

from focused.clustering._vectors import Counts, Floats, Indices, Vectors, columns_of, distance_rows, distances

_LANDMARKS = 150
_GOLDEN_ANGLE = np.pi * (3 - 5**0.5)


def layout(clusters: Sequence[Counts], sizes: list[int], c: float) -> Floats:
    """x and y from 0 to 1 for each cluster. The largest are placed by scaling, and the rest beside their nearest."""
    vectors = Vectors.of(clusters, columns_of(clusters))
    vectors, order = vectors.scaled(vectors.rarity(), damping=1), np.argsort(np.negative(sizes), kind="stable")
    landmarks, rest = order[:_LANDMARKS], order[_LANDMARKS:]
    places = np.zeros((len(sizes), 2))
    places[landmarks] = _scale(distances(vectors[landmarks], vectors[landmarks], c))
    for rows, block in distance_rows(vectors[rest], vectors[landmarks], c):
        places[rest[rows]] = places[landmarks[block.argmin(axis=1)]] + 0.03 * _circle(rest[rows])
    places -= (places.min(axis=0) + places.max(axis=0)) / 2
    return np.round(places / max(np.ptp(places, axis=0).max(), 1e-9) + 0.5, 4)


def _circle(steps: Indices) -> Floats:
    return np.column_stack((np.cos(steps * _GOLDEN_ANGLE), np.sin(steps * _GOLDEN_ANGLE)))


def _scale(matrix: Floats) -> Floats:
    """Multidimensional scaling by stress majorisation, of the distances' ranks, since they all lie close to 1."""
    count = len(matrix)
    matrix = matrix.round(9)
    wanted = 0.25 + np.searchsorted(np.sort(matrix, axis=None), matrix) / matrix.size
    np.fill_diagonal(wanted, 0)
    places = _circle(np.arange(count)) * np.sqrt(np.arange(1, count + 1) / count)[:, None]
    for _ in range(100):
        offsets = places[:, None] - places
        lengths = np.maximum(np.hypot(offsets[..., 0], offsets[..., 1]), 1e-9)
        places = (offsets * (wanted / lengths)[..., None]).mean(axis=1)
    return places
