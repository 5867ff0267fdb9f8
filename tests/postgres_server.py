"""A PostgreSQL server of the tests' own, which they may restart."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

PASSWORD = "s3cr3t-word"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Postgres:
    def __init__(self, programs):
        self._programs = Path(programs)
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        self._folder = Path(tempfile.mkdtemp(prefix="focused-postgres-"))
        (self._folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self._folder, self._user)
        self._port = port = free_port()
        self.address = f"postgresql://crawler:{PASSWORD}@127.0.0.1:{port}/postgres"
        self._run("initdb", "-U", "crawler", "-A", "scram-sha-256", "--pwfile", "password", "-E", "UTF8", "--no-sync")
        with (self._folder / "data/postgresql.conf").open("a") as settings:
            settings.write(f"port = {port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\n")
        self.start()

    def _run(self, program, *arguments):
        words = [self._programs / program, "-D", self._folder / "data", *arguments]
        subprocess.run(words, check=True, user=self._user, cwd=self._folder, stdout=subprocess.DEVNULL)

    def start(self):
        self._run("pg_ctl", "start", "-w", "-l", "log")

    def stop(self):
        self._run("pg_ctl", "stop", "-w", "-m", "fast")

    @contextmanager
    def pooler(self, mode):
        """PgBouncer before the server. Gives its address."""
        program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin") or pytest.skip("needs pgbouncer")
        port = free_port()
        (self._folder / "users").write_text(f'"crawler" "{PASSWORD}"')
        (self._folder / "pooler.ini").write_text(
            f"[databases]\npostgres = host=127.0.0.1 port={self._port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
            f"listen_port = {port}\nunix_socket_dir =\nauth_file = users\npool_mode = {mode}\n"
        )
        with subprocess.Popen([program, "pooler.ini"], user=self._user, cwd=self._folder, stderr=subprocess.PIPE) as it:
            try:
                next(line for line in it.stderr if b"process up" in line)
                yield self.address.replace(f":{self._port}/", f":{port}/")
            finally:
                it.kill()

    def close(self):
        self.stop()
        shutil.rmtree(self._folder)


def start_or_skip():
    programs = os.environ.get("FOCUSED_TEST_POSTGRES")
    if not programs:
        pytest.skip("needs PostgreSQL: set FOCUSED_TEST_POSTGRES to the folder that holds initdb")
    return Postgres(programs)
