import multiprocessing

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from corpus import cores
from corpus.pool import Pool, parallel_map
from tests.corpora import write_files


def test_results_come_in_the_order_of_their_tasks():
    assert list(parallel_map(abs, range(0, -20, -1), jobs=3)) == list(range(20))


def test_out_of_order_a_long_task_holds_up_no_other():
    last_has_run = multiprocessing.get_context("fork").Event()

    def run(task):
        if task == 19:
            last_has_run.set()
        return task if task or last_has_run.wait(30) else "gave up"

    assert set(parallel_map(run, range(20), jobs=2, in_order=False)) == set(range(20))


@pytest.mark.parametrize(
    ("membership", "files", "count"),
    [
        ("0::/", {"cpu.max": b"max 100000"}, 64),
        ("0::/", {"cpu.max": b"250000 100000"}, 3),
        ("0::/pod/box", {"pod/cpu.max": b"50000 100000", "pod/box/cpu.max": b"max 100000"}, 1),
        ("3:cpu:/hidden", {"cpu/cpu.cfs_quota_us": b"2000", "cpu/cpu.cfs_period_us": b"1000"}, 2),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": b"-1", "cpu/cpu.cfs_period_us": b"1000"}, 64),
    ],
)
def test_a_quota_bounds_the_default_jobs(tmp_path, monkeypatch, membership, files, count):
    write_files(tmp_path, files | {"membership": membership.encode()})
    monkeypatch.setattr(cores, "_GROUPS", tmp_path)
    monkeypatch.setattr(cores, "_MEMBERSHIPS", tmp_path / "membership")
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    assert Pool(abs).jobs == count


def test_a_worker_computes_on_one_thread():
    with threadpool_limits(2):
        [libraries] = parallel_map(lambda _: threadpool_info(), [np.ones(1)])
    assert {library["num_threads"] for library in libraries} == {1}
