"""Saving a distance matrix, which may be far larger than memory."""

import shutil
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

import numpy as np

from focused.clustering._distance import distance_rows
from focused.clustering._vectors import Vectors
from focused.errors import FocusedError
from focused.files import atomic_binary_file, atomic_file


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
    with atomic_binary_file(path) as file:
        file.write(header.getvalue())
        file.writelines(block.astype("<f4").tobytes() for _, block in distance_rows(vectors, vectors, c))
    with atomic_file(path.with_suffix(".urls")) as listed:
        listed.writelines(f"{url}\n" for url in urls)
