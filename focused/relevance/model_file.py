"""Model files: a zip of `model.json` and NumPy arrays. Nothing in one is pickled."""

import dataclasses
import json
import zipfile
import zlib
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from focused import __version__
from focused.errors import InputError
from focused.files import atomic_binary_file
from focused.relevance._model import Head, Model
from focused.relevance._rules import RULES
from focused.relevance._sample import Sample

FORMAT = 1
_HEADER = "model.json"
_SPARSE_PARTS = ("data", "indices", "indptr", "shape")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, AttributeError, RuntimeError)


def save_model(model: Model, path: Path) -> None:
    """Puts the file in place whole or not at all. The same model gives the same bytes."""
    header = {
        "format": FORMAT,
        "written_by": f"focused {__version__}",
        "scorer": model.scorer,
        "stemmer": model.stemmer,
        "topics": model.topics,
        "rules": [type(head.rule).__name__ for head in model.heads],
        "dictionaries": model.dictionaries,
        "independent": model.independent,
        "terms": model.terms,
    }
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_binary_file(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            with archive.open(_HEADER, "w") as member:
                member.write(json.dumps(header).encode())
            for index, head in enumerate(model.heads):
                for name, values in _arrays(head).items():
                    with archive.open(f"{index}/{name}.npy", "w") as member:
                        np.save(member, values, allow_pickle=False)
    except OSError as error:
        raise InputError(f"{path} can't be written: {error.strerror}. Choose another file.") from None


def _arrays(head: Head) -> dict[str, Any]:
    arrays = {"thresholds": head.thresholds, "slopes": head.slopes}
    for name, values in vars(head.rule).items():
        if isinstance(values, csr_array):
            arrays.update({f"{name}.{part}": getattr(values, part) for part in _SPARSE_PARTS})
        else:
            arrays[name] = values
    return arrays


def load_model(path: Path) -> Model:
    if not path.is_file():
        raise InputError(f"{path}: no such model file. Check its name, or make it with `focused train`.")
    try:
        with zipfile.ZipFile(path) as archive:
            header = json.loads(archive.read(_HEADER))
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
    def read(name: str) -> Any:
        if f"{index}/{name}.npy" in archive.namelist():
            with archive.open(f"{index}/{name}.npy") as member:
                return np.load(member, allow_pickle=False)
        if "." in name:
            raise KeyError(name)
        data, indices, indptr, shape = (read(f"{name}.{part}") for part in _SPARSE_PARTS)
        matrix = csr_array((data, indices, indptr), tuple(shape))
        matrix.check_format(full_check=True)  # SciPy trusts the indices from here on.
        return matrix

    return Head(rule(*(read(field.name) for field in dataclasses.fields(rule))), read("thresholds"), read("slopes"))
