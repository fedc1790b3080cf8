import asyncio
import math
import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from likertnorms.core.findings import InputError
from likertnorms.hosting import jobs, policy, worker
from likertnorms.hosting.lane import Lane

pytestmark = pytest.mark.anyio


@pytest.fixture(scope="module")
def chores(helper):
    return helper("chores")


class Watched:
    """A job under way, and all that it has reported."""

    def __init__(self, job, visitor="ann"):
        self.seen = []
        self.task = asyncio.create_task(jobs.run(job, visitor=visitor, on_status=self.seen.append))

    async def process(self):
        await until(lambda: self.seen and self.seen[-1].message.startswith("pid"))
        return psutil.Process(int(self.seen[-1].message.split()[1]))


async def until(condition):
    async with asyncio.timeout(50):
        while not condition():
            await asyncio.sleep(0.02)


def ended(*processes):
    def has_ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return lambda: all(map(has_ended, processes))


async def test_a_job_runs_in_another_process_which_is_used_again(chores):
    first, second = [await jobs.run(os.getpid, visitor="ann") for _ in range(2)]
    assert first == second != os.getpid()


async def test_large_arguments_and_results_arrive_whole(chores):
    values = np.arange(3_000_000)
    assert np.array_equal(await jobs.run(partial(np.negative, values), visitor="ann"), -values)


async def test_a_result_may_fill_a_cached_property_while_it_is_sent(chores):
    onlooker = chores.Onlooker()
    onlooker.result = chores.Result(onlooker, 21)
    assert await jobs.run(partial(getattr, onlooker.result, "first"), visitor="ann") == 42


async def test_a_users_error_keeps_its_remedies(chores):
    with pytest.raises(InputError, match="Is 99 a rating") as caught:
        await jobs.run(chores.refuse, visitor="ann")
    assert caught.value.remedies[0].change == {"missing": ("99",)}
    assert caught.value.asks == "scale"


async def test_a_fault_is_logged_without_its_message(chores, caplog, capfd):
    with pytest.raises(jobs.JobError, match="fault in likertnorms") as caught:
        await jobs.run(partial(chores.fail, "P" + "017"), visitor="ann")
    assert "KeyError" in caplog.text
    assert "in fail" in caplog.text
    assert "P017" not in caplog.text + str(caught.value) + capfd.readouterr().err


async def test_a_killed_job_gives_a_message_and_the_next_one_runs(chores):
    job = Watched(chores.wait)
    (await job.process()).kill()
    with pytest.raises(jobs.JobError, match="stopped unexpectedly"):
        await job.task
    assert job.seen[-1].share == 0.25
    assert await jobs.run(partial(abs, -2), visitor="ann") == 2


async def test_cancelling_ends_the_job_its_own_processes_and_its_files(chores):
    job = Watched(chores.wait_in_parallel)
    process = await job.process()
    helpers, scratch = process.children(), Path(job.seen[-1].message.split(maxsplit=2)[2])
    assert len(helpers) >= 2
    assert scratch.exists()
    job.task.cancel()
    await until(ended(process, *helpers))
    await until(lambda: not scratch.parent.exists())


async def test_leaving_ends_that_visitors_jobs_only(chores):
    anns, bobs = Watched(chores.wait, "ann"), Watched(chores.wait, "bob")
    processes = await anns.process(), await bobs.process()
    jobs.leave("ann")
    await until(ended(processes[0]))
    assert anns.task.cancelled()
    assert not bobs.task.done()
    jobs.leave("bob")
    await until(ended(processes[1]))


async def test_the_time_limit_is_named(chores, monkeypatch):
    monkeypatch.setenv("LIKERTNORMS_JOB_SECONDS", "1")
    with pytest.raises(jobs.JobError, match="limit of 1 second"):
        await jobs.run(chores.wait, visitor="ann")


