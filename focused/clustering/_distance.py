"""The weighted Hamming distance.

    WH(x, y) = n × Σ w(i) × |x(i) − y(i)|,  w(i) = c where both pages hold term i, else 1

The sum is Σx + Σy less an amount for each shared term, so only pages that share a term need comparing.
"""

from collections.abc import Iterator

import numpy as np

from focused.clustering._vectors import Floats, Vectors

# How many pairs of counts, and how many distances, are worked on at once.
_BATCH = 100_000


def distance_rows(pages: Vectors, others: Vectors, c: float, n: float | None = None) -> Iterator[tuple[slice, Floats]]:
    """The distances from `pages` to `others`, a few rows at a time. n defaults to 1 / (Σx + Σy), giving 0 to 1."""
    holders = others.tocsc()
    holder_counts = np.diff(holders.indptr).astype(np.intp)
    page_sums, other_sums = pages.sum(axis=1, dtype=np.float64), others.sum(axis=1, dtype=np.float64)
    height, width = pages.shape[0], others.shape[0]
    pairs_before = np.concatenate(([0], np.cumsum(holder_counts[pages.indices])))[pages.indptr]
    work = pairs_before + np.arange(height + 1) * width
    start = 0
    while start < height:
        end = max(start + 1, int(np.searchsorted(work, work[start] + _BATCH, side="right")) - 1)
        entries = slice(pages.indptr[start], pages.indptr[end])
        terms = pages.indices[entries]
        pairs = holder_counts[terms]
        partners = np.arange(pairs.sum()) + np.repeat(holders.indptr[terms] - (np.cumsum(pairs) - pairs), pairs)
        x, y = np.repeat(pages.data[entries], pairs), holders.data[partners]
        cells = np.repeat(np.arange(end - start) * width, np.diff(pairs_before[start : end + 1]))
        shared = np.bincount(cells + holders.indices[partners], x + y - c * np.abs(x - y), (end - start) * width)
        totals = page_sums[start:end, None] + other_sums
        sums = totals - shared.reshape(totals.shape)
        sums[sums < 1e-12 * totals] = 0  # Rounding must not part identical pages.
        yield slice(start, end), sums / np.maximum(totals, 1e-300) if n is None else sums * n
        start = end


def distances(pages: Vectors, others: Vectors, c: float, n: float | None = None, dtype: type = np.float64) -> Floats:
    matrix: Floats = np.empty((pages.shape[0], others.shape[0]), dtype)
    for rows, block in distance_rows(pages, others, c, n):
        matrix[rows] = block
    return matrix
