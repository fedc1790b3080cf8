import asyncio
from functools import partial
from itertools import count

import pytest
from shiny import reactive, render
from shiny.testserver import test_server as serve

from likertnorms.core.findings import InputError, Remedy
from likertnorms.hosting import jobs
from likertnorms.modules import background
from likertnorms.modules.background import Job, JobCache
from likertnorms.modules.job_card import job_server
from likertnorms.modules.wiring import on


def square(n):
    if n < 0:
        raise InputError(
            "negative", "<b>negative</b> {option.header_row}", remedies=[Remedy("Use 4", {"n": 4})]
        )
    return n * n


class Bench:
    """Two jobs in one cache, whose work ends only when the test says so."""

    def __init__(self):
        self.started, self.stopped, self.remedies = [], [], []
        self.released, self.ticks = set(), count()

    async def run(self, call, *, visitor, on_status):
        (n,) = call.args
        self.started.append(n)
        on_status(jobs.Status(f"Squaring {n}", 0.5))
        try:
            while n not in self.released:
                await asyncio.sleep(0)
        except asyncio.CancelledError:
            self.stopped.append(n)
            raise
        return call()

    def change(self, **changes):
        self.remedies.append(changes)

    def server(self, input, output, session):
        cache = JobCache(keep=2)
        job = job_server("job", lambda: partial(square, 0 + input.n()), cache, self.change)
        other = Job(lambda: partial(square, input.other()), cache)

        empty = JobCache()
        job_server("later", lambda: partial(square, input.m()), when_seen=True)
        on(input.join, lambda _: Job(lambda: partial(square, 7), empty))

        @render.text
        def shown():
            return f"{job.value()} {other.value()}"

        @reactive.effect
        def _tick():
            input.tick()

    def set(self, finish=None, **inputs):
        self.released.add(finish)
        self.session.set_inputs(**inputs)
        for _ in range(3):
            self.session.set_inputs(tick=next(self.ticks))
        return self.session.get_output("shown").value

    def state(self):
        return self.session.get_output("job-state").value["html"]


@pytest.fixture
def bench(monkeypatch):
    bench = Bench()
    monkeypatch.setattr(jobs, "run", bench.run)
    monkeypatch.setattr(background, "REFRESH", 0)
    with serve(bench.server) as bench.session:
        yield bench


def test_a_result_goes_the_moment_its_call_changes(bench):
    assert bench.set(n=2, finish=2) == "4 None"
    assert bench.set(n=3) == "None None"
    assert bench.set(n=5, finish=3) == "None None"
    assert bench.set(finish=5) == "25 None"


def test_work_that_nobody_wants_is_stopped(bench):
    bench.set(n=2)
    bench.set(n=3)
    assert (bench.started, bench.stopped) == ([2, 3], [2])


def test_progress_reaches_the_page(bench):
    bench.set(n=2)
    assert "Squaring 2" in bench.session.get_output("job-progress").value["html"]


def test_recent_results_come_back_without_work(bench):
    for n in (2, 3, 2, 4, 3, 2):
        assert bench.set(n=n, finish=n) == f"{n * n} None"
    assert bench.started == [2, 3, 4, 2]


def test_two_jobs_share_one_run(bench):
    bench.set(other=3)
    bench.set(n=3)
    assert bench.set(finish=3) == "9 9"
    assert bench.started == [3]


def test_cancel_stops_the_work_until_it_is_asked_for_again(bench):
    bench.set(n=2)
    assert bench.set(**{"job-cancel": "1"}) == "None None"
    assert bench.stopped == [2]
    assert "Cancelled" in bench.state()
    assert bench.set(finish=2, **{"job-start": "1"}) == "4 None"


def test_a_cancelled_call_runs_when_it_is_chosen_again(bench):
    bench.set(n=2)
    bench.set(**{"job-cancel": "1"})
    assert bench.set(other=2, finish=2) == "4 4"  # another job may want it
    bench.set(n=3)
    bench.set(**{"job-cancel": "2"})
    bench.set(n=2)
    assert bench.set(n=3, finish=3) == "9 4"


def test_a_job_may_join_a_cache_later(bench):
    bench.set(join=1)
    assert bench.started == [7]


def test_a_job_that_waits_to_be_seen_goes_on_out_of_sight(bench):
    def hide(hidden):
        bench.session.set_inputs(**{".clientdata_output_later-state_hidden": hidden})
        bench.set()

    hide(True)
    bench.set(m=6)
    assert bench.started == []
    hide(False)
    hide(True)
    assert (bench.started, bench.stopped) == ([6], [])
    bench.set(m=8)
    assert (bench.started, bench.stopped) == ([6], [6])


def test_an_error_is_text_with_its_remedies(bench):
    bench.set(n=-1, finish=-1)
    assert "&lt;b&gt;negative" in bench.state()
    assert "“Header row”" in bench.state()
    assert "Use 4" in bench.state()
    bench.set(**{"job-remedy": "0"})
    assert bench.remedies == [{"n": 4}]


def test_a_fault_in_the_page_is_a_message_and_the_session_lives(bench):
    bench.set(n="private")
    assert "fault in likertnorms" in bench.state()
    assert bench.set(n=2, finish=2) == "4 None"
