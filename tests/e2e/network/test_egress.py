"""What each egress policy lets a guest reach."""

import os
import resource
import socket
import urllib.parse

import pytest

from harness import processes, wait_until
from harness.brig import BUILD_VARIABLES
from internet import (CARRIER, ECHO_PORT, HOST, HOST_PRIVATE, OTHER_PUBLIC, PRIVATE, PRIVATE6,
                      PUBLIC, PUBLIC6, denials, reached)
from network_steps import (FORGE, NEVER_URLS, PRIVATE_URLS, PROVIDER, fetch_on_host, only_shim,
                           running)

PUBLIC_URLS = ["http://web.test/", "https://web.test/", "https://six.test/", f"http://{PUBLIC}/",
               f"http://[{PUBLIC6}]/"]
EVERY_URL = [*PUBLIC_URLS, PROVIDER, FORGE, *PRIVATE_URLS, *NEVER_URLS]

# Prints the reply code and the rest of the reply to each query, given in hexadecimal.
ASK_DNS = r"""
import socket, sys
for query in map(bytes.fromhex, sys.argv[3:]):
    is_tcp = sys.argv[2] == "tcp"
    with socket.socket(type=socket.SOCK_STREAM if is_tcp else socket.SOCK_DGRAM) as server:
        server.connect((sys.argv[1], 53))
        server.send(len(query).to_bytes(2, "big") * is_tcp + query)
        reply = server.recv(4096)[2 * is_tcp:]
    print(reply[3] & 15, reply[len(query):].hex())
"""

# More flows than the shim has pipes. A byte of urgent data is no part of the stream.
ECHO_IN_BULK = f"""
import concurrent.futures, os, socket, threading
def echo(_):
    data = os.urandom(8 << 20)
    server = socket.create_connection(("allowed.test", {ECHO_PORT}))
    def send():
        server.sendall(bytes(1) + data)
        server.send(b"!", socket.MSG_OOB)
        server.sendall(data)
        server.shutdown(socket.SHUT_WR)
    threading.Thread(target=send).start()
    return server.makefile("rb").read() == bytes(1) + data * 2
print(*concurrent.futures.ThreadPoolExecutor(8).map(echo, range(8)))
"""


def ask_dns(box, *names, kind=1, server="198.18.0.1", over="udp"):
    """Each name is a list of labels. Gives the code and the records of each reply."""
    queries = [b"id\1\0\0\1\0\0\0\0\0\0" + b"".join(bytes([len(label)]) + label for label in name)
               + bytes([0, 0, kind, 0, 1]) for name in names]
    lines = box.exec("python3", "-c", ASK_DNS, server, over, *(q.hex() for q in queries)).stdout
    return [(int(line[0]), bytes.fromhex(line[1:])) for line in lines.splitlines()]


def test_open_egress_reaches_public_addresses_alone(boot_each, internet):
    box = boot_each()
    assert reached(box, *EVERY_URL, prefix=["sudo", "-E"]) == [*PUBLIC_URLS, PROVIDER, FORGE]
    assert internet.host_visits == []
    assert denials(box).items() >= {
        "vpn.test": "a private address", CARRIER: "a private address",
        "link.test": "a link-local address", "loopback.test": "the host itself",
        "self.test": "the host itself", HOST_PRIVATE: "the host itself"}.items()


@pytest.mark.parametrize("flags, allowed", [
    (["--egress", "standard"], [PROVIDER, FORGE]),
    (["--egress", "locked"], [PROVIDER]),
    (["--offline"], []),
], ids=["standard", "locked", "offline"])
def test_a_stricter_mode_reaches_its_lists_alone(boot_each, internet, flags, allowed):
    box = boot_each(*flags)
    internet.names.clear()
    assert reached(box, *EVERY_URL, prefix=["sudo", "-E"]) == allowed
    assert set(internet.names) == {urllib.parse.urlsplit(url).hostname for url in allowed}
    assert "web.test" in denials(box)


