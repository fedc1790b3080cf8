"""Jobs for the tests. They live apart so that a worker can import them."""

import os
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import cached_property

import joblib
import numpy as np

from likertnorms.core import progress
from likertnorms.core.findings import InputError, Remedy


def wait(seconds=60):
    progress.report(f"pid {os.getpid()}", 0.25)
    time.sleep(seconds)
    return seconds


def wait_in_parallel():
    with tempfile.NamedTemporaryFile() as scratch, joblib.Parallel(2) as parallel:
        parallel(joblib.delayed(abs)(n) for n in range(4))
        progress.report(f"pid {os.getpid()} {scratch.name}")
        parallel(joblib.delayed(time.sleep)(60) for _ in range(2))


@dataclass(frozen=True)
class Result:
    first: object
    second: int

    @cached_property
    def doubled(self):
        return 2 * self.second


class Onlooker:
    """Fills a result's cached property while that is being pickled, as an output may."""

    def __reduce__(self):
        return int, (self.result.doubled,)


def refuse():
    raise InputError(
        "odd", "Is 99 a rating?", remedies=[Remedy("No", {"missing": ("99",)})], asks="scale"
    )


def fail(text):
    print(text, file=sys.stderr, flush=True)
    raise KeyError(text)


def hoard(mb):
    kept = np.ones(mb * 125_000)
    time.sleep(60)
    return kept
