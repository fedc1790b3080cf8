"""Jobs for the tests. They live apart so that a worker can import them."""

import os
import sys
import tempfile
import time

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
