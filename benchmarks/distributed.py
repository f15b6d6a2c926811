"""A full ingest, locally and through workers: python -m benchmarks.distributed FOLDER_OR_ARCHIVE

It starts private servers with the compose file's settings, and a one-process worker per core.
The workers are up before the clock starts, as a service's are. Needs Linux and the test extra.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import yaml

from corpus import Corpus
from corpus.cores import core_count
from tests.corpora import COMMAND, query, tune, wait_until
from tests.postgres import PostgresServer
from tests.workers.cluster import RedisServer, children

_COMPOSE_FILE = Path(__file__).parents[1] / "docker-compose.yml"


def cpu_seconds(pid: int) -> float:
    """Of a process and its descendants, living or ended."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        own = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
        return own + sum(map(cpu_seconds, children(pid)))
    except OSError:
        return 0


def peak_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def ingest(path: Path, database: object, broker: str = "") -> tuple[float, float]:
    """The command's seconds on the clock and on the CPU."""
    environment = os.environ | {"CORPUS_DB": str(database), "CORPUS_BROKER": broker}
    started, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([*COMMAND, "ingest", path], env=environment, stdout=sys.stderr, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.monotonic() - started, sum(after[:2]) - sum(before[:2])


def start_workers(stack: ExitStack, database: str, broker: str) -> list[int]:
    environment = os.environ | {"CORPUS_DB": database, "CORPUS_BROKER": broker}
    pids = []
    for _ in range(core_count()):
        worker = subprocess.Popen([*COMMAND, "worker", "--concurrency=1"], env=environment)
        stack.callback(stack.enter_context(worker).terminate)
        pids.append(worker.pid)
    wait_until(lambda: all(map(children, pids)), seconds=300)
    return pids


def compare(path: Path, scratch: Path, stack: ExitStack) -> None:
    (scratch / "warm.mid").write_bytes(tune())
    ingest(scratch / "warm.mid", scratch / "warm.db")  # compiles, if need be
    local_seconds, local_cpu = ingest(path, scratch / "local.db")

    postgres, redis = PostgresServer(), RedisServer(scratch)
    services = yaml.safe_load(_COMPOSE_FILE.read_text())["services"]
    postgres.start(" ".join(services["postgres"]["command"][1:]))
    stack.callback(postgres.remove)
    redis.start()
    stack.callback(redis.stop)
    url = postgres.new_database()
    workers = start_workers(stack, url, redis.url)
    parts = {"workers": workers, "PostgreSQL": [postgres.pid], "Redis": [redis.pid]}
    before = {name: sum(map(cpu_seconds, pids)) for name, pids in parts.items()}
    seconds, command_cpu = ingest(path, url, redis.url)
    cpu = {name: sum(map(cpu_seconds, pids)) - before[name] for name, pids in parts.items()}
    cpu["ingest command"] = command_cpu

    with Corpus(url) as corpus:
        sizes = "SELECT count(*), sum(size), pg_database_size(current_database()) FROM sources"
        [(files, midi_bytes, stored_bytes)] = query(corpus, sizes)
    memory = max(peak_megabytes(child) for pid in workers for child in children(pid))
    stack.close()  # so that the report comes after the servers' last words
    print(f"{files:,} distinct files, {midi_bytes / 1e6:.0f} MB, on {core_count()} cores")
    print(f"Local: {local_seconds:.1f} s, and {local_cpu:.1f} s of CPU")
    print(f"Distributed: {seconds:.1f} s, and {sum(cpu.values()):.1f} s of CPU")
    print(f"Distributed / local: {seconds / local_seconds:.2f}")
    for name, used in cpu.items():
        print(
            f"  {name}: {1e3 * used / files:.2f} ms a file, {used / sum(cpu.values()):.0%} of CPU"
        )
    for name in ("PostgreSQL", "ingest command"):
        print(f"One core of {name} saturates at {cpu['workers'] / cpu[name]:.1f} worker processes")
    print(f"PostgreSQL holds {stored_bytes / files / 1e3:.1f} kB a file")
    print(f"A worker's process peaked at {memory:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", type=Path)
    path = parser.parse_args().path
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        compare(path, Path(scratch), stack)


if __name__ == "__main__":
    main()
