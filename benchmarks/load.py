"""A bounded load test, against a server that it starts on loopback and stops again.

python benchmarks/load.py [crowd] [neighbour] [visits]
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from common import SEVEN, print_table, ratings, seconds
from visitor import TABLE, Server, Visitor, server

from likertnorms.core import fit_norms
from likertnorms.core.export.tables import csv_bytes
from likertnorms.core.simulation.ratings import simulate_ratings

Rows = Iterator[tuple[str, str]]


def own_study(n: int) -> tuple[bytes, bytes]:
    """A visitor's own file of 2,500 ratings, and the norms that the library gives for it."""
    frame = simulate_ratings(100, 101, 25, SEVEN, participant_sd=0.6, seed=n).frame
    frame["item"] = f"visitor{n}-" + frame["item"].astype(str)
    return frame.to_csv(index=False).encode(), csv_bytes(fit_norms(frame, review=True).items)


def visit(url: str, study: tuple[bytes, bytes]) -> float:
    """Load, fit, draw and download, in so many seconds."""
    start = time.perf_counter()
    with Visitor(url) as visitor:
        visitor.upload("ratings.csv", study[0])
        assert visitor.norms() == study[1], "A visitor did not get their own norms."
        visitor.wait_for_figure()
        return time.perf_counter() - start


def crowd(host: Server, n: int = 20) -> Rows:
    studies = [own_study(k) for k in range(n)]
    with ThreadPoolExecutor(n) as pool:
        times = list(pool.map(visit, [host.url] * n, studies))
    yield f"{n} visitors at once: got their own norms, byte for byte", f"{len(times)} of {n}"
    yield "… whole visit, median and slowest", f"{np.median(times):.1f} s, {max(times):.1f} s"


def neighbour(host: Server) -> Rows:
    """From the upload of the large file until both of its fits have ended."""
    frame = ratings("large")
    large = frame.to_csv(index=False).encode()

    def fit_large() -> None:
        with Visitor(host.url) as visitor:
            visitor.upload("large.csv", large)
            assert visitor.norms().count(b"\n") == 40_001
            visitor.wait_for_figure()
            visitor.until(lambda: visitor.values.get("norms-items-sds_table-link"))

    with Visitor(host.url) as visitor, ThreadPoolExecutor(1) as pool:
        visitor.upload("ratings.csv", own_study(0)[0])
        visitor.norms()

        def turn_page() -> None:
            before = visitor.text(f"{TABLE}-rows")
            visitor.set(f"{TABLE}-turn", "0" if "16–30 of" in before else "1")
            visitor.until(lambda: visitor.text(f"{TABLE}-rows") != before)

        probes: dict[str, Callable[[], object]] = {
            "the page loads": lambda: visitor.get(""),
            "a table turns its page": turn_page,
            "a new visitor's page comes alive": lambda: Visitor(host.url).close(),
        }
        times: dict[str, list[float]] = {name: [] for name in probes}
        fitting = pool.submit(fit_large)
        while not fitting.done():
            for name, probe in probes.items():
                times[name].append(1000 * seconds(probe, repeats=1))
                time.sleep(0.05)
        fitting.result()
    for name, ms in times.items():
        yield (
            f"While another fits {len(frame):,} ratings, {name}",
            f"{np.percentile(ms, 95):.0f} ms at the 95th percentile; "
            f"median {np.median(ms):.0f}, slowest {max(ms):.0f}, of {len(ms)}",
        )


def footprint(host: Server) -> dict[str, float]:
    time.sleep(8)  # for the last jobs to stop, and the server to tidy up
    family = host.process.children(recursive=True)
    return {
        "server's memory, MB": host.process.memory_info().rss / 1e6,
        "workers' own memory, MB": sum(one.memory_full_info().uss for one in family) / 1e6,
        "processes": 1 + len(family),
        "open files and sockets": host.process.num_fds(),
        "temporary files and folders": len(list(host.temporary.rglob("*"))),
    }


def visits(host: Server, n: int = 200) -> Rows:
    studies = [own_study(k) for k in range(10)]
    before = footprint(host)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda k: visit(host.url, studies[k % 10]), range(n)))
    for name, after in footprint(host).items():
        yield f"Before and after {n} visits: {name}", f"{before[name]:.0f}, {after:.0f}"


def measure(names: list[str]) -> Rows:
    for name in names:
        with tempfile.TemporaryDirectory() as folder, server(Path(folder)) as host:
            visit(host.url, own_study(0))  # so that start-up isn't counted
            yield from PARTS[name](host)
            assert not (log := host.log.read_text()), log


PARTS: dict[str, Callable[[Server], Rows]] = {f.__name__: f for f in (crowd, neighbour, visits)}


def main() -> None:
    print_table(["Check", "Result"], measure(sys.argv[1:] or list(PARTS)))


if __name__ == "__main__":
    main()
