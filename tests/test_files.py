import subprocess
import sys

import pytest

from focused.files import atomic_file

WRITER = """
import sys
from pathlib import Path
from focused.files import atomic_file
with atomic_file(Path(sys.argv[1])) as file:
    file.write("theirs")
    file.flush()
    print(flush=True)
    sys.stdin.read()
"""


def start_writer(path):
    writer = subprocess.Popen([sys.executable, "-c", WRITER, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    writer.stdout.readline()
    return writer


def test_a_failure_leaves_the_old_file(tmp_path):
    path = tmp_path / "file"
    path.write_text("old")
    with pytest.raises(ZeroDivisionError), atomic_file(path) as file:
        file.write("new")
        raise ZeroDivisionError
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_dead_writers_draft_is_cleared_and_a_live_ones_is_not(tmp_path):
    path, bystander = tmp_path / "pages[1].jsonl", tmp_path / ".pages[1].jsonl.20240101"
    bystander.write_text("an editor's")
    with start_writer(path) as live, start_writer(path) as dead:
        dead.kill()
        dead.wait()
        assert len(list(tmp_path.iterdir())) == 3
        with atomic_file(path) as file:
            file.write("ours")
        assert path.read_text() == "ours"
    assert live.returncode == 0
    assert path.read_text() == "theirs"
    assert set(tmp_path.iterdir()) == {path, bystander}
