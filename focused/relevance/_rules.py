"""The trained scorers. Each is fitted to plain arrays, which turn pages into a margin for each topic.

A model file holds only these arrays, so loading one runs no code, and using one needs no scikit-learn.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self, get_args

import numpy as np
from scipy.sparse import csr_array, vstack

from focused.relevance._arrays import Floats, Indices, Marks, unit
from focused.relevance._features import Features, holders, unit_rows, with_values
from focused.relevance._query import dictionary_weights

_TREES, _NEIGHBOURS, _TYPICAL_TERMS = 100, 15, 80
_LARGEST_KERNEL, _MOST_CLUSTERED = 5000, 2000
_CENTRE_TERMS, _SHARED_TERM_WEIGHT = 100, 0.5


def chi_square(weights: csr_array, marked: Marks) -> Floats:
    from sklearn.feature_selection import chi2

    return np.asarray(np.nan_to_num(chi2(weights, marked)[0]))


def _select(weights: csr_array, marks: Marks, most: int | None) -> Indices:
    """The columns of the `most` terms that tell each topic's pages from the others best; with None, all that occur."""
    present = np.flatnonzero(holders(weights)[1:]) + 1
    if most is not None and most < len(present):
        merits = (chi_square(weights, marked)[present] for marked in np.atleast_2d(marks.T))
        present = np.unique([present[np.argsort(-merit, kind="stable")[:most]] for merit in merits])
    return present if len(present) else np.zeros(1, np.intp)


class Linear(NamedTuple):
    """The linear SVM, logistic regression, Naive Bayes and cosine."""

    idf: Floats
    weights: csr_array
    """A row for each term and a column for each topic."""
    bias: Floats

    @classmethod
    def fit(cls, scorer: str, pages: Features, marks: Marks, most: int | None) -> Self:
        tfidf = pages.tfidf(idf := pages.idf())
        weights, bias = np.zeros((len(idf), marks.shape[1])), np.zeros(marks.shape[1])
        for topic, marked in enumerate(marks.T):
            columns = _select(tfidf, marked, most)
            weights[columns, topic], bias[topic] = _line(scorer, tfidf[:, columns], marked)
        return cls(idf, csr_array(weights), bias)

    @classmethod
    def likeness(cls, general_idf: Floats, pages: Features, marks: Marks) -> Self:
        """The cosine with the terms that are typical of each topic. It needs no page from outside the topics."""
        shares = marks.T.astype(np.float64) @ unit_rows(pages.counts, 1)
        shares[:, 0] = 0
        typical = [unit(dictionary_weights(own, general_idf**2, _TYPICAL_TERMS)) for own in shares]
        return cls(general_idf, csr_array(np.array(typical).T), np.zeros(marks.shape[1]))

    def margins(self, pages: Features) -> Floats:
        return np.asarray((pages.tfidf(self.idf) @ self.weights).toarray() + self.bias)


def _line(scorer: str, pages: csr_array, marked: Marks) -> tuple[Floats, float]:
    from sklearn import linear_model, naive_bayes, svm

    if scorer == "cosine":
        return unit(pages[marked].mean(axis=0) - pages[~marked].mean(axis=0)), 0.0
    if scorer == "naive_bayes":
        # With equal priors and equal mass for both classes, smoothing doesn't drown the rare one.
        shares = np.where(marked, marked.mean(), 1 - marked.mean())
        bayes = naive_bayes.MultinomialNB(alpha=0.3, fit_prior=False).fit(pages, marked, shares.min() / shares)
        return bayes.feature_log_prob_[1] - bayes.feature_log_prob_[0], 0.0
    machine = svm.LinearSVC(C=3.0, dual=True, tol=0.01, max_iter=5000)
    line = machine if scorer == "svm" else linear_model.LogisticRegression(C=100.0, solver="liblinear")
    line.set_params(class_weight="balanced", random_state=0).fit(pages, marked)
    return line.coef_[0], line.intercept_[0]


def dictionaries(pages: Features, marks: Marks, idf: Floats) -> list[Floats]:
    """Each topic's dictionary, as a weight for every term."""
    known = np.arange(len(idf)) > 0
    return [dictionary_weights(pages.counts[marked].sum(axis=0) * known, idf) for marked in marks.T]


def collection_idf(pages: Features) -> Floats:
    return np.asarray(np.log(pages.counts.shape[0] / np.maximum(holders(pages.counts), 1)))


