"""The package as users get it, away from the checkout."""

import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.harness import ROOT, environment, kept, run


def test_the_wheel_runs_the_demo_and_a_bundled_topic(tmp_path):
    pytest.importorskip("build", reason="needs the build package")
    source = tmp_path / "source"
    source.mkdir()
    for name in ("focused", "seeds", "setup.py", "pyproject.toml", "README.md", "LICENSE", "NOTICE"):
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    run("build", "--wheel", "--no-isolation", "--outdir", tmp_path, source)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        assert sum(name.endswith(".toml") and "/links/" not in name for name in archive.namelist()) == 18
        data = {path.relative_to(source).as_posix() for path in source.glob("focused/**/*.*") if path.suffix != ".pyc"}
        assert data <= set(archive.namelist())
        [notice] = (archive.read(name).decode() for name in archive.namelist() if name.endswith("/NOTICE"))
        assert [name for name in data if name.endswith((".npz", ".toml")) and name not in notice] == []
    shutil.rmtree(source)

    where = {"cwd": tmp_path, "env": environment() | {"PYTHONPATH": str(tmp_path / "site")}}
    location = subprocess.check_output([sys.executable, "-c", "import focused; print(focused.__file__)"], **where)
    assert str(tmp_path).encode() in location
    run("focused", "demo", "--pages", 40, **where)
    where["env"] |= {"SCRAPY_SETTINGS_MODULE": "focused.settings"}
    run("scrapy", "crawl", "focused", "-a", "topic=music", "-a", "replay=crawls/demo/archive", **where)
    assert kept(tmp_path / "crawls/music")
