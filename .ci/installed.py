"""Checks an installed copy, outside the checkout: it is whole, and its command and app work."""

import socket
import subprocess
import sys
import time
from importlib.metadata import files
from pathlib import Path
from urllib.error import URLError
from urllib.request import ProxyHandler, build_opener

from likertnorms.core.simulation.example import example_csv

COMMAND = Path(sys.executable).with_name("likertnorms")

installed = {str(path) for path in files("likertnorms")}
parts = ["app.py", "cli.py", "core", "hosting", "modules", "www"]
source = subprocess.check_output(["git", "-C", sys.argv[1], "ls-files", *parts], text=True).split()
missing = {f"likertnorms/{name}" for name in source} - installed
assert not missing, missing
assert not any(name.startswith(("core", "modules", "tests")) for name in installed)

Path("ratings.csv").write_bytes(example_csv())
subprocess.run([COMMAND, "norms", "ratings.csv", "--out", "results", "--report"], check=True)
assert Path("results/item_norms_rating.csv").read_text("utf-8-sig").startswith("item,N,M,SD,")

with socket.create_server(("127.0.0.1", 0)) as free:
    port = free.getsockname()[1]
with subprocess.Popen([COMMAND, "app", "--no-browser", "--port", str(port)]) as server:
    try:
        page = b""
        for _ in range(120):
            try:
                page = build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}").read()
                break
            except URLError:
                time.sleep(0.5)
        assert b"Try the example" in page
    finally:
        server.terminate()
