import os
import socket
import sys
import time

import pytest

from iggp.runtime import jobs
from iggp.runtime.errors import InputError


@pytest.fixture(scope="module")
def scheduler():
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "processes": False, "protocol": "tcp://", "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", **options) as cluster:
        yield cluster.scheduler_address


@pytest.mark.parametrize("workers", [1, 2])
def test_each_job_comes_back_with_its_result(workers):
    told = []
    pairs = jobs.run(abs, [-1, -2, -2], workers=workers, progress=lambda *count: told.append(count))
    assert sorted(pairs) == [(-2, 2), (-2, 2), (-1, 1)]
    assert told == [(0, 3), (1, 3), (2, 3), (3, 3)]


def test_several_workers_are_other_processes():
    assert os.getpid() not in dict(jobs.run(lambda _: os.getpid(), [1, 2], workers=2)).values()


def test_a_worker_that_has_grown_is_replaced_without_a_warning(recwarn):
    def grow(_):
        if hasattr(sys, "kept"):  # the pool measures a worker after its first job, and again a second later
            sys.kept = b"x" * 320_000_000
            time.sleep(1.1)
        else:
            sys.kept = b""
        return os.getpid()

    workers = dict(jobs.run(grow, range(5), workers=2))
    assert sorted(workers) == list(range(5))
    assert len(set(workers.values())) > 2
    assert not [each for each in recwarn if "worker" in str(each.message)]


def test_a_cluster_gives_the_same_results(scheduler):
    assert sorted(jobs.run(abs, [-1, -2, -2], scheduler=scheduler)) == [(-2, 2), (-2, 2), (-1, 1)]


def test_an_error_on_the_cluster_reaches_the_caller(scheduler):
    def fail(message):
        raise InputError(message)

    with pytest.raises(InputError, match="bad file"):
        list(jobs.run(fail, ["bad file"], scheduler=scheduler))


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(jobs, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(InputError, match=f"no Dask scheduler answers at {address}"):
            list(jobs.run(abs, [1], scheduler=address))
