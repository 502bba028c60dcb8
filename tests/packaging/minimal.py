"""A minimal Debian, to find out what brig needs that it does not ask for."""

import os
import subprocess
import types
from pathlib import Path

from harness import Brig, Installation, need_program, need_root
from harness.host import PATH

# The first whose AppArmor knows of user namespaces.
SUITE = "trixie"
PROXIES = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}

# The kernel gives no user namespace to a process in a chroot, hence pivot_root. The root has its
# own /dev, and cannot write /sys, so that no package's script reaches the host's.
ENTER = """
    mkdir -p "$1.copy"
    mount -t tmpfs tmpfs "$1.copy"
    cp --archive "$1/." "$1.copy"
    cd "$1.copy"
    shift
    for shared; do mkdir -p "./$shared"; mount --bind "$shared" "./$shared"; done
    mount -t proc proc proc
    mount -t sysfs -o ro sysfs sys
    mount --rbind /sys/fs/cgroup sys/fs/cgroup
    mount -t devpts -o ptmxmode=666 devpts dev/pts
    pivot_root . mnt
    umount --lazy /mnt
    echo && exec cat
"""


def output(*argv):
    return subprocess.check_output(argv, text=True)


def install_debian(path, *options):
    """Debian's smallest system, with this host's mirror and apt's options for reaching it.
    `options` are mmdebstrap's."""
    need_root()
    mirror = output("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()
    reach = [f"--aptopt={line}" for line in output("apt-config", "dump", "Acquire").splitlines()
             if line.startswith(("Acquire::Check-", "Acquire::http"))]
    output(need_program("mmdebstrap"), "--quiet", "--variant=minbase", "--dpkgopt=force-unsafe-io",
           *reach, *options, SUITE, path, *mirror[:1])


def make_root(path):
    """A system in which apt can install packages, and starts none of their services."""
    install_debian(path, "--skip=cleanup/apt/lists")
    no_services = path / "usr/sbin/policy-rc.d"
    no_services.write_text("#!/bin/sh\nexit 101\n")
    no_services.chmod(0o755)


class Debian(Installation):
    """A copy of that system, in memory, where `user` has an account and their images, and brig is
    to be installed under `prefix`."""

    def __init__(self, original, user, prefix):
        super().__init__()
        self.prefix, self.bin = Path(prefix), Path(prefix, "bin")
        # The holder ends when its input does, so not even a killed test run leaves it behind.
        self._holder = subprocess.Popen(
            ["unshare", "--mount", "sh", "-ec", ENTER, "enter", original, self.root,
             user.image_store.parent], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._holder.stdout.readline(), "cannot enter the root"
        self.files = Path(f"/proc/{self._holder.pid}/root")
        self._enter = ["nsenter", f"--target={self._holder.pid}", "--mount"]

        self.run("groupadd", f"--gid={user.gid}", user.name)
        self.run("useradd", f"--uid={user.uid}", f"--gid={user.gid}", user.name)
        for ranges in "etc/subuid", "etc/subgid":
            (self.files / ranges).write_text(Path("/", ranges).read_text())

    def run(self, *argv):
        """Runs a command there as root, and gives its output."""
        return subprocess.check_output([*self._enter, *argv], text=True, env={
            **PROXIES, "PATH": PATH, "DEBIAN_FRONTEND": "noninteractive"})

    def install(self, *packages):
        self.run("apt-get", "install", "--yes", "--no-install-recommends", *packages)

    def brig(self):
        """The user, who runs their commands there."""
        return Brig(self, network=types.SimpleNamespace(prefix=self._enter), env=PROXIES)

    def __exit__(self, *_):
        self._holder.communicate()
        super().__exit__()
