"""A private PostgreSQL server on loopback."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest

PASSWORD = "not-for-printing"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def find_program(name, package, folders=()):
    """Skips the test without it, except in CI, which must run every test."""
    program = shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{package} is not installed")
    return Path(program).resolve()


class PostgresServer:
    def __init__(self):
        debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
        self._programs = find_program("initdb", "postgresql", debian).parent
        self._user = "nobody" if os.geteuid() == 0 else None  # the server refuses to run as root
        self._folder = Path(tempfile.mkdtemp(prefix="corpus-postgres-"))
        self._names = (f"test_{number}" for number in itertools.count())
        self.port = free_port()
        (self._folder / "password").write_text(PASSWORD)
        if self._user:
            for path in (self._folder, self._folder / "password"):
                shutil.chown(path, self._user)
        self._run("initdb", "-Ucorpus", "-Amd5", "--pwfile=password", "-EUTF8", "--no-locale", "-N")

    def start(self, settings="-c fsync=off"):
        options = f"-p {self.port} -h 127.0.0.1 -k '' {settings}"
        self._run("pg_ctl", "start", "--wait", "--log=log", "-o", options)

    @property
    def pid(self):
        return int((self._folder / "data" / "postmaster.pid").read_text().split()[0])

    def stop(self):
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def remove(self):
        self.stop()
        shutil.rmtree(self._folder)

    def url(self, name):
        return f"postgresql://corpus:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def new_database(self, name=None):
        """The URL of an empty database."""
        name = name or next(self._names)
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", self._folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True)