async def test_the_memory_limit_is_named(chores, monkeypatch):
    monkeypatch.setenv("LIKERTNORMS_JOB_MEMORY_MB", "300")
    with pytest.raises(jobs.JobError, match="limit of 300 MB"):
        await jobs.run(partial(chores.hoard, 300), visitor="ann")


async def test_long_jobs_queue_visibly_and_let_short_ones_by(chores, monkeypatch):
    monkeypatch.setenv("LIKERTNORMS_JOBS", "1")
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "SHORT_SECONDS", 0.2)
        first, second = Watched(chores.wait, "ann"), Watched(chores.wait, "bob")
        await until(lambda: any(not s.place for s in second.seen) and second.seen[-1].place == 1)
    assert "number 1 in the queue" in second.seen[-1].message
    assert await jobs.run(partial(abs, -2), visitor="cat") == 2
    first.task.cancel()
    process = await second.process()
    second.task.cancel()
    await until(ended(process))


async def test_spawned_workers_as_on_windows_and_macos(chores, monkeypatch):
    jobs.close()
    monkeypatch.setattr(worker, "START_METHOD", "spawn")
    monkeypatch.setattr(jobs, "_SPARES", 0)
    assert await jobs.run(partial(abs, -2), visitor="ann") == 2
    job = Watched(chores.wait)
    process = await job.process()
    job.task.cancel()
    await until(ended(process))


async def test_workers_end_with_a_server_that_is_killed():
    script = """
import asyncio, functools, os, time
from likertnorms.hosting import jobs, worker
worker._PRELOAD = "json"
async def main():
    print(await jobs.run(os.getpid, visitor=""), flush=True)
    await jobs.run(functools.partial(time.sleep, 60), visitor="")
asyncio.run(main())
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as server:
        process = psutil.Process(int(server.stdout.readline()))
        server.kill()
    await until(ended(process))


def test_workers_dont_run_the_servers_main_script_again(tmp_path):
    """Shiny Server's has no `if __name__ == "__main__"`."""
    (script := tmp_path / "adapter.py").write_text("""
import asyncio, functools
from likertnorms.hosting import jobs, worker
worker._PRELOAD = "json"
print(asyncio.run(jobs.run(functools.partial(abs, -2), visitor="")))
jobs.close()
""")
    assert subprocess.check_output([sys.executable, script], timeout=60).split() == [b"2"]


def test_only_a_public_host_limits_time(monkeypatch):
    assert policy.current().job_seconds == math.inf
    monkeypatch.setenv("LIKERTNORMS_HOSTS", "norms.example.org")
    assert policy.current().job_seconds == 600


def test_a_mistyped_limit_is_refused(monkeypatch):
    monkeypatch.setenv("LIKERTNORMS_JOBS", "two")
    with pytest.raises(InputError, match="LIKERTNORMS_JOBS must be a whole number"):
        policy.current()


def test_a_newcomer_goes_before_a_visitor_with_many_jobs(monkeypatch):
    monkeypatch.setenv("LIKERTNORMS_JOBS", "1")
    lane = Lane()
    anns = [lane.join("ann") for _ in range(5)]
    bobs = lane.join("bob")
    assert lane.place(bobs) == 1
    lane.leave(anns[0])
    assert lane.running == [bobs]


@given(st.lists(st.sampled_from("abc") | st.integers(0, 9), max_size=40))
def test_a_lane_keeps_its_limits_and_wastes_no_place(steps):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LIKERTNORMS_HOSTS", "norms.example.org")
        lane = Lane()
        for step in steps:
            if isinstance(step, str):
                lane.join(step)
            elif tickets := lane.running + lane.waiting:
                lane.leave(tickets[step % len(tickets)])
            running = [ticket.visitor for ticket in lane.running]
            assert len(running) <= 3
            assert all(running.count(visitor) <= 2 for visitor in running)
            assert len(running) == 3 or all(running.count(t.visitor) == 2 for t in lane.waiting)