class DictionarySum(NamedTuple):
    weights: csr_array

    @classmethod
    def fit(cls, pages: Features, marks: Marks, most: int | None) -> Self:
        idf = collection_idf(pages)
        chosen = [np.isin(np.arange(len(idf)), _select(pages.weights, marked, most)) for marked in marks.T]
        return cls(csr_array(((np.array(dictionaries(pages, marks, idf)) > 0) * chosen * idf).T))

    def margins(self, pages: Features) -> Floats:
        # The root evens out the scale, on which a few pages reach many times the threshold.
        return np.asarray(np.sqrt((unit_rows(pages.counts, 1) @ self.weights).toarray()))


class RadialKernel(NamedTuple):
    idf: Floats
    columns: Indices
    support: csr_array
    """A row for each of `columns` and a column for each support vector."""
    support_squares: Floats
    shares: Floats
    bias: Floats

    @classmethod
    def fit(cls, pages: Features, marks: Marks, most: int | None) -> Self:
        from sklearn.metrics.pairwise import rbf_kernel
        from sklearn.svm import SVC

        tfidf = pages.tfidf(idf := pages.idf())
        chosen = tfidf[:, (columns := _select(tfidf, marks, most))]
        shares, bias = np.zeros(marks.shape), np.zeros(marks.shape[1])
        # libsvm works the kernel out many times slower, but needs no room for all of it.
        kernel, given = (
            ("rbf", chosen) if len(marks) > _LARGEST_KERNEL else ("precomputed", rbf_kernel(chosen, gamma=1))
        )
        for topic, marked in enumerate(marks.T):
            svm = SVC(C=5.0, kernel=kernel, gamma=1.0, class_weight="balanced").fit(given, marked)
            shares[svm.support_, topic], bias[topic] = csr_array(svm.dual_coef_).toarray()[0], svm.intercept_[0]
        support = chosen[used := shares.any(axis=1)]
        return cls(idf, columns, csr_array(support.T), support.power(2).sum(axis=1), shares[used], bias)

    def margins(self, pages: Features) -> Floats:
        """The kernel is exp(−‖x − y‖²). No row is longer than 1, so its width needs no tuning."""
        rows = pages.tfidf(self.idf)[:, self.columns]
        squares = rows.power(2).sum(axis=1)[:, None] + self.support_squares
        return np.asarray(np.exp(2 * (rows @ self.support).toarray() - squares) @ self.shares + self.bias)


class Neighbours(NamedTuple):
    idf: Floats
    columns: Indices
    examples: csr_array
    """A row for each of `columns` and a column for each example."""
    votes: Floats

    @classmethod
    def fit(cls, pages: Features, marks: Marks, most: int | None) -> Self:
        tfidf = pages.tfidf(idf := pages.idf())
        columns = _select(tfidf, marks, most)
        return cls(idf, columns, csr_array(unit_rows(tfidf[:, columns]).T), marks.astype(np.float64))

    def margins(self, pages: Features) -> Floats:
        similarity = (unit_rows(pages.tfidf(self.idf)[:, self.columns]) @ self.examples).toarray()
        nearest = np.argsort(-similarity, axis=1, kind="stable")[:, :_NEIGHBOURS]
        say = np.take_along_axis(similarity, nearest, axis=1) ** 2
        return np.asarray(np.einsum("pn,pnt->pt", say, self.votes[nearest]) / (say.sum(axis=1, keepdims=True) + 1e-3))


