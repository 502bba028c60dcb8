"""The baseline engine, with a store of its own."""

import contextlib

from engines import podman_settings
from harness import need_program
from measure import command

# Smaller than brig's Debian image, and with static programs, which can only favour the baseline.
IMAGE = "localhost/baseline"


class Podman(contextlib.AbstractContextManager):
    def __init__(self, brig):
        self._brig = brig
        self._program = need_program("podman")
        root = brig.mkdir("podman")
        self._stack = contextlib.ExitStack()
        self.env = self._stack.enter_context(podman_settings(root, brig.mkdir(root / "run")))
        programs = brig.mkdir(root / "image/bin")
        brig.host("cp", need_program("busybox"), programs)
        for name in "dd", "sleep", "true":
            (programs / name).symlink_to("busybox")
        self("import", "-", IMAGE, input=brig.host("tar", "-cC", programs.parent, ".").raw)

    def __exit__(self, *_):
        with self._stack:
            self("rm", "--all", "--force", "--time", "0")

    def __call__(self, *args, **how):
        return self._brig.host(self._program, *args, env=self.env, **how)

    def command(self, *args):
        return command(self._brig, self._program, *args, env=self.env)

    def park(self):
        """Starts a container that does nothing, and gives its id."""
        return self("run", "--detach", "--network=none", IMAGE, "sleep", "3600").stdout.strip()
