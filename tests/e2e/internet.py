"""A host with no route out, and beside it a small internet of the tests' own.

Every address here belongs to one of those two: the documentation ranges stand for public ones.
"""

import base64
import contextlib
import dataclasses
import hashlib
import http.server
import ipaddress
import json
import re
import select
import socket
import socketserver
import ssl
import struct
import subprocess
import tempfile
import threading
import urllib.parse
from pathlib import Path

from harness import Network, Server, need_program
from profiles import shell_profile
from harness.brig import VM_READY_SECONDS

HOST, HOST6, HOST_PRIVATE = "192.0.2.1", "2001:db8::1", "10.9.0.1"
PUBLIC, PUBLIC6, OTHER_PUBLIC = "192.0.2.10", "2001:db8::10", "198.51.100.10"
PRIVATE, PRIVATE6, CARRIER = "10.9.8.7", "fd00:9::7", "100.64.9.7"
LINK_LOCAL = "169.254.77.7"
MODEL = "192.0.2.20"

SSH_PORT, ECHO_PORT, PROXY_PORT = 22, 7, 3128
SSH_BANNER = "SSH-2.0-test"
PROXY_LOGIN = "me:p%40ss"

# A name below any of these has its addresses too.
ZONE = {
    "web.test": [PUBLIC], "other.test": [PUBLIC], "allowed.test": [PUBLIC],
    "denied.test": [PUBLIC], "evil.test": [PUBLIC], "provider.test": [PUBLIC],
    "github.com": [PUBLIC], "forged.test": [PUBLIC], "elsewhere.test": [OTHER_PUBLIC],
    "six.test": [PUBLIC6], "model.test": [MODEL], "proxy.test": [PRIVATE],
    "vpn.test": [PRIVATE], "vpn6.test": [PRIVATE6], "link.test": [LINK_LOCAL],
    "loopback.test": ["127.0.0.1"], "mapped.test": ["::ffff:127.0.0.1"], "self.test": [HOST],
    "mixed.test": ["127.0.0.1", PUBLIC], "twice.test": [PUBLIC, OTHER_PUBLIC],
}
# The servers' certificate is for these, and so not for forged.test.
CERTIFIED = ["web.test", "other.test", "allowed.test", "provider.test", "github.com", "six.test",
             "model.test", "vpn.test", "far.test"]

TYPE_A, TYPE_TXT, TYPE_AAAA = 1, 16, 28


class NameServer(socketserver.BaseRequestHandler):
    def handle(self):
        query, sock = self.request
        labels, at = [], 12
        while query[at]:
            labels.append(query[at + 1:at + 1 + query[at]].decode("latin-1").lower())
            at += 1 + query[at]
        kind, = struct.unpack_from("!H", query, at + 1)
        self.server.names.append(".".join(labels))

        addresses = ZONE.get(".".join(labels[-2:]))
        packed = [ipaddress.ip_address(address).packed for address in addresses or []]
        records = {TYPE_A: [each for each in packed if len(each) == 4],
                   TYPE_AAAA: [each for each in packed if len(each) == 16],
                   TYPE_TXT: [b"\x05hello"] if addresses else []}.get(kind, [])
        flags = 0x8180 if addresses else 0x8183
        sock.sendto(query[:2] + struct.pack("!5H", flags, 1, len(records), 0, 0) + query[12:at + 5]
                    + b"".join(struct.pack("!3HIH", 0xc00c, kind, 1, 0, len(data)) + data
                               for data in records), self.client_address)


@dataclasses.dataclass(frozen=True)
class Visit:
    path: str
    headers: dict  # names in lower case
    client_port: int


class Web(http.server.BaseHTTPRequestHandler):
    """Notes each request in `server.visits`, and never repeats a header in its reply."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.visits.append(Visit(self.path, headers, self.client_address[1]))
        route = self.server.routes.get(self.path.split("/")[1], Web.digest)
        route(self)

    do_POST = do_PUT = do_GET

    def body(self):
        if "Transfer-Encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size))
            self.rfile.readline()
        self.rfile.readline()
        return b"".join(chunks)

    def reply(self, content, status=200, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def digest(self):
        self.reply(hashlib.sha256(self.body()).hexdigest().encode() + b"\n")

    def log_message(self, *_):
        pass


class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        with contextlib.suppress(ConnectionError):
            while data := self.request.recv(65536):
                self.request.sendall(data)


class Ssh(socketserver.StreamRequestHandler):
    """Speaks first, as sshd does, and notes how the client introduced itself."""

    def handle(self):
        self.wfile.write(f"{SSH_BANNER}\r\n".encode())
        self.server.visits.append(self.rfile.readline().decode())


class Proxy(http.server.BaseHTTPRequestHandler):
    """Like a company's: it wants a login, tunnels to port 443 alone, and knows every name."""

    rbufsize = 0

    def admit(self):
        self.server.visits.append(f"{self.command} {self.path}")
        login = base64.b64encode(urllib.parse.unquote_to_bytes(PROXY_LOGIN)).decode()
        admitted = self.headers["Proxy-Authorization"] == f"Basic {login}"
        if not admitted:
            self.send_error(407)
        return admitted

    def do_CONNECT(self):
        if not self.admit():
            return
        if not self.path.endswith(":443"):
            return self.send_error(403)
        self.wfile.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        self.relay(443, b"")

    def do_GET(self):
        if self.admit():
            path = urllib.parse.urlsplit(self.path).path
            self.relay(80, f"GET {path} HTTP/1.0\r\nHost: {self.headers['Host']}\r\n\r\n".encode())

    def relay(self, port, first):
        with self.server.network.entered():
            far = socket.create_connection((PUBLIC, port))
        with far, contextlib.suppress(ConnectionError):
            far.sendall(first)
            other = {far: self.connection, self.connection: far}
            while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                other[ready].sendall(data)

    def log_message(self, *_):
        pass