class Forest(NamedTuple):
    """The nodes of all trees, with a row of `roots` for each topic. Children come later, and a leaf is its own."""

    idf: Floats
    columns: Indices
    roots: Indices
    asks: Indices
    limits: Floats
    children: Indices
    votes: Floats

    @classmethod
    def fit(cls, pages: Features, marks: Marks, most: int | None) -> Self:
        from sklearn.ensemble import RandomForestClassifier

        tfidf, roots, trees = pages.tfidf(idf := pages.idf()), [0], []
        for marked in marks.T:
            columns = _select(tfidf, marked, most)
            forest = RandomForestClassifier(_TREES, class_weight="balanced", random_state=0)
            for tree in (each.tree_ for each in forest.fit(tfidf[:, columns], marked).estimators_):
                below = np.column_stack([tree.children_left, tree.children_right])
                children = roots[-1] + np.where(below < 0, np.arange(tree.node_count)[:, None], below)
                votes = tree.value[:, 0, 1] / tree.value[:, 0].sum(axis=1)
                trees.append((columns[np.maximum(tree.feature, 0)], tree.threshold, children, votes))
                roots.append(roots[-1] + tree.node_count)
        asks, *nodes = map(np.concatenate, zip(*trees, strict=True))
        used, asked = np.unique(asks, return_inverse=True)
        return cls(idf, used, np.reshape(roots[:-1], (-1, _TREES)), asked, *nodes)

    def margins(self, pages: Features) -> Floats:
        values = pages.tfidf(self.idf)[:, self.columns].astype(np.float32).toarray()
        rows, nodes = np.arange(len(values))[:, None, None], np.tile(self.roots, (len(values), 1, 1))
        while True:
            following = self.children[nodes, (values[rows, self.asks[nodes]] > self.limits[nodes]).astype(np.intp)]
            if (following <= nodes).all():
                return np.asarray(self.votes[nodes].mean(axis=2))
            nodes = np.maximum(nodes, following)  # A damaged file can't make a loop.


class Centres(NamedTuple):
    """A margin is how much nearer the topic's nearest centre is than any other."""

    idf: Floats
    centres: csr_array
    """A row for each term and a column for each centre."""
    owners: Indices
    """A row for each centre, with 1 in its topic's column."""

    @classmethod
    def fit(cls, pages: Features, marks: Marks, most: int | None) -> Self:
        from focused.clustering import PotentialClustering

        idf, sums, owners = pages.idf(), [], []
        idf *= most is None or np.isin(np.arange(len(idf)), _select(pages.weights, marks, most))
        # Pages on no topic get centres too, which no topic owns.
        for topic, rows in enumerate(map(np.flatnonzero, [*marks.T, ~marks.any(axis=1)])):
            if len(rows):
                own = _top_shares(pages.counts[rows[:: -(-len(rows) // _MOST_CLUSTERED)]], idf)
                labels = PotentialClustering().fit_predict(own)
                sums.append(csr_array(labels == np.unique(labels)[:, None], dtype=np.float64) @ own)
                owners += [np.arange(marks.shape[1]) == topic] * sums[-1].shape[0]
        means = _top_shares(csr_array(vstack(sums)), np.ones(len(idf)))
        return cls(idf, csr_array(means.T), np.array(owners, np.intp))

    def margins(self, pages: Features) -> Floats:
        distances = weighted_hamming(_top_shares(pages.counts, self.idf), self.centres)[:, :, None]
        own = np.where(self.owners, distances, 1.0).min(axis=1)
        return np.asarray(np.where(self.owners, 1.0, distances).min(axis=1) - own)


def _top_shares(counts: csr_array, idf: Floats) -> csr_array:
    """Each row's heaviest terms, scaled to sum 1."""
    kept = with_values(counts.copy(), counts.data * idf[counts.indices] * (counts.indices > 0))
    for row in np.split(kept.data, kept.indptr[1:-1]):
        row[np.argsort(-row, kind="stable")[_CENTRE_TERMS:]] = 0
    kept.eliminate_zeros()
    return unit_rows(kept, 1)


def weighted_hamming(rows: csr_array, columns: csr_array) -> Floats:
    """The distances, with n = ½, between vectors that sum to 1: only the terms that both hold bring one below 1."""
    shared = columns[rows.indices]
    x, y = np.repeat(rows.data, np.diff(shared.indptr)), shared.data
    savings = with_values(shared, x + y - _SHARED_TERM_WEIGHT * np.abs(x - y))
    by_row = csr_array((np.ones(rows.nnz), np.arange(rows.nnz), rows.indptr), (rows.shape[0], rows.nnz))
    return np.asarray(1 - (by_row @ savings).toarray() / 2)


Rule = Linear | DictionarySum | RadialKernel | Neighbours | Forest | Centres
"""Its `margins` have a row for each page and a column for each topic; higher is more on topic."""
RULES = {rule.__name__: rule for rule in get_args(Rule)}
FITTERS: dict[str, Callable[..., Rule]] = {
    **{name: partial(Linear.fit, name) for name in ("svm", "logistic", "naive_bayes")},
    "knn": Neighbours.fit,
    "forest": Forest.fit,
    "centres": Centres.fit,
    "cosine": partial(Linear.fit, "cosine"),
    "dictionary": DictionarySum.fit,
}
"""Each is given pages, a column of marks for each topic, and how many terms to keep. The preferred come first."""
