"""Ways into a guest: published ports, peers and login callbacks."""

import json
import socket

import pytest

from harness import wait_until
from internet import HOST, reached
from network_steps import fetch_on_host, running

# Answers every connection with its own name, until its input ends.
SERVE = r"""
import socket, sys, threading
def serve(listener):
    while True:
        with listener.accept()[0] as client:
            client.recv(4096)
            client.sendall(b"HTTP/1.0 200 OK\r\n\r\n" + socket.gethostname().encode())
for address, family, port in ("127.0.0.1", socket.AF_INET, 80), ("::1", socket.AF_INET6, 3006):
    listener = socket.create_server((address, port), family=family)
    threading.Thread(target=serve, args=[listener], daemon=True).start()
print(flush=True)
sys.stdin.read()
"""

# Echoes on two connections, until its input ends.
ECHO_TWICE = """
import socket, sys, threading
def serve():
    client = listener.accept()[0]
    while client.send(client.recv(1)):
        pass
listener = socket.create_server(("127.0.0.1", 3000))
for _ in range(2):
    threading.Thread(target=serve, daemon=True).start()
print(flush=True)
sys.stdin.read()
"""


def echo(connection):
    connection.send(b"x")
    return connection.recv(1)


def test_ports_lead_in_and_out_even_offline(boot_each, brig, internet):
    box = boot_each("--offline", "--publish", "8080:80", "--host-port", "80")
    urls = ["http://host.brig.internal/", "http://host.docker.internal/"]
    assert reached(box, *urls, "http://host.brig.internal:8080/") == urls
    internet.host_visits.clear()

    with running(box, SERVE):
        assert fetch_on_host(brig, "127.0.0.1:8080") == box.name
        assert fetch_on_host(brig, f"{HOST}:8080") == ""
        assert "8086" in box("ports", "add", "[::1]:8086:3006").stdout
        assert fetch_on_host(brig, "[::1]:8086") == box.name
        box("ports", "rm", "8080")
        assert fetch_on_host(brig, "127.0.0.1:8080") == ""
        assert fetch_on_host(brig, "[::1]:8086") == box.name


def test_a_withdrawn_port_loses_its_connections(boot, internet):
    box = boot("--offline", "--publish", "8080:3000", "--publish", "8081:3000")
    with running(box, ECHO_TWICE), internet.host.entered():
        cut, kept = (socket.create_connection(("127.0.0.1", port)) for port in (8080, 8081))
        with cut, kept:
            assert echo(cut) == echo(kept) == b"x"
            box("ports", "rm", "8080")
            with pytest.raises(ConnectionResetError):
                echo(cut)
            assert echo(kept) == b"x"


def test_a_taken_port_changes_nothing(boot, brig, internet):
    box = boot("--publish", "8080:80")
    with internet.host.entered(), socket.create_server(("127.0.0.1", 8082)):
        assert "8082" in box("ports", "add", "8081:81", "8082:82", status=1).stderr
        error = brig("create", "agent", "--name", "other", "--publish", "8082:80", status=1).stderr
        assert "already in use" in error
        socket.create_server(("127.0.0.1", 8081)).close()
    brig("rm", "agent", "--name", "other", status=None)
    assert json.loads(box("ports", "--json").stdout)["network"]["publish"] == ["127.0.0.1:8080:80"]


def test_shared_sandboxes_reach_each_other_and_no_isolated_one(boot):
    one = boot("--network", "shared", "--egress", "locked", name="one")
    two = boot("--network", "shared", name="two")
    alone = boot(name="alone")
    with running(two, SERVE), running(alone, SERVE):
        assert one.sh(f"curl -s {two.name} {two.name}:3006") == two.name * 2
        assert reached(one, f"http://{alone.name}/") == reached(alone, f"http://{two.name}/") == []
    two("stop")
    assert reached(one, f"http://{two.name}/") == []


def test_a_login_in_the_hosts_browser_returns_to_the_guest(boot_each, brig):
    browser = brig.write("browser", '#!/bin/sh\necho "$1" >> ~/opened\n', 0o755)
    opened = brig.write("opened", "")
    link = "https://login.test/authorize?redirect_uri=http%3A%2F%2Flocalhost%3A3006%2Fdone"
    box = boot_each("--egress", "locked")
    with running(box, SERVE):
        box.exec("sh", "-c", '"$BROWSER" https://evil.test/', env={"BROWSER": browser},
                 status=None)
        box.sh(f"\"$BROWSER\" '{link}'", env={"BROWSER": browser})
        assert wait_until(opened.read_text, "the browser") == link + "\n"
        assert fetch_on_host(brig, "localhost:3006/done?code=1") == box.name
