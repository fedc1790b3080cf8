import asyncio
import gc
import inspect
import json
import logging
import sys
import traceback
from importlib import import_module
from unittest.mock import Mock

import pytest
from shiny import App, reactive, render, ui
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from likertnorms.hosting import connection, logs, policy, upkeep
from likertnorms.hosting.guards import guarded

LOCAL = "127.0.0.1:8000"
SHINYS_OWN = {name: getattr(import_module(owner), name) for owner, name in upkeep.REPLACEMENTS}


def server(input):
    @render.text
    def echo():
        return str(input.file())


@pytest.fixture
def client(monkeypatch):
    """Calls the app directly, as if it listened at `address`. No socket is opened."""
    monkeypatch.setattr(policy, "_public", False)
    monkeypatch.setattr(logs, "withhold_messages", lambda: None)
    app = guarded(App(ui.page_fluid(ui.output_text("echo")), server))
    return lambda address=LOCAL: TestClient(app, base_url=f"http://{address}")


@pytest.fixture
def visit(client):
    with client().websocket_connect(f"ws://{LOCAL}/websocket/") as socket:
        socket.send_json({"method": "init", "data": {".clientdata_output_echo_hidden": False}})
        next_with(socket, "values")
        yield socket


def next_with(socket, key):
    while not (message := socket.receive_json()).get(key):
        pass
    return message[key]


@pytest.mark.parametrize(
    ("hosts", "host", "origin", "status"),
    [
        ("", LOCAL, f"http://{LOCAL}", 200),
        ("", "localhost:9000", "http://localhost:9000", 200),  # through an SSH tunnel
        ("", "[::1]:8000", "", 200),
        ("", "other.example:8000", "http://other.example:8000", 403),
        ("", "127.0.0.1.other.example", "", 403),
        ("", "[", "", 403),
        ("", LOCAL, "http://other.example", 403),
        ("", LOCAL, "http://127.0.0.1:8001", 403),
        ("", LOCAL, "null", 403),
        ("Norms.example", "norms.example", "https://norms.example", 200),
        ("a.example, norms.example", LOCAL, "https://norms.example", 200),  # Host was rewritten
        ("norms.example", "norms.example", "https://other.example", 403),
        ("norms.example", "other.example", "", 403),
    ],
)
def test_host_and_origin(client, monkeypatch, hosts, host, origin, status):
    monkeypatch.setenv("LIKERTNORMS_HOSTS", hosts)
    assert client().get("/", headers={"host": host, "origin": origin}).status_code == status


def test_another_sites_page_gets_no_websocket(client):
    socket = client().websocket_connect(
        f"ws://{LOCAL}/websocket/", headers={"origin": "http://other.example"}
    )
    with pytest.raises(WebSocketDisconnect), socket:
        pass


def test_a_visit_from_the_network_brings_in_the_public_limits(client):
    client().get("/")
    assert not policy.current().public
    assert client("norms.example").get("/").status_code == 200
    assert policy.current().public


def test_the_page_may_load_nothing_from_elsewhere(client):
    rules = client().get("/").headers["content-security-policy"]
    assert rules.startswith("default-src 'self'")
    assert "*" not in rules
    assert "http" not in rules


@pytest.mark.parametrize(
    ("sizes", "limit"),
    [([200_000_001], "200 MB"), ([150_000_000] * 2, "200 MB"), ([1] * 10_001, "10,000 files")],
)
def test_a_large_upload_is_refused_before_it_starts(visit, sizes, limit):
    policy.go_public()
    files = [{"name": "a.csv", "size": size, "type": ""} for size in sizes]
    visit.send_json({"method": "uploadInit", "args": [files], "tag": 1})
    assert f"limit of {limit}" in next_with(visit, "response")["error"]
    assert f"limit of {limit}" in next_with(visit, "notification")["message"]["html"]


def test_an_upload_is_held_to_the_limit_whatever_it_declared(client, monkeypatch):
    monkeypatch.setenv("LIKERTNORMS_UPLOAD_MB", "1")
    browser = client()
    with browser.websocket_connect(f"ws://{LOCAL}/websocket/") as visit:
        visit.send_json({"method": "init", "data": {}})
        files = [{"name": "a.csv", "size": 1, "type": ""}] * 2
        visit.send_json({"method": "uploadInit", "args": [files], "tag": 1})
        url = next_with(visit, "response")["value"]["uploadUrl"]
        assert "limit of 1 MB" in browser.post(url, content=bytes(1_000_001)).text
        assert browser.post(url, content=iter([bytes(1_000_001)])).status_code == 413
        assert browser.post(url, content=bytes(1_000_000)).status_code == 200


