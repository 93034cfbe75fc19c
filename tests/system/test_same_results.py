"""Every long job gives one process's result on two cores, on a cluster, and when resumed."""

import json
import operator
import os
import socket
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

import actr_parse
from actr_parse import InputError
from actr_parse.jobs import JobError, local, long_job, resume, run_parts

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def start_cluster(tmp_path_factory, until):
    """Start a scheduler and workers, in an empty folder and with a cache of their own."""
    distributed = pytest.importorskip("distributed")
    processes, clients = [], []

    def run(workers):
        folder = tmp_path_factory.mktemp("cluster")
        env = os.environ | {"ACTR_PARSE_CACHE": str(folder), "TMPDIR": str(folder)}

        def dask(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            with (folder / f"{len(processes)}.log").open("w") as log:
                processes.append(subprocess.Popen(command, cwd=folder, env=env, stderr=log))
            return processes[-1]

        scheduler = dask("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        file = folder / "scheduler.json"
        until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        started = [dask("worker", address, "--no-nanny", "--nthreads", "1") for _ in range(workers)]
        clients.append(distributed.Client(address, set_as_default=False))
        clients[-1].wait_for_workers(workers, timeout=120) if workers else None
        return SimpleNamespace(
            address=address, client=clients[-1], scheduler=scheduler, workers=started
        )

    yield run
    for client in clients:
        client.close()
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def cluster(start_cluster):
    return start_cluster(2)


@pytest.fixture
def done_here(monkeypatch):
    """For each stage that runs in this process, how many parts it had to do."""
    counts, here = [], local.in_this_process
    monkeypatch.setattr(local, "in_this_process", lambda *a: counts.append(len(a[1])) or here(*a))
    return counts


def test_on_two_cores(cases, name, monkeypatch):
    monkeypatch.setattr("actr_parse.fitting.nuts.THREADED_OPERATIONS", 0)
    cases.check(name, jobs=2)


@pytest.fixture(scope="module")
def stopped(cases, tmp_path_factory):
    """The cache that another process left, in which sets have another order."""
    cache = tmp_path_factory.mktemp("stopped")
    env = os.environ | {"ACTR_PARSE_CACHE": str(cache), "PYTHONHASHSEED": "1"}
    ended = subprocess.run(
        [sys.executable, cases.script], cwd=cases.folder, env=env, capture_output=True, text=True
    )
    assert ended.returncode == 9, ended.stderr
    return SimpleNamespace(cache=cache, messages=ended.stderr)


def test_no_library_warns_in_any_job(stopped):
    assert "Warning" not in stopped.messages


def test_resumed_from_another_process(cases, name, stopped, done_here, monkeypatch, capsys):
    cases.alone(name)
    done_here.clear()
    monkeypatch.setenv("ACTR_PARSE_CACHE", str(stopped.cache))
    monkeypatch.setattr(resume.SavedFiles, "discard", lambda _: None)  # some cases share parts
    monkeypatch.setattr(resume.SavedParts, "add", _only_a_whole_stage)
    cases.check(name, jobs=1)
    assert "resuming" in capsys.readouterr().err
    assert 0 in done_here


def _only_a_whole_stage(self, number, result):
    assert len(self.parts) == 1, f"part {number} of {len(self.parts)} was done again"


def test_on_a_cluster(cases, name, cluster, done_here):
    cases.alone(name)
    done_here.clear()
    cases.check(name, cluster=cluster.address)
    assert not done_here


def test_the_command_takes_an_address(cli, cluster, done_here):
    there = cli("parse", "The dog barked.", "--cluster", cluster.address)
    assert not done_here
    assert there == cli("parse", "The dog barked.")


def test_a_workers_input_error_reaches_the_user(cluster):
    with pytest.raises(InputError, match="no such memory file"), long_job(cluster.client):
        run_parts(actr_parse.memory.store.load_memory, ["absent.memory"], 1, "Loading")


def test_workers_with_other_code_are_refused(cluster, monkeypatch):
    monkeypatch.setattr("actr_parse.jobs.cluster.code_version", lambda: "another")
    with pytest.raises(InputError, match="another version"):
        actr_parse.parse("The dog barked.", cluster=cluster.client)


def _after_the_first_part(monkeypatch, action):
    pending = [action]
    monkeypatch.setattr(resume.SavedParts, "add", lambda *_: pending and pending.pop()())


def test_a_worker_killed_mid_job_loses_nothing(cluster, sentences, monkeypatch):
    text, victim, had = sentences * 4, cluster.workers[0], []
    wanted, pids = actr_parse.parse(text), cluster.client.run(os.getpid)

    def kill():
        busy = cluster.client.processing()
        had.extend(task for worker in busy if pids[worker] == victim.pid for task in busy[worker])
        victim.kill()

    _after_the_first_part(monkeypatch, kill)
    assert actr_parse.parse(text, cluster=cluster.address) == wanted
    assert had and victim.poll() is not None


def test_a_lost_scheduler_ends_the_job(start_cluster, monkeypatch):
    cluster = start_cluster(1)
    cluster.client.close()
    _after_the_first_part(monkeypatch, cluster.scheduler.kill)
    with pytest.raises(JobError, match="scheduler was lost"), long_job(cluster.address):
        run_parts(time.sleep, [0.2] * 50, 1, "Sleeping")


def test_a_scheduler_that_does_not_answer(cli, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("actr_parse.jobs.cluster.CONNECT_S", 1)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        ended = cli("parse", "Dogs bark.", "--cluster", f"127.0.0.1:{silent.getsockname()[1]}")
    assert ended.status == 2
    assert "no dask scheduler answered" in ended.err and ended.err.count("\n") == 1


@pytest.mark.parametrize("address", ["", "nonsense://127.0.0.1:0", "tcp://127.0.0.1:port"])
def test_what_is_no_address(cli, address):
    pytest.importorskip("distributed")
    ended = cli("parse", "Dogs bark.", "--cluster", address)
    assert ended.status == 2 and "tcp://HOST:8786" in ended.err


def test_without_the_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "actr_parse.jobs.cluster", raising=False)
    ended = cli("parse", "Dogs bark.", "--cluster", "nonsense://")
    assert ended.status == 2 and "'.[cluster]'" in ended.err


def test_unasked_only_long_work_is_spread(monkeypatch):
    monkeypatch.setattr(local, "cores", lambda: 2)
    monkeypatch.setattr("multiprocessing.parent_process", lambda: None)
    assert set(run_parts(operator.call, [os.getpid] * 3, None, "Working")) == {os.getpid()}
    assert local.jobs_that_pay(0.5) == 1
    assert local.jobs_that_pay(100) == 2
    monkeypatch.setattr(local, "jobs_that_pay", lambda seconds: 2)
    first, *others = run_parts(operator.call, [os.getpid] * 3, None, "Working")
    assert first == os.getpid() not in others