def test_the_test_hosts_do_answer_at_the_addresses_that_are_refused(brig, internet):
    for url in PRIVATE_URLS + NEVER_URLS[:8]:
        assert fetch_on_host(brig, url), url
    internet.host_visits.clear()


def test_root_in_a_container_has_no_power_over_the_network(boot):
    errors = boot().sh("""
        sudo python3 -c 'from socket import *; socket(AF_PACKET, SOCK_RAW)' 2>&1 | tail -1
        sudo python3 -c 'import fcntl, socket; SIOCSIFFLAGS = 0x8914
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, b"lo" + bytes(38))' 2>&1 | tail -1
        sudo sh -c 'echo 1 > /proc/sys/net/ipv4/ip_forward' 2>&1 || true""").splitlines()
    assert "Error" in errors[0] and "PermissionError" in errors[1] and "ip_forward" in errors[2]


def test_the_lists_open_private_addresses_but_never_the_host_or_the_link(boot_each, internet):
    allow = ["vpn.test", "*.allowed.test", "web.test:443", "100.64.0.0/10", "fd00:9::/64",
             "self.test", "loopback.test", "link.test", "mixed.test", "elsewhere.test",
             f"{HOST}/32", HOST_PRIVATE, "169.254.77.0/24"]
    box = boot_each("--egress", "locked", *(f"--allow-host={entry}" for entry in allow),
                    "--deny-host", "bad.allowed.test", "--deny-host", f"{OTHER_PUBLIC}/24")
    good = ["https://vpn.test/", "http://a.b.allowed.test/", "https://web.test/",
            f"http://{CARRIER}/", f"http://[{PRIVATE6}]/", "http://mixed.test/"]
    bad = ["http://allowed.test/", "http://bad.allowed.test/", "http://web.test/",
           "http://elsewhere.test/", f"http://{PRIVATE}/", "http://vpn6.test/", *NEVER_URLS]
    assert reached(box, *good, *bad, prefix=["sudo", "-E"]) == good
    assert internet.host_visits == []

    box("net allow", "other.test")
    box("net deny", "vpn.test")
    assert reached(box, "http://other.test/", "http://vpn.test/") == ["http://other.test/"]


def test_other_udp_is_refused_at_once(boot_each, internet):
    with internet.outside.entered(), socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind((PUBLIC, 443))
        script = f"exec 3<>/dev/udp/{PUBLIC}/443; echo data >&3 && head -c 1 <&3"
        errors = boot_each().exec("bash", "-c", script, status=1).stderr
        assert "not permitted" in errors or "refused" in errors
        with pytest.raises(BlockingIOError):
            listener.recv(1, socket.MSG_DONTWAIT)


class TestOneAllowedName:
    @pytest.fixture(scope="class")
    def box(self, brig):
        box = brig.sandbox("agent", "--egress", "locked", "--allow-host", "Allowed.TEST.",
                           name="one")
        yield box
        box("rm")

    @pytest.mark.parametrize("server, over", [
        ("198.18.0.1", "udp"), (PRIVATE, "udp"), (PUBLIC, "tcp")])
    def test_no_query_leaves_for_any_other_name(self, box, internet, server, over):
        internet.names.clear()
        replies = ask_dns(
            box, [b"secret-data", b"evil", b"test"], [b"secret-data", b"allowed", b"test"],
            [b"allowed", b"test", b"evil", b"test"], [b"allowed", b"test\0", b"evil", b"test"],
            [b"allowed.test"], [b"ALLOWED", b"Test"], server=server, over=over)
        assert [code for code, _ in replies] == [3, 3, 3, 3, 3, 0]
        assert set(internet.names) <= {"allowed.test"}

    def test_other_records_are_fetched_for_it_alone(self, box):
        allowed, other = ask_dns(box, [b"allowed", b"test"], [b"web", b"test"], kind=16)
        assert allowed[1].endswith(b"\x05hello") and other == (3, b"")

    def test_any_spelling_of_it_works(self, box):
        urls = ["https://ALLOWED.test/", "https://allowed.test./", "http://allowed.test./"]
        assert reached(box, *urls, flags=["-4"]) == reached(box, *urls, flags=["-6"]) == urls

    def test_its_connections_serve_no_other_name(self, box, internet):
        internet.visits.clear()
        urls = ["https://other.test/", "http://other.test/"]
        assert reached(box, *urls, flags=["--connect-to", "::allowed.test:"]) == []
        box.sh("curl -s http://allowed.test/first --next -H 'Host: other.test' "
               "http://allowed.test/second")
        assert [visit.path for visit in internet.visits] == ["/first"]

    def test_ssh_works(self, box, internet):
        result = box.exec("ssh", "-v", "allowed.test", status=255)
        assert "remote software version test" in result.stderr
        assert internet.ssh_visits[-1].startswith("SSH-2.0-OpenSSH")

    def test_busy_half_closed_connections_keep_their_bytes_apart(self, box):
        assert box.exec("python3", "-c", ECHO_IN_BULK).stdout.split() == ["True"] * 8


