"""Hosts and servers of the tests' own."""

import contextlib
import ctypes
import http.server
import os
import socket
import subprocess
import tempfile
import sys
import threading

from .host import PATH, need_program, need_root
from .waiting import POLL_SECONDS

CLONE_NEWNET = 0x40000000


def _enter(namespace):
    assert ctypes.CDLL(None).setns(namespace.fileno(), CLONE_NEWNET) == 0


class Namespace:
    """The network namespace of a process."""

    def __init__(self, pid):
        self.pid = pid

    @contextlib.contextmanager
    def entered(self):
        """Sockets that this thread makes meanwhile belong to it for good."""
        with open("/proc/thread-self/ns/net") as ours, open(f"/proc/{self.pid}/ns/net") as theirs:
            _enter(theirs)
            try:
                yield
            finally:
                _enter(ours)


class Network(Namespace, contextlib.AbstractContextManager):
    """A host with loopback and no route out: a network namespace, and a mount namespace in which
    files such as /etc/resolv.conf can be replaced. Needs root."""

    def __init__(self):
        need_root()
        # The holder ends when its input does, so not even a killed test run leaves it behind.
        self._holder = subprocess.Popen(
            [need_program("unshare"), "--net", "--mount", "sh", "-c", "echo && exec cat"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._holder.stdout.readline(), "cannot make a network namespace"
        super().__init__(self._holder.pid)
        self._files = contextlib.ExitStack()
        self.prefix = [need_program("nsenter"), f"--target={self.pid}", "--net", "--mount"]
        self.run("ip", "link", "set", "lo", "up")

    def __exit__(self, *_):
        self._holder.communicate()
        self._files.close()

    def run(self, *argv):
        """Runs a command there as root, and gives its output."""
        return subprocess.check_output([*self.prefix, *map(str, argv)], env={"PATH": PATH},
                                       text=True)

    def replace_file(self, path, text):
        file = self._files.enter_context(tempfile.NamedTemporaryFile("w"))
        file.write(text)
        file.flush()
        os.chmod(file.name, 0o644)
        self.run("mount", "--bind", file.name, path)

    def link(self, other, address, other_address):
        """Joins two hosts by a device named eth0 in each. Addresses have a prefix length."""
        self.run("ip", "link", "add", "eth0", "type", "veth", "peer", "eth0", "netns", other.pid)
        for host, own_address in (self, address), (other, other_address):
            host.run("ip", "address", "add", own_address, "dev", "eth0")
            host.run("ip", "link", "set", "eth0", "up")


class Server(http.server.ThreadingHTTPServer):
    """Serves on a thread until its `with` block ends. `handler` is any socketserver handler, and
    `tls` an SSLContext."""

    request_queue_size = 128

    def __init__(self, handler, address="127.0.0.1", port=0, network=None, tls=None):
        self.address_family = socket.AF_INET6 if ":" in address else socket.AF_INET
        with network.entered() if network else contextlib.nullcontext():
            super().__init__((address, port), handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True,
                                          do_handshake_on_connect=False)
        self.port = self.server_address[1]
        threading.Thread(target=self.serve_forever, args=[POLL_SECONDS], daemon=True).start()

    def server_bind(self):
        # HTTPServer's own would look its address up in DNS.
        super(http.server.HTTPServer, self).server_bind()

    def handle_error(self, request, client_address):
        """A client that is ended in mid-connection is no news."""
        if not isinstance(sys.exc_info()[1], ConnectionError):
            super().handle_error(request, client_address)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
