import http.client
import socket

import psutil
import pytest
import viser
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from fspc_ros.errors import InputError
from fspc_ros.viewer.guard import private_server


@pytest.fixture(scope="module")
def server():
    server = private_server(0)
    yield server
    server.stop()


def get(server, path="/", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.get_port(), timeout=60)
    connection.request("GET", path, headers=headers)
    response = connection.getresponse()
    response.read()
    connection.close()
    return response


def open_socket(server, host, origin):
    """Always to the test's own server, whichever host the request names."""
    link = socket.create_connection(("127.0.0.1", server.get_port()))
    protocols = [f"viser-v{viser.__version__}"]
    return connect(f"ws://{host}", sock=link, origin=origin, subprotocols=protocols, max_size=None)


def test_it_listens_on_loopback_alone(server):
    sockets = psutil.Process().net_connections("tcp")
    assert {each.laddr.ip for each in sockets if each.laddr.port == server.get_port()} == {
        "127.0.0.1"
    }


@pytest.mark.parametrize("host", ["127.0.0.1:8080", "localhost:9000", "[::1]:8080"])
def test_its_own_page_is_served_also_through_a_tunnel(server, host):
    page = get(server, Host=host)
    assert page.status == 200
    assert page.headers["Content-Security-Policy"] == "frame-ancestors 'none'"
    with open_socket(server, host, f"http://{host}") as link:
        assert link.recv(timeout=60)


@pytest.mark.parametrize(
    ("host", "origin"),
    [
        ("localhost:8080", "https://other.example"),
        ("localhost:8080", "http://localhost:3000"),
        ("localhost:8080", "null"),
        ("other.example:8080", "http://other.example:8080"),
        ("localhost.other.example", "http://localhost.other.example"),
    ],
)
def test_other_sites_and_host_names_are_refused(server, host, origin):
    assert get(server, Host=host, Origin=origin).status == 403
    with pytest.raises(InvalidStatus, match="403"), open_socket(server, host, origin):
        pass


def test_a_link_cannot_point_the_page_at_another_server(server):
    assert get(server, "/?websocket=ws://other.example").status == 403


def test_a_port_in_use_is_refused_by_number(server):
    with pytest.raises(InputError, match=f"port {server.get_port()}"):
        private_server(server.get_port())