def test_a_denied_name_is_not_reached_by_its_address(boot_each):
    box = boot_each("--deny-host", "other.test")
    urls = ["https://other.test/", "http://other.test/", "https://web.test/"]
    assert reached(box, *urls, flags=["--connect-to", f"::{PUBLIC}:"]) == urls[2:]


CROWD = f"""
import resource, socket
resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
def echo(server):
    server.sendall(bytes(1000))
    assert len(server.recv(1000, socket.MSG_WAITALL)) == 1000
    return server
def connect():
    return echo(socket.create_connection(("web.test", {ECHO_PORT})))
crowd = [connect() for _ in range(2000)]
# These are never read, so the server soon stops reading them too.
for stalled in crowd[:16]:
    stalled.settimeout(0.1)
    try:
        while True:
            stalled.send(bytes(1 << 20))
    except TimeoutError:
        pass
for server in crowd[16:] + [connect()]:
    echo(server)
print(flush=True)
input()
"""


def test_a_crowd_and_stalled_peers_cost_the_shim_little(boot, brig):
    hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard_limit, hard_limit))
    box = boot("--egress", "locked", "--allow-host", "web.test")
    shim = only_shim(brig)

    def descriptors():
        return len(os.listdir(f"/proc/{shim}/fd"))

    def peak_kib():
        return int(processes.read(shim, "status").partition("VmHWM:")[2].split()[0])

    idle_descriptors, idle_kib = descriptors(), peak_kib()
    with running(box, CROWD):
        assert descriptors() > 4000
        assert peak_kib() - idle_kib < 8 * 1024
    wait_until(lambda: descriptors() <= idle_descriptors, "the shim to close them")


INSTALLS = {
    "apt": "sudo apt-get update --error-on=any && sudo apt-get install -y hello && hello",
    "npm": "npm install --no-audit --no-fund --no-update-notifier --cache $(mktemp -d) ms",
}


def test_the_real_mirrors_serve_standard_egress_and_not_locked(make_brig):
    brig = make_brig(env={name: os.environ.get(name) for name in BUILD_VARIABLES})
    box = brig.sandbox("debian", "--egress", "locked")
    for script in INSTALLS.values():
        assert box.exec("timeout", "60", "sh", "-c", script, status=None).returncode in (1, 100)
    registry = urllib.parse.urlsplit(box.sh("npm config get registry")).hostname
    archive = urllib.parse.urlsplit(box.sh(
        "apt-get indextargets --no-release-info --format '$(REPO_URI)' | head -1")).hostname
    assert denials(box).keys() >= {registry, archive}
    assert not [host for host in denials(box) if "._tcp." in host]

    box("create", "--egress", "standard")
    for script in INSTALLS.values():
        box.sh(script)
    assert (box.workspace / "node_modules/ms").is_dir()
