"""Potential clustering as a scikit-learn estimator."""

from itertools import pairwise
from typing import Any, Literal, Self

from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from focused.clustering._fit import Fit
from focused.clustering._options import ClusterOptions
from focused.clustering._vectors import Floats, Indices, Vectors, distances, most_frequent


class PotentialClustering(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """Clusters pages by their potential under the weighted Hamming distance, without being told how many there are.

    X holds term counts, a row for each page, as `CountVectorizer` gives them. The parameters are those of
    `ClusterOptions`. After `fit`: `labels_` (0 is the largest cluster), `centre_indices_`, `n_clusters_`, `beta_`
    and `validity_`.

    >>> PotentialClustering().fit_predict([[5, 3, 0, 0], [4, 4, 0, 0], [0, 0, 2, 7], [0, 0, 3, 5]]).tolist()
    [0, 0, 1, 1]
    """

    def __init__(
        self,
        method: str = "refined",
        T: int | Literal["auto"] | None = None,
        c: float = 0.5,
        alpha: float = 0.5,
        beta: float | None = None,
    ) -> None:
        self.method = method
        self.T = T
        self.c = c
        self.alpha = alpha
        self.beta = beta

    def fit(self, X: Any, y: object = None) -> Self:
        self._options = ClusterOptions(self.method, self.T, self.c, self.alpha, self.beta)
        self._fit = Fit(self._counts(X, reset=True), self._options)
        self.labels_, self.centre_indices_ = self._fit.labels, self._fit.centres
        self.n_clusters_ = len(self.centre_indices_)
        self.beta_, _, self.validity_ = self._fit.partition.chosen
        return self

    def predict(self, X: Any) -> Indices:
        """The cluster of each new page. The refined method gives -1 to one that shares no term with any."""
        check_is_fitted(self)
        return self._fit.assign(self._counts(X, reset=False))

    def distances(self, X: Any) -> Floats:
        """The matrix of weighted Hamming distances between the pages of X, from 0 to 1."""
        check_is_fitted(self)
        vectors = self._fit.vectors(self._counts(X, reset=False))
        return distances(vectors, vectors, self._options.c)

    def _counts(self, X: Any, reset: bool) -> Vectors:
        X = csr_array(validate_data(self, X, accept_sparse="csr", reset=reset), dtype=float, copy=True)
        check_non_negative(X, type(self).__name__)
        X.sum_duplicates()
        X.eliminate_zeros()
        rows = (dict(zip(X.indices[a:b].tolist(), X.data[a:b].tolist(), strict=True)) for a, b in pairwise(X.indptr))
        vectors = (most_frequent(row, self._options.terms_per_page) for row in rows)
        return Vectors.of(vectors, {column: column for column in range(X.shape[1])})

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags
