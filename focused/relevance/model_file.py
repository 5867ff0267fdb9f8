"""A trained scorer, and its file: a zip of `model.json` and NumPy arrays. Nothing in one is pickled."""

import json
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from focused import __version__
from focused.errors import InputError
from focused.files import atomic_binary_file
from focused.relevance._arrays import Floats, logistic
from focused.relevance._features import Features, vectorise
from focused.relevance._rules import RULES, Rule
from focused.relevance._sample import Sample

FORMAT = 1
_BATCH, _EXPLAINED_TERMS = 256, 300
_SPARSE_PARTS = ("data", "indices", "indptr", "shape")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, AttributeError, RuntimeError)


class Head(NamedTuple):
    """A rule, and for each topic the margin that scores 0.5 and how fast the score rises there."""

    rule: Rule
    thresholds: Floats
    slopes: Floats

    def odds(self, pages: Features) -> Floats:
        return (margins(self.rule, pages) - self.thresholds) * self.slopes


def margins(rule: Rule, pages: Features) -> Floats:
    """In batches, since some rules hold a dense row for each page."""
    if (height := pages.counts.shape[0]) <= _BATCH:
        return rule.margins(pages)
    return np.concatenate([rule.margins(pages.rows(slice(at, at + _BATCH))) for at in range(0, height, _BATCH)])


@dataclass(frozen=True)
class Model:
    scorer: str
    stemmer: str
    topics: Sequence[str]
    terms: Sequence[str]
    heads: Sequence[Head]
    """A page gets the lowest of their scores."""
    dictionaries: Sequence[dict[str, float]]
    independent: float = 1.0
    """The share of its labels that came neither from keywords nor from a crawl's own verdicts."""

    @cached_property
    def _vocabulary(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.terms)}

    def scores(self, samples: Iterable[Sample]) -> Floats:
        """A row for each page and a column for each topic."""
        pages = vectorise(samples, self._vocabulary)
        # A page with no known term would get whatever the rule gives to nothing.
        known = np.diff(pages.counts.indptr) > np.minimum(pages.counts[:, [0]].toarray().ravel(), 1)
        return np.asarray(logistic(np.min([head.odds(pages) for head in self.heads], axis=0)) * known[:, None])

    def explain(self, sample: Sample, topic: int) -> dict[str, float]:
        """How much lower the log odds would be without each term. It works alike for every rule."""
        terms = [term for term, _ in sample.counts.most_common() if term in self._vocabulary][:_EXPLAINED_TERMS]
        pages = vectorise([sample], self._vocabulary).rows(np.zeros(len(terms) + 1, np.intp))
        left_out = np.array([-1, *(self._vocabulary[term] for term in terms)])
        for matrix in pages:
            matrix.data[matrix.indices == np.repeat(left_out, np.diff(matrix.indptr))] = 0
        odds = self.heads[0].odds(pages)[:, topic]
        return dict(zip(terms, (odds[0] - odds[1:]).tolist(), strict=True))


def save_model(model: Model, path: Path) -> None:
    """Puts the file in place whole or not at all. The same model gives the same bytes."""
    rules, arrays = [type(head.rule).__name__ for head in model.heads], dict[str, Any]()
    header = {"format": FORMAT, "written_by": f"focused {__version__}", "rules": rules}
    header |= {it: getattr(model, it) for it in ("scorer", "stemmer", "topics", "dictionaries", "independent", "terms")}
    for index, head in enumerate(model.heads):
        for name, values in {"thresholds": head.thresholds, "slopes": head.slopes, **head.rule._asdict()}.items():
            parts = {f".{part}": getattr(values, part) for part in _SPARSE_PARTS if isinstance(values, csr_array)}
            arrays |= {f"{index}/{name}{part}.npy": it for part, it in (parts or {"": values}).items()}
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_binary_file(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(zipfile.ZipInfo("model.json"), json.dumps(header), zipfile.ZIP_DEFLATED)
            for name, values in arrays.items():
                with archive.open(name, "w") as member:
                    np.save(member, values, allow_pickle=False)
    except OSError as error:
        raise InputError(f"{path} can't be written: {error.strerror}. Choose another file.") from None


def load_model(path: Path) -> Model:
    if not path.is_file():
        raise InputError(f"{path}: no such model file. Check its name, or make it with `focused train`.")
    try:
        with zipfile.ZipFile(path) as archive:
            header = json.loads(archive.read("model.json"))
            if header["format"] > FORMAT:
                raise InputError(
                    f"{path} is a newer model (format {header['format']}) than this release reads (format {FORMAT}). "
                    "Upgrade focused, or train the model again."
                )
            heads = [_head(archive, index, RULES[name]) for index, name in enumerate(header["rules"])]
        dictionaries = [{term: float(weight) for term, weight in each.items()} for each in header["dictionaries"]]
        topics = [str(topic) for topic in header["topics"]]
        independent = min(1.0, max(0.0, float(header.get("independent", 1))))
        model = Model(header["scorer"], header["stemmer"], topics, header["terms"], heads, dictionaries, independent)
        trial = model.scores([Sample(Counter(model.terms))])
        if trial.shape != (1, len(dictionaries)) or len(topics) != len(dictionaries) or not np.isfinite(trial).all():
            raise ValueError("the parts don't fit together")
    except InputError:
        raise
    except PermissionError as error:
        raise InputError(f"{path} can't be read: {error.strerror}.") from None
    except (*_DAMAGE, OSError):
        raise InputError(f"{path} is damaged, or is not a model file. Make it again with `focused train`.") from None
    return model


def _head(archive: zipfile.ZipFile, index: int, rule: Any) -> Head:
    def load(name: str) -> Any:
        return np.load(archive.open(f"{index}/{name}.npy"), allow_pickle=False)

    def read(name: str) -> Any:
        if f"{index}/{name}.npy" in archive.namelist():
            return load(name)
        *arrays, shape = (load(f"{name}.{part}") for part in _SPARSE_PARTS)
        matrix = csr_array(tuple(arrays), tuple(shape))
        matrix.check_format(full_check=True)  # SciPy trusts the indices from here on.
        return matrix

    return Head(rule(*map(read, rule._fields)), load("thresholds"), load("slopes"))
