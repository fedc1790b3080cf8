import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event
from unittest.mock import AsyncMock

import pytest
from shiny import App, ui
from starlette.requests import Request
from starlette.testclient import TestClient

from likertnorms.hosting import jobs
from likertnorms.modules import download


def server(input, output, session):
    download.download_server("file", "<b>.csv", lambda: partial(bytes))


def next_with(socket, key):
    while not (message := socket.receive_json()).get(key):
        pass
    return message[key]


@pytest.mark.parametrize("where", ["in the page", "in the browser's list"])
def test_a_slow_download_shows_progress_and_can_be_cancelled(monkeypatch, where):
    stopped, gone = Event(), AsyncMock(return_value=False)

    async def slow(call, *, visitor, on_status):
        on_status(jobs.Status("Writing", 0.42))
        try:
            await asyncio.sleep(30)  # only a failing test waits for this
        except asyncio.CancelledError:
            stopped.set()
            raise
        return call()

    monkeypatch.setattr(jobs, "run", slow)
    monkeypatch.setattr(Request, "is_disconnected", gone)
    monkeypatch.setattr(download, "NOTICE_AFTER", 0)
    with (
        TestClient(App(ui.page_fluid(download.download_ui("file", "File")), server)) as client,
        client.websocket_connect("/websocket/") as socket,
        ThreadPoolExecutor(1) as pool,
    ):
        socket.send_json({"method": "init", "data": {".clientdata_output_file-link_hidden": False}})
        response = pool.submit(client.get, next_with(socket, "values")["file-link"])
        notice = next_with(socket, "notification")["message"]["html"]
        assert "Preparing &lt;b&gt;.csv" in notice
        assert 'aria-valuenow="40"' in notice
        if where == "in the page":
            button = re.search('data-input="(.*?)"', notice)[1]
            socket.send_json({"method": "update", "data": {button: ""}})
        else:
            gone.return_value = True
        assert response.result().status_code == 409
        assert stopped.wait(30)
        assert next_with(socket, "notification")["type"] == "remove"
