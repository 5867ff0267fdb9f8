"""Static embeddings of whole English words, for short texts such as anchors."""

import re
from collections.abc import Sequence
from functools import cache, cached_property
from importlib.resources import files
from io import BytesIO
from itertools import repeat
from typing import TYPE_CHECKING

import Stemmer

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_WORD = re.compile("[a-z]+")
_MAX_CHARACTERS = 1000


class WordEmbedder:
    """Turns short English texts into unit vectors: the sum of their words' vectors, the rarer words weighing more.

    It has a vector for each of the 40,000 commonest words, and ignores all others. `benchmarks/word_vectors.py` makes
    its table.

    >>> cholera, disease, railway = word_embedder().embed(["cholera", "disease", "railway"])
    >>> bool(cholera @ disease > cholera @ railway)
    True
    """

    dimensions = 128

    def __init__(self) -> None:
        import numpy as np

        with np.load(BytesIO((files("focused.text") / "word_vectors.npz").read_bytes())) as table:
            self._vectors: NDArray[np.int8] = table["vectors"]
            self._weights: NDArray[np.float32] = table["weights"].astype(np.float32)
            self._rows = {word: row for row, word in enumerate(table["words"].tobytes().decode().split())}

    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """A row of length 1 for each text, or of zeros if it has no known word."""
        import numpy as np

        vectors = np.zeros((len(texts), self.dimensions), np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            if rows := [
                self._rows[word] for word in _WORD.findall(text[:_MAX_CHARACTERS].lower()) if word in self._rows
            ]:
                vector[:] = self._weights.take(rows) @ self._vectors.take(rows, axis=0)
        vectors /= np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-9)[:, None]
        return vectors

    def rows(self, text: str) -> list[int]:
        """The text's known words, the rarest first, as numbers under 65,536 that `embed_rows` takes."""
        return sorted(set(filter(None, map(self._rows.get, _WORD.findall(text[:_MAX_CHARACTERS].lower())))))[::-1]

    def embed_rows(self, rows: "NDArray[np.uint16]") -> "NDArray[np.float32]":
        """As `embed`, given a table of each text's `rows`, filled up with zeros."""
        import numpy as np

        weights = self._weights.take(rows) * (rows != 0)
        vectors: NDArray[np.float32] = (weights[:, None] @ self._vectors.take(rows, axis=0).astype(np.float32))[:, 0]
        vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors) + 1e-12)[:, None]
        return vectors

    def embed_terms(self, terms: Sequence[str], weights: "NDArray[np.float32]") -> "NDArray[np.float32]":
        """The unit vector of a weighted sum of words or stems. A stem stands for its commonest word."""
        import numpy as np

        rows = np.fromiter(map(self._rows_of_terms.get, terms, repeat(-1)), np.intp, len(terms))
        vector = (weights * self._inverse_lengths.take(rows)) @ self._vectors.take(rows, axis=0).astype(np.float32)
        return np.asarray(vector / (float(vector @ vector) ** 0.5 or 1.0), np.float32)

    @cached_property
    def _inverse_lengths(self) -> "NDArray[np.float32]":
        """With a last entry of 0, for unknown terms."""
        import numpy as np

        squares = np.einsum("ij,ij->i", self._vectors, self._vectors, dtype=np.int32)
        return np.append(squares**-0.5, 0).astype(np.float32)

    @cached_property
    def _rows_of_terms(self) -> dict[str, int]:
        stems = Stemmer.Stemmer("english", 0).stemWords(list(self._rows))
        return self._rows | dict(zip(reversed(stems), reversed(self._rows.values()), strict=True))


@cache
def word_embedder() -> WordEmbedder:
    """The process's one `WordEmbedder`, loaded at the first call."""
    return WordEmbedder()
