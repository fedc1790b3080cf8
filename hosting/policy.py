"""What the app allows its visitors: much on one's own computer, less on a public host."""

import math
import os
from dataclasses import dataclass, replace
from typing import Any

import psutil

from likertnorms.core import limits
from likertnorms.core.errors import InputError

MB = 1_000_000


@dataclass(frozen=True)
class Policy:
    hosts: tuple[str, ...]  # the names that visitors use, where a proxy stands in between
    upload_mb: int
    jobs: int  # long jobs at once, with as many short ones beside them
    jobs_per_visitor: int
    job_seconds: float
    job_memory_mb: int


_NUMBERS = ("upload_mb", "jobs", "jobs_per_visitor", "job_seconds", "job_memory_mb")
_public = False


def go_public() -> None:
    """Apply a public host's limits from now on, as other computers can reach the app."""
    global _public
    _public = True


def current() -> Policy:
    """The defaults, with any changes from LIKERTNORMS_* environment variables."""
    hosts = tuple(os.environ.get("LIKERTNORMS_HOSTS", "").lower().replace(",", " ").split())
    memory_mb = psutil.virtual_memory().total // MB
    policy = Policy(hosts, limits.UPLOAD_MB.most, 3, 3, math.inf, memory_mb * 9 // 10)
    if hosts or _public:
        policy = replace(
            policy, jobs_per_visitor=2, job_seconds=600, job_memory_mb=min(4_000, memory_mb // 4)
        )
    changes: dict[str, Any] = {name: n for name in _NUMBERS if (n := _number(name))}
    return replace(policy, **changes)


def _number(name: str) -> int | None:
    variable = f"LIKERTNORMS_{name.upper()}"
    if not (text := os.environ.get(variable, "").strip()):
        return None
    if not text.isdecimal() or int(text) == 0:
        raise InputError(f"{variable} must be a whole number above 0, not '{text}'.")
    return int(text)
