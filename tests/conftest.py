import os
from collections import Counter
from pathlib import Path

import pytest

pytest.register_assert_rewrite("tests.harness")

from tests.harness import Web  # noqa: E402
from tests.postgres_server import start_or_skip  # noqa: E402

# Tests run side by side, each with crawl processes of its own.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def shared():
    """The folder of real corpora and samples beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "corpora").is_dir():
        pytest.skip("needs the corpora and samples in ../shared")
    return folder


@pytest.fixture
def serve():
    """Starts loopback servers that end with the test."""
    started = []

    def start(*arguments, **options):
        started.append(Web(*arguments, **options))
        return started[-1]

    yield start
    for web in started:
        web.close()


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture(scope="session")
def postgres():
    server = start_or_skip()
    yield server
    server.close()


def pytest_terminal_summary(terminalreporter):
    """One line for each reason to skip, where pytest's own summary has one for each test."""
    skipped = terminalreporter.stats.get("skipped", ())
    for reason, count in Counter(report.longrepr[2].removeprefix("Skipped: ") for report in skipped).most_common():
        terminalreporter.write_line(f"{count} skipped: {reason}")