def test_a_full_public_host_takes_no_upload(monkeypatch):
    monkeypatch.setattr(connection, "_RESERVE_MB", 10**9)
    assert connection.upload_refusal([1]) is None
    monkeypatch.setenv("LIKERTNORMS_HOSTS", "norms.example")
    assert "no room" in connection.upload_refusal([1])


def test_a_long_message_is_refused_and_the_visit_goes_on(visit):
    visit.send_json({"method": "update", "data": {"file": "x" * 12_000_000}})
    assert "limit of 12 MB" in next_with(visit, "notification")["message"]["html"]
    visit.send_json({"method": "update", "data": {"file": "short"}})
    assert next_with(visit, "values") == {"echo": "short"}


@pytest.fixture
def click_often(client, monkeypatch):
    """A visit of 50 clicks, with only these of Shiny's private names replaced. It gives how often
    Shiny read source code, and how many reactive contexts it has kept."""

    def visit(replaced):
        for module, name in upkeep.REPLACEMENTS:
            monkeypatch.setattr(f"{module}.{name}", SHINYS_OWN[name])
        monkeypatch.setattr(upkeep, "REPLACEMENTS", replaced)
        monkeypatch.setattr(inspect, "getsourcelines", reader := Mock(side_effect=OSError))
        upkeep.prepare()
        with client().websocket_connect(f"ws://{LOCAL}/websocket/") as socket:
            socket.send_json({"method": "init", "data": {".clientdata_output_echo_hidden": False}})
            next_with(socket, "values")
            for click in range(50):
                socket.send_json({"method": "update", "data": {"file": click}})
                assert next_with(socket, "values") == {"echo": str(click)}
            gc.collect()
            return reader.call_count, sum(type(x) is reactive.Context for x in gc.get_objects())

    yield visit
    gc.unfreeze()


def test_a_visit_reads_no_source_code_and_does_not_grow_with_its_clicks(click_often):
    readings, contexts = click_often(upkeep.REPLACEMENTS)
    assert readings == 0
    assert contexts < 10


def test_shiny_still_needs_its_replacements(click_often):
    readings, contexts = click_often({})
    assert readings > 0, "Shiny is mended: stop replacing extract_source_ref in upkeep.py"
    assert contexts > 50, "Shiny is mended: stop replacing isolate in upkeep.py"


def test_a_visitor_hears_only_once_that_there_is_no_news(visit):
    """Connection knows that message of Shiny's by its exact text."""
    for _ in range(20):  # each changes nothing, like another visitor's click
        visit.send_json({"method": "update", "data": {"unused": 1}})
    visit.send_json({"method": "update", "data": {"file": "news"}})
    heard = [visit.receive_json()]
    while not heard[-1].get("values"):
        heard.append(visit.receive_json())
    assert sum("values" in message for message in heard) == 2


def test_only_the_server_says_where_an_upload_is(visit, tmp_path):
    file = {"name": "a.csv", "datapath": str(tmp_path / "a.csv")}
    visit.send_json({"method": "update", "data": {"file": [file]}})
    with pytest.raises(WebSocketDisconnect):
        next_with(visit, "values")


@pytest.mark.anyio
async def test_a_visitor_who_stops_reading_holds_nobody_up(monkeypatch):
    monkeypatch.setattr(connection, "BACKLOG_MB", 1)

    async def stuck(*_):
        await asyncio.Event().wait()

    async def app(scope, receive, send):
        for _ in range(3):
            await send({"type": "websocket.send", "text": json.dumps("x" * 600_000)})

    with pytest.raises(ConnectionError):
        await asyncio.wait_for(connection.Connection(stuck, stuck).serve(app, {}), 20)


@pytest.mark.parametrize(("error", "logged"), [(ConnectionResetError, False), (KeyError, True)])
def test_a_closed_tab_is_not_logged_as_an_error(client, caplog, error, logged):
    async def report():
        asyncio.get_running_loop().call_exception_handler({"message": "lost", "exception": error()})

    with client() as browser:
        browser.portal.call(report)
    gc.unfreeze()
    assert ("lost" in caplog.text) == logged


def test_a_public_log_has_frames_and_types_but_no_messages(capsys, monkeypatch):
    uvicorn = logging.getLogger("uvicorn.error")
    monkeypatch.setattr(uvicorn, "handlers", [logging.StreamHandler(sys.stderr)])
    monkeypatch.setattr(logging, "lastResort", None)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stderr", sys.stderr)
        logs.withhold_messages()
        try:
            raise KeyError("P" + "017")
        except KeyError as error:
            traceback.print_exc()  # as Shiny does
            print(f"Unhandled error: {error}", file=sys.stderr)
            uvicorn.exception("Exception in ASGI application")
    log = capsys.readouterr().err
    assert log.count("test_guards.py") >= 2
    assert "KeyError (message withheld)" in log
    assert "P017" not in log
