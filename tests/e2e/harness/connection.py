"""A raw client of brigd's socket."""

import contextlib
import ctypes
import json
import os
import platform
import socket
import struct

from .waiting import PATIENCE_SECONDS

SYS_SETRESUID = {"x86_64": 117, "aarch64": 147}
CREDENTIALS = struct.Struct("iII")


@contextlib.contextmanager
def _thread_uid(uid):
    """os.seteuid would change every thread, those of the test's servers too."""
    def become(effective):
        assert ctypes.CDLL(None).syscall(SYS_SETRESUID[platform.machine()], -1, effective, -1) == 0

    before = os.geteuid()
    become(uid)
    try:
        yield
    finally:
        become(before)


class Connection(contextlib.AbstractContextManager):
    """Connects as the user `uid`, since brigd checks its peer. The path may be of any length."""

    def __init__(self, path, uid):
        self.socket = socket.socket(socket.AF_UNIX)
        self._lines = self.socket.makefile("rb")
        handle = os.open(path, os.O_PATH)
        try:
            with _thread_uid(uid):
                self.socket.connect(f"/proc/self/fd/{handle}")
        finally:
            os.close(handle)
        self.socket.settimeout(PATIENCE_SECONDS)

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._lines.close()
        self.socket.close()

    @property
    def peer_pid(self):
        return CREDENTIALS.unpack(
            self.socket.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, CREDENTIALS.size))[0]

    def send(self, message):
        """Bytes go as they are; anything else goes as a line of JSON."""
        self.socket.sendall(
            message if isinstance(message, bytes) else json.dumps(message).encode() + b"\n")

    def receive(self):
        """The next line, parsed; None once brigd has closed the connection."""
        line = self._lines.readline()
        return json.loads(line) if line else None

    def receive_reply(self):
        """Passes over the lines that come before it."""
        while "ok" not in (line := self.receive()):
            pass
        return line

    def request(self, op, **fields):
        self.send({"op": op, **fields})
        return self.receive()