class QuietServer(Server):
    def handle_error(self, *_):
        """Connections that break off are what these tests are about."""


class Internet(contextlib.AbstractContextManager):
    """`host` is where brig runs, with `env`, and `outside` has the servers.

    visits:     the requests that the web servers got, and `host_visits` those of the host's own
    routes:     functions of a Web handler, by the first part of the path
    names:      what the name server was asked
    """

    def __init__(self):
        with contextlib.ExitStack() as self._stack:
            self.host = self._stack.enter_context(Network())
            self.outside = self._stack.enter_context(Network())
            self._connect()
            self._make_certificates()
            self._start_servers()
            self._stack = self._stack.pop_all()

    def __exit__(self, *details):
        self._stack.__exit__(*details)

    def _connect(self):
        self.host.link(self.outside, f"{HOST}/24", f"{PUBLIC}/24")
        for network, gateways, addresses in (
                (self.host, (PUBLIC, PUBLIC6), (f"{HOST6}/64", HOST_PRIVATE)),
                (self.outside, (), (f"{PUBLIC6}/64", OTHER_PUBLIC, PRIVATE, PRIVATE6, CARRIER,
                                    LINK_LOCAL, MODEL))):
            for address in addresses:
                network.run("ip", "address", "add", address, "dev", "eth0",
                            *(["nodad"] if ":" in address else []))
            for gateway in gateways:
                network.run("ip", "route", "add", "default", "via", gateway)
        # Like a VPN's, this resolver has a private address that no guest can reach.
        self.host.replace_file("/etc/resolv.conf", f"nameserver {PRIVATE}\n")

    def _make_certificates(self):
        directory = Path(self._stack.enter_context(tempfile.TemporaryDirectory()))
        directory.chmod(0o755)

        def make(name, *more):
            subprocess.run([need_program("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt",
                            "ec_paramgen_curve:P-256", "-nodes", "-subj", f"/CN=test {name}",
                            "-keyout", f"{name}.key", "-out", f"{name}.pem", *more],
                           cwd=directory, check=True, capture_output=True)
        make("authority", "-addext", "keyUsage=keyCertSign")
        make("server", "-CA", "authority.pem", "-CAkey", "authority.key",
             "-addext", "basicConstraints=CA:FALSE",
             "-addext", "subjectAltName=" + ",".join(f"DNS:{name}" for name in CERTIFIED))
        (directory / "authority.pem").chmod(0o644)
        self.env = {"SSL_CERT_FILE": directory / "authority.pem"}
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(directory / "server.pem", directory / "server.key")

    def _start_servers(self):
        self.routes, self.names = {}, []
        self.visits, self.host_visits, self.ssh_visits, self.proxy_visits = [], [], [], []
        self.serve(Web, 80, self.visits)
        self.serve(Web, 443, self.visits, tls=self.tls)
        self.serve(Web, 80, self.host_visits, network=self.host)
        self.serve(Ssh, SSH_PORT, self.ssh_visits)
        self.serve(Echo, ECHO_PORT)
        self.serve(Proxy, PROXY_PORT, self.proxy_visits)
        with self.outside.entered():
            server = self._stack.enter_context(socketserver.UDPServer((PRIVATE, 53), NameServer))
        server.names = self.names
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        self._stack.callback(server.shutdown)

    def serve(self, handler, port, visits=None, network=None, tls=None):
        """On every address of `outside`, or of `network`."""
        server = QuietServer(handler, "::", port, network or self.outside, tls)
        server.visits, server.routes, server.network = visits, self.routes, self.outside
        return self._stack.enter_context(server)


def write_profile(brig, name, **fields):
    """A shell with memory enough for a VM. Its image is left for the caller to prepare."""
    shell_profile(brig, name, **{"build": "debian", "mem": 1024, **fields})


def isolation_env(brig, isolation):
    """The variables that give one of this user's sandboxes that isolation."""
    if isolation == "container":
        return {}
    return {"BRIG_ISOLATION": isolation, "BRIG_READY_TIMEOUT": VM_READY_SECONDS,
            "BRIG_BOOT_ASSETS": brig.installation.boot_assets()}


def reached(box, *urls, flags=(), prefix=()):
    """Those of the URLs that the guest can fetch. One curl does them all, as a VM's is slow."""
    result = box.exec(*prefix, "curl", "--silent", "--globoff", "--max-time", "60", *flags,
                      "--write-out", "<%{http_code}>", *urls, status=None)
    codes = re.findall(r"<(\d+)>", result.stdout)
    assert len(codes) == len(urls), result.stderr
    return [url for url, code in zip(urls, codes) if code == "200"]


def denials(box):
    """The reason for each host that `net log` shows as denied."""
    entries = json.loads(box("net log", "--denied", "--json").stdout)["entries"]
    return {entry.get("host"): entry["reason"] for entry in entries}
