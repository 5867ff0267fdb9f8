"""Vectors, distance and the plain method against their definitions."""

import math
import pickle
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from focused.clustering import PotentialClustering, _vectors
from focused.clustering._vectors import Vectors, distances, most_frequent
from tests.clustering.subjects import pages_on


def matrix(*rows):
    entries = ({term: count for term, count in enumerate(row) if count} for row in rows)
    return Vectors.of(entries, {term: term for term in range(len(rows[0]))})


def by_definition(x, y, c=0.5):
    return sum((c if a and b else 1) * abs(a - b) for a, b in zip(x, y, strict=True)) / (sum(x) + sum(y) or 1)


def test_a_vector_is_the_most_frequent_terms():
    assert most_frequent({"a": 3, "b": 2, "c": 8, "d": 6}, 2) == {"c": 8, "d": 6}


def test_auto_takes_the_terms_that_stand_out():
    for frequent, size in ((35, 35), (90, 90), (0, 20)):
        assert len(most_frequent(dict(enumerate([20] * frequent + [1] * 400)), "auto")) == size


def test_worked_distances():
    assert distances(matrix([3, 4, 2]), matrix([3, 4, 8]), c=0.5, n=1) == 3
    apart = matrix([1, 1, 1, 0, 0, 0]), matrix([0, 0, 0, 1, 1, 1])
    assert distances(*apart, c=0.5, n=1) == 6
    assert distances(*map(Vectors.scaled, apart), c=0.5, n=0.5) == pytest.approx(1)


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.lists(st.lists(st.integers(0, 3), min_size=5, max_size=5), min_size=1, max_size=8), st.floats(0, 0.99))
def test_distances_follow_the_formula_however_they_are_batched(rows, c):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_vectors, "_BATCH", 40)
        found = distances(matrix(*rows), matrix(*rows), c)
    assert found == pytest.approx(np.array([[by_definition(x, y, c) for y in rows] for x in rows]), abs=1e-9)


@pytest.mark.parametrize(("seed", "alpha"), [(0, 0.5), (1, 0.5), (2, 2), (3, 4)])
def test_the_plain_method_is_as_written(seed, alpha):
    chance = random.Random(seed)
    rows = [[chance.choice([0, 0, chance.randint(1, 30)]) for _ in range(12)] for _ in range(25)]
    d = [[by_definition(x, y) for y in rows] for x in rows]
    potential = [sum(math.exp(-alpha * distance) for distance in row) for row in d]
    results = []
    for beta in (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9):
        remaining, clusters = list(range(len(rows))), {}
        while remaining:
            centre = max(remaining, key=potential.__getitem__)
            clusters[centre] = [page for page in remaining if math.exp(-alpha * d[centre][page]) > beta]
            remaining = [page for page in remaining if page not in clusters[centre]]
        if len(clusters) > 1:
            closest = min(d[a][b] for a in clusters for b in clusters if a != b)
            results.append((sum(potential[centre] for centre in clusters) / closest**2, beta, clusters))
    validity, beta, clusters = min(results)

    fitted = PotentialClustering("plain", alpha=alpha).fit(rows)
    assert (fitted.beta_, fitted.validity_) == (beta, pytest.approx(validity))
    found = {centre: np.flatnonzero(fitted.labels_ == n).tolist() for n, centre in enumerate(fitted.centre_indices_)}
    assert found == clusters
    assert fitted.predict(rows).tolist() == fitted.labels_.tolist()
    assert fitted.distances(rows) == pytest.approx(np.array(d))


def test_the_estimator_works_in_a_pipeline_and_can_be_saved():
    pipeline = make_pipeline(CountVectorizer(), PotentialClustering())
    labels = pipeline.fit_predict([page.text for page in pages_on()])
    assert [set(labels[start : start + 30]) for start in (0, 30, 60)] == [{labels[0]}, {labels[30]}, {labels[60]}]
    assert pipeline[-1].n_clusters_ == 3
    again = pickle.loads(pickle.dumps(pipeline))
    assert again.predict(["comets and planets", "lemons", "zzz"]).tolist() == [labels[30], labels[60], -1]


def test_the_estimator_keeps_scikit_learns_conventions():
    check_estimator(
        PotentialClustering(),
        expected_failed_checks={"check_clustering": "it passes negative values, and these are counts"},
        on_skip=None,
    )
