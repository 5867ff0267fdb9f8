"""How near to the topic short texts are in meaning, with the `semantic` extra."""

from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from focused.relevance import Judge

_CACHED_TEXTS = 4000
_TEXTS_PER_PAGE = 300
# Cosines between a topic and unrelated short texts lie around this. Text that is not embedded counts as such.
_UNRELATED = 0.15


class SemanticScores:
    def __init__(self, judge: "Judge") -> None:
        self._judge = judge
        self._vectors: dict[str, NDArray[np.float32]] = {}

    def of(self, texts: Iterable[str]) -> dict[str, float]:
        """Above 0 for a text near the topic. Only the first few hundred are read, in one batch."""
        embedder, topic = self._judge.embedder, self._judge.topic_embedding()
        if embedder is None or topic is None:
            return {}
        wanted = list(islice(dict.fromkeys(filter(None, texts)), _TEXTS_PER_PAGE))
        if len(self._vectors) + len(wanted) > _CACHED_TEXTS:
            self._vectors.clear()
        new = [text for text in wanted if text not in self._vectors]
        if new:
            self._vectors.update(zip(new, embedder.embed(new), strict=True))
        return {text: float(self._vectors[text] @ topic) - _UNRELATED for text in wanted}
