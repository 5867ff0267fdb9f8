import pytest

from tests.console.chromium import chromium


@pytest.fixture(scope="module")
def browser():
    yield from chromium()
