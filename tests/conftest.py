from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of real corpora and samples beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "corpora").is_dir():
        pytest.skip("needs the corpora and samples in ../shared")
    return folder
