"""What the tests of images share: a user with an empty store, and a registry to fill it from."""

import http.server
import threading

import pytest

from harness import Network, Server
from images import Image, Registry, busybox, entry, layer
from profiles import shell_profile

MIB = 2**20
FOREIGN_GROUP = 50


@pytest.fixture(scope="module")
def network():
    with Network() as host:
        yield host


@pytest.fixture(scope="module")
def registry(network):
    with Registry(network) as server:
        yield server


@pytest.fixture
def brig(make_brig, network):
    return make_brig(own_store=True, network=network)


def store_of(brig):
    return brig.home / ".local/share/brig/images/v1"


def stored(brig, area):
    return sorted(path.name for path in (store_of(brig) / area).iterdir())


def names(brig):
    return sorted(name for image in brig.json("image", "ls")["images"] for name in image["names"])


def marked(mark, **how):
    return Image(busybox(), layer(entry("mark", mark)), **how)


def mark_of(brig, image, *flags, name=None, **how):
    return brig.sandbox("debian", "--image", image, *flags, name=name, **how).sh("cat /mark")


def write_profile(brig, **build):
    shell_profile(brig, "mine", build=build)


class Relay(http.server.BaseHTTPRequestHandler):
    """Stands before a registry. It may want a login, not answer for one path, or stop in the
    middle of a large blob."""

    @classmethod
    def server_on(cls, network, registry):
        server = Server(cls, network=network)
        server.registry, server.authorization, server.unanswered = registry, None, None
        server.stalled, server.resume = threading.Event(), threading.Event()
        server.resume.set()
        server.handle_error = lambda *_: None
        return server

    def do_GET(self):
        if self.headers["Authorization"] != self.server.authorization:
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="test"')
            self.end_headers()
            return
        if self.path == self.server.unanswered:
            self.server.stalled.set()
            self.server.resume.wait()
        response = self.server.registry.request("GET", self.path, None,
                                                {"Accept": ", ".join(self.headers.get_all(
                                                    "Accept", []))})
        self.send_response(response.status)
        for name in "Content-Type", "Content-Length":
            self.send_header(name, response.headers[name])
        self.end_headers()
        self.wfile.write(response.text[:4 * MIB])
        if len(response.text) > 4 * MIB and not self.server.resume.is_set():
            self.server.stalled.set()
            self.server.resume.wait()
        else:
            self.wfile.write(response.text[4 * MIB:])

    def log_message(self, *_):
        pass
