"""`net log`, and changes to the policy of a running sandbox."""

import json
import socket

from internet import ECHO_PORT, LINK_LOCAL, PUBLIC, reached
from network_steps import PROVIDER, only_shim, running

# Keeps connections to one address open, each for another name. Then prints those that still work.
HOLD_BY_ADDRESS = f"""
import http.client, socket, ssl
def connect(name, port):
    client = http.client.HTTPConnection(name)
    client.sock = socket.create_connection(("{PUBLIC}", port))
    if port == 443:
        client.sock = ssl.create_default_context().wrap_socket(client.sock, server_hostname=name)
    return client
def works(client, name):
    try:
        client.request("GET", "/", headers={{"Host": name}})
        return client.getresponse().read().strip().isalnum()
    except OSError:
        return False
clients = {{(name, port): connect(name, port)
           for name in ("web.test", "other.test") for port in (80, 443)}}
assert all(works(client, name) for (name, _), client in clients.items())
print(flush=True)
input()
print([key for key, client in clients.items() if works(client, key[0])])
print(works(clients["other.test", 80], "web.test"))
"""


def test_the_log_gives_the_command_that_allows_a_host(boot, brig):
    box = boot("--egress", "locked")
    shim = only_shim(brig)
    with brig.connect() as events:
        events.request("events")
        assert reached(box, "https://web.test/", PROVIDER) == [PROVIDER]
        while (event := events.receive())["event"] != "egress":
            pass
    assert (event["sandbox"], event["host"], event["decision"]) == (box.name, "web.test", "deny")

    log = box("net log")
    assert [line.split()[2:4] for line in log.stdout.splitlines()[1:]] == [
        ["denied", "web.test"], ["allowed", "provider.test:443"]]
    brig.host("sh", "-c", log.stderr.splitlines()[-1])
    assert reached(box, "https://web.test/") and box("net log").stderr == ""
    assert brig.processes("brig-shim") == [shim]
    box("stop")
    assert reached(box, "https://web.test/", "https://other.test/") == ["https://web.test/"]
    assert "other.test" in box("net log").stderr
    box("net deny", "other.test")
    assert box("net log").stderr == ""


def test_a_denial_cuts_connections_and_outlasts_the_daemon(boot, brig):
    box = boot()
    hold = (f"import socket, sys; server = socket.create_connection((sys.argv[1], {ECHO_PORT}))\n"
            "while True: server.send(bytes(1)); print(server.recv(1), flush=True); input()")
    with running(box, hold, "web.test") as cut, running(box, hold, "other.test") as kept:
        box("net deny", "web.test")
        brig.kill_daemon()
        assert b"ConnectionResetError" in cut.communicate(b"\n")[1]
        assert kept.communicate(b"\n")[0] == b"b'\\x00'\n"

    script = "echo; read go; curl -s web.test/; curl -s other.test/"
    waiting = box.spawn("sh", "-c", script)
    assert waiting.stdout.readline()
    brig.kill_daemon()
    assert len(waiting.communicate(b"\n")[0].splitlines()) == 1
    assert reached(box, "http://web.test/") == []
    box("net allow", "web.test")
    assert reached(box, "http://web.test/")


def test_a_denial_cuts_connections_that_name_the_host_only_inside(boot):
    box = boot()
    with running(box, HOLD_BY_ADDRESS) as client:
        box("net deny", "web.test")
        assert client.communicate(b"\n")[0].decode().splitlines() == [
            "[('other.test', 80), ('other.test', 443)]", "False"]


def test_an_allowance_that_would_do_nothing_is_refused(boot):
    box = boot("--deny-host", "*.evil.test,10.9.0.0/16")
    before = box("ports", "--json").stdout
    for host, words in (("a.evil.test", "*.evil.test"), ("localhost:80", "--host-port"),
                        ("*.a.evil.test", "*.evil.test"), ("10.9.8.0/24", "10.9.0.0/16"),
                        ("host.brig.internal:80", "--host-port"), ("a.localhost", "--host-port"),
                        (LINK_LOCAL, "link-local"), ("https://web.test/", "just the URL's host")):
        assert words in box("net allow", host, status=1).stderr
    assert box("ports", "--json").stdout == before


def test_a_live_change_keeps_no_copy_of_a_settings_files_lists(make_brig, internet):
    brig = make_brig(network=internet.host, env=internet.env)
    config = ".config/brig/settings/config.yaml"
    urls = ["http://web.test/", "http://other.test/", "http://allowed.test/"]
    brig.write(config, "allow_host: [web.test, denied.test]\npublish: [8091]\n")
    box = brig.sandbox("debian", "--egress", "locked")
    shim = only_shim(brig)
    box("net allow", "other.test")
    box("net deny", "denied.test")
    box("ports", "add", "8092", "8093")
    box("ports", "rm", "8093")
    assert reached(box, *urls) == urls[:2] and brig.processes("brig-shim") == [shim]

    def published():
        return json.loads(box("ports", "--json").stdout)["network"]["publish"]

    brig.write(config, "allow_host: [allowed.test]\npublish: [8094]\n")
    assert reached(box, *urls) == urls[1:]
    assert published() == ["127.0.0.1:8092:8092", "127.0.0.1:8094:8094"]
    box("ports", "rm", "8094")
    assert published() == ["127.0.0.1:8092:8092"]

    box("create", "--allow-host", "web.test")
    box("net allow", "other.test")
    assert reached(box, *urls) == urls[:2]


def test_a_denial_is_enforced_though_brigd_is_killed_before_the_shim_hears_of_it(boot, brig):
    box = boot()
    assert reached(box, "https://web.test/") == ["https://web.test/"]
    shim = only_shim(brig)

    control = brig.state_dir / "sandboxes" / box.session["vm"] / "control.sock"
    real = control.rename(control.with_name("aside"))
    with socket.socket(socket.AF_UNIX) as deaf:
        deaf.bind(str(control))
        brig.user.own(control)
        deaf.listen()
        denial = brig.spawn("net", "deny", "agent", "--name", "test", "web.test")
        with deaf.accept()[0] as request:
            assert b"web.test" in request.recv(65536)
            real.rename(control)
            brig.kill_daemon()
            assert denial.wait() != 0

    assert reached(box, "https://web.test/") == []
    assert only_shim(brig) == shim
