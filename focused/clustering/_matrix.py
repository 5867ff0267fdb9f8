"""Saving a distance matrix, which may be far larger than memory."""

import os
import shutil
from collections.abc import Iterable, Sequence
from io import BytesIO
from itertools import chain
from pathlib import Path

import numpy as np

from focused.clustering._distance import distance_rows
from focused.clustering._vectors import Vectors
from focused.errors import FocusedError


def save_matrix(path: Path, vectors: Vectors, urls: Sequence[str], c: float) -> None:
    """Writes the matrix to `path` as a NumPy file, and its rows' addresses beside it as `.urls`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    needed = 4 * len(urls) ** 2
    if needed > shutil.disk_usage(path.parent).free:
        raise FocusedError(
            f"The distance matrix of {len(urls):,} pages needs {needed / 1e9:.1f} GB in {path.parent}."
            " Make room, or cluster without saving it."
        )
    header = BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": (len(urls),) * 2})
    blocks = (block.astype("<f4").tobytes() for _, block in distance_rows(vectors, vectors, c))
    _write(path, chain([header.getvalue()], blocks))
    _write(path.with_suffix(".urls"), (f"{url}\n".encode(errors="replace") for url in urls))


def _write(path: Path, pieces: Iterable[bytes]) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            file.writelines(pieces)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
