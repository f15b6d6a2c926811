import multiprocessing

from corpus.pool import parallel_map


def test_results_come_in_the_order_of_their_tasks():
    assert list(parallel_map(abs, range(0, -20, -1), jobs=3)) == list(range(20))


def test_out_of_order_a_long_task_holds_up_no_other():
    last_has_run = multiprocessing.get_context("fork").Event()

    def run(task):
        if task == 19:
            last_has_run.set()
        return task if task or last_has_run.wait(30) else "gave up"

    assert set(parallel_map(run, range(20), jobs=2, in_order=False)) == set(range(20))
