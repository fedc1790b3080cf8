"""The whole app, served on loopback: directly, and behind nginx. benchmarks/load.py has timings."""

import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import pytest

from likertnorms.core.findings import InputError
from likertnorms.core.simulation.ratings import simulate_ratings
from likertnorms.hosting.server import serve

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="looks at Linux's processes")
DEPLOY = Path(__file__).parents[2] / "deploy"
NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")


@pytest.fixture(scope="module")
def load(helper):
    return helper("load")


@pytest.fixture(scope="module")
def host(load, tmp_path_factory):
    folder = tmp_path_factory.mktemp("host")
    (folder / "random.py").write_text("raise SystemExit('a script of the user was run')")
    with load.server(folder) as host:
        yield host


def until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


@pytest.fixture
def fitting(load, host):
    """A visitor in the middle of a fit that is quick to read and slow to finish, and its worker."""
    frame = simulate_ratings(5000, 5000, 4, load.SEVEN, seed=1).frame
    with load.Visitor(host.url) as visitor:
        visitor.upload("ratings.csv", frame.to_csv(index=False).encode())
        visitor.until(lambda: "Cancel" in visitor.text("norms-fit-state"))
        start = {worker: worker.cpu_times().user for worker in host.workers()}
        busy = until(lambda: [one for one in start if one.cpu_times().user > start[one] + 0.2])
        yield visitor, busy[0]


def test_visitors_at_once_get_their_own_norms_and_leave_nothing_behind(load, host):
    studies = [load.own_study(n) for n in range(3)]
    assert len({norms for _, norms in studies}) == 3
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(load.visit, [host.url] * 3, studies))  # which compares the bytes
    until(lambda: not list(host.temporary.glob("fileupload-*")))
    assert "visitor" not in host.log.read_text()


def test_an_upload_is_deleted_once_read(load, host):
    with load.Visitor(host.url) as visitor:
        visitor.upload("ratings.csv", load.own_study(0)[0])
        visitor.norms()
        assert not [path for path in host.temporary.rglob("*") if path.is_file()]


def test_a_temporary_folder_with_a_long_path(load, tmp_path):
    with load.server(tmp_path / ("long" * 25)) as deep:
        load.visit(deep.url, load.own_study(0))  # which compares the bytes
        assert deep.log.read_text() == ""


def test_cancel_ends_the_process(fitting):
    visitor, worker = fitting
    visitor.set("norms-fit-cancel", "")
    visitor.until(lambda: "Cancelled" in visitor.text("norms-fit-state"))
    until(lambda: not worker.is_running())


def test_closing_the_tab_ends_the_process(fitting):
    visitor, worker = fitting
    visitor.close()
    until(lambda: not worker.is_running())


def test_a_fit_that_dies_gives_a_message_and_leaves_the_data(fitting):
    visitor, worker = fitting
    worker.kill()
    visitor.until(lambda: "stopped unexpectedly" in visitor.text("norms-fit-state"))
    assert "20,000 ratings" in visitor.text("norms-overview-heading")
    visitor.set("norms-fit-start", "")
    visitor.until(lambda: "Cancel" in visitor.text("norms-fit-state"))


def test_the_app_listens_on_loopback_alone_and_calls_nobody(host):
    addresses = set()
    for process in [host.process, *host.process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):  # a worker may be retired meanwhile
            addresses |= {link.laddr for link in process.net_connections("inet")}
    assert addresses == {("127.0.0.1", urlsplit(host.url).port)}


def test_a_port_in_use_is_refused_plainly(host):
    with pytest.raises(InputError, match="Choose another `port`"):
        serve(port=urlsplit(host.url).port, open_browser=False)


def test_posit_connect_is_given_this_version():
    wheel = (DEPLOY / "connect" / "requirements.txt").read_text()
    assert f"likertnorms-{version('likertnorms')}-" in wheel


def configure_nginx(folder, hosts):
    """deploy/nginx.conf as it stands, but for its ports."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    site = (DEPLOY / "nginx.conf").read_text()
    site = site.replace("listen 80;", f"listen 127.0.0.1:{port};")
    for usual, host in zip((8001, 8002), hosts, strict=True):
        site = site.replace(f"127.0.0.1:{usual};", f"{urlsplit(host.url).netloc};")
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    scratch = "".join(f"{kind}_temp_path {folder / kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder / 'pid'}; events {{}}\n"
        f"http {{ access_log off; {scratch}\n{site} }}"
    )
    return port, [NGINX, "-p", folder, "-c", "nginx.conf", "-e", folder / "errors"]


@pytest.mark.skipif(not NGINX, reason="nginx is not installed")
def test_two_processes_behind_nginx_under_a_sub_path(load, host, tmp_path):
    study = load.own_study(0)
    padded = study[0] + b"\n" * 2_000_000  # past nginx's own usual limit
    with load.server(tmp_path) as second:
        port, command = configure_nginx(tmp_path, [host, second])
        with subprocess.Popen(command) as nginx:
            try:
                until(lambda: psutil.Process(nginx.pid).net_connections())
                url, unvisited = f"http://127.0.0.1:{port}/likertnorms/", [host, second]
                for _ in range(40):  # each visitor is sent to one or the other at random
                    until(lambda: not any(map(has_visitor, [host, second])))
                    with load.Visitor(url) as visitor:
                        for found in [one for one in unvisited if has_visitor(one)]:
                            assert min(len(visitor.get(path)) for path in visitor.assets) > 0
                            visitor.upload("ratings.csv", padded)
                            assert visitor.norms() == study[1]
                            unvisited.remove(found)
                    if not unvisited:
                        break
                assert not unvisited
            finally:
                nginx.terminate()


def has_visitor(host):
    return any(host.temporary.glob("fileupload-*"))
