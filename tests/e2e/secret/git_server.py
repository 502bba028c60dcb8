"""A git server over HTTPS that demands a token, on a host of the tests' own."""

import base64
import http.server
import ssl
import subprocess

from harness import Server


def make_certificate(directory, name):
    """A self-signed certificate for `name`: its file, and a server's context that uses it."""
    certificate, key = directory / "certificate.pem", directory / "key.pem"
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
         "-nodes", "-days", "2", "-subj", f"/CN={name}", "-addext", f"subjectAltName=DNS:{name}",
         "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return certificate, context


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def reply(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in [*headers, ("Content-Length", len(body))]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        credentials = self.headers.get("Authorization", "").removeprefix("Basic ")
        user, _, token = base64.b64decode(credentials).decode().partition(":")
        if token != self.server.token:
            return self.reply(401, [("WWW-Authenticate", 'Basic realm="git"')])

        self.server.users.add(user)
        path, _, query = self.path.partition("?")
        output = subprocess.check_output(["git", "http-backend"], input=body, env={
            "GIT_PROJECT_ROOT": self.server.root, "GIT_HTTP_EXPORT_ALL": "1", "REMOTE_USER": user,
            "REQUEST_METHOD": self.command, "PATH_INFO": path, "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", "")})
        head, _, content = output.partition(b"\r\n\r\n")
        self.reply(200, [line.split(": ", 1) for line in head.decode().splitlines()], content)

    do_POST = do_GET


class GitServer(Server):
    """Serves the repository team/app.git. `users` are the names that came with the right token."""

    def __init__(self, root, token, address, network, tls):
        self.root, self.token, self.users = root, token, set()
        self.git("init", "--bare")
        super().__init__(Handler, address, 443, network, tls)

    def git(self, *args):
        repository = self.root / "team/app.git"
        repository.mkdir(parents=True, exist_ok=True)
        return subprocess.check_output(["git", "-C", repository, *args], env={}, text=True)
