"""What the tests of the network share."""

import contextlib

from harness import wait_until
from internet import CARRIER, HOST, HOST6, HOST_PRIVATE, LINK_LOCAL, PRIVATE, PRIVATE6

PRIVATE_URLS = [f"http://{host}/" for host in (
    PRIVATE, f"[{PRIVATE6}]", CARRIER, f"[::ffff:{PRIVATE}]", "vpn.test", "vpn6.test")]
NEVER_URLS = [f"http://{host}/" for host in (
    HOST, f"[{HOST6}]", HOST_PRIVATE, LINK_LOCAL, "self.test", "loopback.test", "mapped.test",
    "link.test", "host.brig.internal", "198.18.0.1", "198.18.1.2")]
PROVIDER, FORGE = "https://provider.test/", "https://github.com/"


@contextlib.contextmanager
def running(box, script, *args):
    """A Python script in the guest, once it has printed a line."""
    process = box.spawn("python3", "-c", script, *args)
    assert process.stdout.readline(), process.stderr.read()
    yield process
    process.communicate()


def only_shim(brig):
    wait_until(lambda: len(brig.processes("brig-shim")) == 1, "earlier shims to end")
    return brig.processes("brig-shim")[0]


def fetch_on_host(brig, url):
    return brig.host("curl", "--silent", "--globoff", "--max-time", "60", url, status=None).stdout
