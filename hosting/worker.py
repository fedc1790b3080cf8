"""A child process that runs one job after another, and can be stopped at any moment.

Messages are pickled straight onto a socket. That gives up the interpreter's lock every 64 kB, so
a thread can pass a large table without stalling the server. Each worker has a socket of its
own, unlike those of a library's pool, so one can be killed or retired without harming the others.
"""

import importlib
import multiprocessing
import os
import pickle
import shutil
import signal
import socket
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import is_dataclass
from importlib.machinery import ModuleSpec
from io import BufferedIOBase
from typing import Any, Literal

import psutil

from likertnorms.core import progress
from likertnorms.core.findings import UserError

Outcome = tuple[Literal["result", "refused", "time", "memory", "fault", "died"], Any]
_PRELOAD = "likertnorms.hosting.preload"
# Forking from a process that has imported everything takes milliseconds, but is safe only on Linux.
# That process listens on a socket in the temporary folder, and a socket's path must be short.
_CAN_FORK = sys.platform == "linux" and len(os.fsencode(tempfile.gettempdir())) <= 75
START_METHOD = "forkserver" if _CAN_FORK else "spawn"


class Worker:
    """The server's end. Starting, `call` and `close` block, so they belong in a thread."""

    def __init__(self) -> None:
        # multiprocessing would run the server's main script again in each worker. Shiny Server's
        # starts a server, and no job needs any. A main module of this name is left alone.
        sys.modules["__main__"].__spec__ = ModuleSpec("__main__", None)
        context: Any = multiprocessing.get_context(START_METHOD)
        if START_METHOD == "forkserver":
            context.set_forkserver_preload([_PRELOAD])
        self._folder = tempfile.mkdtemp(prefix="likertnorms-")
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._child = context.Process(target=_work, args=(theirs, self._folder), daemon=True)
            self._child.start()
        self._process = psutil.Process(self._child.pid)
        self._children: list[psutil.Process] = []  # remembered, as a dead process lists no children
        self.has_children = False  # its last job left processes behind

    def call(self, job: Callable[[], Any], listener: progress.Listener) -> Outcome:
        try:
            with self._socket.makefile("rwb") as stream:
                _send(stream, job)
                while (message := pickle.load(stream))[0] == "progress":
                    listener(*message[1])
                outcome, self.has_children = message
                return outcome
        except (EOFError, OSError, pickle.UnpicklingError):
            return "died", None
        except Exception as error:
            return "fault", describe(error)

    def is_alive(self) -> bool:
        return self._child.is_alive()

    def memory(self) -> int:
        """Bytes in use by the worker and its child processes, as last found."""
        total = 0
        for process in [self._process, *self._children]:
            with suppress(psutil.Error):
                total += process.memory_info().rss
        return total

    def find_children(self) -> None:
        """The processes that a job has started. This reads the whole system's list."""
        with suppress(psutil.Error):
            self._children = self._process.children(recursive=True) or self._children

    def stop(self) -> None:
        self.find_children()
        _terminate([self._process, *self._children])

    def close(self) -> None:
        """After `stop`."""
        self._child.join()
        self._socket.close()
        shutil.rmtree(self._folder, ignore_errors=True)


def describe(error: BaseException) -> str:
    """An exception's type and frames, for a log. Its message may quote someone's data."""
    return "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__


def _terminate(processes: list[psutil.Process]) -> None:
    # Not kill(): joblib's tracker outlives this signal just long enough to free shared memory.
    for process in processes:
        with suppress(psutil.Error):
            process.terminate()


class _Pickler(pickle.Pickler):
    """Pickles a copy of each result's attributes, since meanwhile the server's own thread may add
    to them by filling a cached property."""

    def reducer_override(self, one: Any) -> Any:
        if not (is_dataclass(type(one)) or type(one).__module__.startswith("likertnorms.")):
            return NotImplemented
        return tuple(dict(x) if isinstance(x, dict) else x for x in one.__reduce_ex__(5))


def _send(stream: BufferedIOBase, message: object) -> None:
    _Pickler(stream, protocol=5).dump(message)
    stream.flush()


def _work(connection: socket.socket, folder: str) -> None:
    """The worker process: set up, then run jobs until it is stopped."""
    multiprocessing.current_process().daemon = False  # a daemon may not start joblib's processes
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the server
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    tempfile.tempdir = os.environ["TMPDIR"] = folder  # a stopped job can't tidy up after itself
    with open(os.devnull, "w") as nowhere:  # libraries' warnings may quote data
        os.dup2(nowhere.fileno(), 1)
        os.dup2(nowhere.fileno(), 2)
    threading.Thread(target=_end_with_server, args=(folder,), daemon=True).start()
    importlib.import_module(_PRELOAD)
    connection.setblocking(True)
    stream = connection.makefile("rwb")
    with progress.listening(lambda *report: _send(stream, ("progress", report))):
        while True:
            _send(stream, (_attempt(stream), bool(multiprocessing.active_children())))


def _attempt(stream: BufferedIOBase) -> Outcome:
    try:
        return "result", pickle.load(stream)()
    except UserError as error:
        return "refused", error
    except MemoryError:
        return "memory", None
    except Exception as error:
        return "fault", describe(error)


def _end_with_server(folder: str) -> None:
    server = multiprocessing.parent_process()
    assert server is not None
    server.join()
    shutil.rmtree(folder, ignore_errors=True)
    me = psutil.Process()
    _terminate([*me.children(recursive=True), me])
