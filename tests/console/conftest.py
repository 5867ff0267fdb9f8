import pytest

from tests.console.chromium import chromium


@pytest.fixture(scope="package")
def browser():
    yield from chromium()
