"""A server of our own on loopback, and visitors who speak Shiny's protocol as a browser would."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

import psutil
from websockets.sync.client import connect

PATIENCE = 120  # seconds, after which anything awaited counts as failed
UPLOAD = "norms-loading-source-upload"
DOWNLOAD = "norms-overview-items-link"
TABLE = "norms-items-table"
FIGURE = "norms-items-raw_mean_sd-image"
# What a visitor has on show between choosing a file and reading the norms.
ON_SHOW = re.compile(r' id="(norms-(?:stage|loading|overview|fit|sds|items)[\w-]*)"')


@dataclass(frozen=True)
class Server:
    url: str
    process: psutil.Process
    temporary: Path  # its folder for temporary files
    log: Path

    def workers(self) -> list[psutil.Process]:
        """Forked workers are grandchildren of the server, and spawned ones its children."""
        children = self.process.children()
        forked = [one for one in self.process.children(recursive=True) if one not in children]
        return forked or children


@contextmanager
def server(folder: Path, **limits: str) -> Iterator[Server]:
    """`likertnorms app` on a free port, set up as a public host."""
    (temporary := folder / "temporary").mkdir(parents=True)
    settings = {f"LIKERTNORMS_{name.upper()}": value for name, value in limits.items()}
    environment = os.environ | {"TMPDIR": str(temporary), "LIKERTNORMS_HOSTS": "localhost"}
    program = Path(sys.executable).with_name("likertnorms")
    with (
        open(folder / "log", "w") as log,
        subprocess.Popen(
            [program, "app", "--port", "0", "--no-browser"],
            cwd=folder,
            env=environment | settings,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        ) as process,
    ):
        try:
            assert process.stdout
            greeting = process.stdout.readline()
            assert greeting, (folder / "log").read_text()
            yield Server(
                greeting.split()[-1], psutil.Process(process.pid), temporary, Path(log.name)
            )
        finally:
            process.terminate()


class Visitor:
    """One open tab. `values` holds what each output shows now."""

    def __init__(self, url: str):
        self.url, self.values = url, dict[str, Any]()
        self._cookies = HTTPCookieProcessor()
        self._http = build_opener(ProxyHandler({}), self._cookies)
        self._replies: dict[int, Any] = {}
        page, where = self.get("").decode(), urlsplit(url)
        self.assets = re.findall(r'<(?:script src|link href)="(?!data:)([^"]+)"', page)
        connection = connect(
            f"ws://{where.netloc}{where.path}websocket/",
            sock=socket.create_connection((where.hostname, where.port)),
            additional_headers={
                "Origin": f"http://{where.netloc}",
                "Cookie": "; ".join(f"{c.name}={c.value}" for c in self._cookies.cookiejar),
            },
            open_timeout=PATIENCE,
            max_size=None,
            max_queue=100_000,
        )
        self._open = ExitStack()
        self._socket = self._open.enter_context(connection)
        inputs: dict[str, Any] = {f"{TABLE}-search": "", f"{FIGURE}_size": [560, 1]}
        inputs |= {f".clientdata_output_{id}_hidden": False for id in ON_SHOW.findall(page)}
        self._socket.send(json.dumps({"method": "init", "data": inputs}))
        self.until(lambda: self.values.get("norms-stage"))

    def __enter__(self) -> "Visitor":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._open.close()

    def get(self, path: str, body: bytes | None = None) -> bytes:
        with self._http.open(Request(self.url + path, body), timeout=PATIENCE) as response:
            return response.read()

    def set(self, name: str, value: Any) -> None:
        self._socket.send(json.dumps({"method": "update", "data": {name: value}}))

    def text(self, output: str) -> str:
        return (self.values.get(output) or {}).get("html", "")

    def upload(self, name: str, data: bytes) -> None:
        job = self._ask("uploadInit", [{"name": name, "size": len(data), "type": "text/csv"}])
        self.get(job["uploadUrl"], data)
        self._ask("uploadEnd", job["jobId"], UPLOAD)

    def norms(self) -> bytes:
        """Wait for the fit, and download the item norms."""
        return self.get(self.until(lambda: self.values.get(DOWNLOAD)))

    def wait_for_figure(self) -> None:
        self.until(lambda: self.values[FIGURE]["state"] == "drawn")

    def until(self, condition: Callable[[], Any]) -> Any:
        """Take in the server's messages until `condition()` gives something."""
        deadline = time.monotonic() + PATIENCE
        while not (found := condition()):
            try:
                message = json.loads(self._socket.recv(deadline - time.monotonic()))
            except TimeoutError as error:
                error.add_note(
                    f"On show: { {k: str(v)[:300] for k, v in self.values.items() if v} }"
                )
                raise
            assert not message.get("errors"), message["errors"]
            self.values |= message.get("values", {})
            if reply := message.get("response"):
                self._replies[reply["tag"]] = reply
        return found

    def _ask(self, method: str, *arguments: Any) -> Any:
        tag = len(self._replies)
        self._socket.send(json.dumps({"method": method, "args": arguments, "tag": tag}))
        reply = self.until(lambda: self._replies.get(tag))
        assert "error" not in reply, reply["error"]
        return reply["value"]
