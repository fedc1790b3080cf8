"""What the app allows its visitors: much on one's own computer, less on a public host."""

import math
import os
from dataclasses import dataclass, replace
from typing import Any

import psutil

from likertnorms.core import limits
from likertnorms.core.findings import InputError

MB = 1_000_000
_MEMORY_MB = psutil.virtual_memory().total // MB


@dataclass(frozen=True)
class Policy:
    public: bool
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
    public = _public or bool(hosts)
    policy = Policy(
        public=public,
        hosts=hosts,
        upload_mb=(limits.UPLOAD_MB if public else limits.UNPACKED_MB).most,
        jobs=3,
        jobs_per_visitor=2 if public else 3,
        job_seconds=600 if public else math.inf,
        job_memory_mb=min(4_000, _MEMORY_MB // 4) if public else _MEMORY_MB * 9 // 10,
    )
    changes: dict[str, Any] = {name: n for name in _NUMBERS if (n := _number(name))}
    return replace(policy, **changes)


def _number(name: str) -> int | None:
    variable = f"LIKERTNORMS_{name.upper()}"
    if not (text := os.environ.get(variable, "").strip()):
        return None
    if not text.isdecimal() or int(text) == 0:
        raise InputError(
            "bad_variable",
            "{variable} must be a whole number above 0, not {text:name}.",
            variable=variable,
            text=text,
        )
    return int(text)
