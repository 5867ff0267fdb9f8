"""From any number of vectors to clusters, by either method."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from focused.clustering import _plain, _refined
from focused.clustering._options import ClusterOptions
from focused.clustering._potential import Partition
from focused.clustering._vectors import Indices, Vectors, in_blocks, term_weights, weighted


@dataclass
class Fit:
    partition: Partition
    """Of all pages, with the largest cluster first."""
    prepare: Callable[[Vectors], Vectors]
    """Turns counts into the vectors that distances are taken between."""
    sampled: int | None
    """How many pages the clusters were found on, if the distance matrix of all would have been too large."""


def fit(counts: Vectors, options: ClusterOptions) -> Fit:
    """Clusters one page or more, given as the counts of their most frequent terms."""
    plain = options.method == "plain"
    prepare = _as_they_are if plain else partial(weighted, weights=term_weights(counts))
    distinct, copy_of = (np.arange(counts.shape[0]),) * 2 if plain else _distinct(counts, prepare)
    in_sample = _sample(len(distinct), (_plain if plain else _refined).LARGEST_MATRIX)
    sample = distinct[in_sample]
    found = (_plain.cluster_plain if plain else _refined.cluster_refined)(prepare(counts[sample]), options)
    labels = np.empty(len(distinct), np.intp)
    labels[in_sample] = found.labels
    centres, leftovers = sample[found.centres], found.leftovers
    if not in_sample.all():
        labels[~in_sample] = np.concatenate(
            [found.assign(prepare(block)) for block in in_blocks(counts, distinct[~in_sample])]
        )
    if (strays := np.flatnonzero(labels < 0)).size:
        if leftovers is None:
            leftovers, centres = len(centres), np.append(centres, distinct[strays[0]])
        labels[strays] = leftovers
    labels = labels[copy_of]

    sizes = np.bincount(labels)
    if leftovers is not None:
        sizes[leftovers] = 0
    order = np.argsort(-sizes, kind="stable")
    numbers = np.append(np.argsort(order), -1)
    partition = Partition(
        numbers[labels],
        centres[order],
        partial(_renumber, numbers, found.assign),
        found.chosen,
        found.trials,
        None if leftovers is None else int(numbers[leftovers]),
    )
    return Fit(partition, prepare, None if in_sample.all() else len(sample))


def _as_they_are(counts: Vectors) -> Vectors:
    return counts.astype(np.float64)


def _renumber(numbers: Indices, assign: Callable[[Vectors], Indices], pages: Vectors) -> Indices:
    return numbers[assign(pages)]


def _distinct(counts: Vectors, prepare: Callable[[Vectors], Vectors]) -> tuple[Indices, Indices]:
    """The first page of each distinct vector, and for every page which of those it equals.

    Copies would otherwise fill each other's neighbourhoods and form clusters of their own.
    """
    directions = np.random.RandomState(0).random_sample((counts.shape[1], 2))
    signatures = np.concatenate([prepare(block) @ directions for block in in_blocks(counts)])
    _, firsts, copy_of = np.unique(signatures.round(12), axis=0, return_index=True, return_inverse=True)
    return np.sort(firsts), np.argsort(np.argsort(firsts))[copy_of.ravel()]


def _sample(count: int, size: int) -> NDArray[np.bool_]:
    chosen = np.zeros(count, bool)
    chosen[np.random.RandomState(0).permutation(count)[:size]] = True
    return chosen
