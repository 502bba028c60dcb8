"""The released brig, built from this repository's history, and its upgrade to the build under test.

What the release stores never changes, so this module may rely on its layout. The tests may not.
"""

import contextlib
import hashlib
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import REPOSITORY, Brig, Installation, deadline, need_program, wait_until
from harness.brig import BUILD_VARIABLES, IMAGE_BUILD_SECONDS, VM_READY_SECONDS
from harness.host import CACHE_DIR, cache_lock
from images import busybox

VERSION = "0.1.0"
COMMIT = "8194ef47220089c3d94da4d96fbf2ac5cc6f20ba"
CACHE = CACHE_DIR / f"release-{COMMIT[:12]}"
COMPILE_SECONDS = 1800


def _compile(destination):
    git = [need_program("git"), "-C", REPOSITORY]
    found = subprocess.run([*git, "cat-file", "-e", COMMIT], capture_output=True, text=True)
    if found.returncode != 0:
        pytest.skip(f"needs {VERSION}'s commit, {COMMIT}, in this clone; "
                    f"try `git fetch --unshallow`. {found.stderr}")

    destination.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent) as source:
        build, programs = Path(source, "build"), Path(source, "programs")
        archive = subprocess.check_output([*git, "archive", COMMIT])
        subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
        cmake = need_program("cmake")
        subprocess.run([cmake, "-S", source, "-B", build, "-G", "Ninja"], check=True)
        subprocess.run([cmake, "--build", build], check=True)
        programs.mkdir()
        for program in build.glob("bin/brig*"):
            shutil.copy(program, programs)
        programs.rename(destination)


def released_programs():
    """The directory that has them. They are compiled once for all the runs that share the cache."""
    programs = CACHE / "bin"
    with deadline(COMPILE_SECONDS), cache_lock(CACHE.name):
        if not programs.exists():
            _compile(programs)
    return programs


def _files_below(directory):
    return {path.relative_to(directory) for path in directory.rglob("*") if not path.is_dir()}


class Release(Installation):
    """An installation of the release, until `upgrade` makes it one of `successor`'s programs."""

    def __init__(self, successor):
        programs = released_programs()
        super().__init__()
        shutil.copytree(programs, self.bin, dirs_exist_ok=True)
        self._successor = successor

    def upgrade(self):
        """As dpkg does: each new file is renamed over the old one, which may be running, and then
        the files that the new version lacks are deleted."""
        old, new = _files_below(self.prefix), _files_below(self._successor.prefix)
        for name in new:
            unpacked = self.prefix / f"{name}.new"
            unpacked.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(self._successor.prefix / name, unpacked)
            unpacked.rename(self.prefix / name)
        for name in old - new:
            (self.prefix / name).unlink()


@contextlib.contextmanager
def user_of_release(successor, env=None, **how):
    """A Brig with every directory in its default place, and with no variable that would override
    what a sandbox remembers."""
    env = {"BRIG_READY_TIMEOUT": VM_READY_SECONDS, **(env or {})}
    with Release(successor) as release, \
            Brig(release, isolation=None, own_store=True, env=env, **how) as brig:
        # The release cannot pull where root has closed /run/containers, unless it is told this.
        brig.env["REGISTRY_AUTH_FILE"] = brig.home / "no-logins.json"
        yield brig


def stop_and_upgrade(brig):
    """Nothing of the release's is running when the new build first sees what it stored."""
    for sandbox in brig.json("ls")["sessions"]:
        brig("stop", sandbox["vm"])
    brig("daemon", "stop")
    wait_until(lambda: not brig.processes(), "the release's programs to end")
    brig.installation.upgrade()


def create(brig, profile, *flags, isolation="container", **how):
    """As Brig.sandbox. Left to itself, the level would depend on whether the host has KVM."""
    return brig.sandbox(profile, "--isolation", isolation, *flags, **how)


def _as_owner(brig, *argv, **how):
    """An image's files belong to the user's subordinate ids."""
    return brig.host(brig.installation.helper("brig-unshare"), *argv, **how)


def _fingerprint(brig, store):
    listing = _as_owner(brig, "find", store, "-type", "f", "-printf", r"%P %m %U %G %s %T@\n",
                        status=None)
    return hashlib.sha256(b"\n".join(sorted(listing.raw.splitlines()))).hexdigest()


def _build_base_image(brig, store):
    _as_owner(brig, "rm", "-rf", store)
    env = {"BRIG_IMAGE_STORE": store, **{name: os.environ.get(name) for name in BUILD_VARIABLES}}
    with Brig(brig.installation, env=env) as builder:
        builder("image", "pull", "debian")
    _as_owner(brig, "rm", "-r", store / "v1/locks")  # or else all the copies would share them


def add_base_image(brig):
    """Gives a user who has no images the `debian` that the release built, which is cached.

    A later build may convert the store that it opens, so each user gets a copy. That is of hard
    links where it can be, since real ones would double the time that these tests take. If a build
    ever changes a file through such a link, the cached image is built again."""
    cache = brig.user.mkdir(CACHE / brig.user.name, 0o700)
    store, fingerprint = cache / "images", cache / "fingerprint"
    data_dir = brig.mkdir(".local/share/brig")
    with deadline(IMAGE_BUILD_SECONDS), cache_lock(f"{CACHE.name}-{brig.user.name}"):
        if not fingerprint.exists() or fingerprint.read_text() != _fingerprint(brig, store):
            _build_base_image(brig, store)
            fingerprint.write_text(_fingerprint(brig, store))
        if _as_owner(brig, "cp", "--archive", "--link", store, data_dir, status=None).returncode:
            _as_owner(brig, "cp", "--archive", "--remove-destination", store, data_dir)


def add_kernel(brig):
    """Puts the kernel where the release's first VM would have downloaded it."""
    brig.user.mkdir(brig.state_dir, 0o700)
    brig.host("cp", "--recursive", brig.installation.boot_assets(), brig.state_dir / "boot-assets")


def add_small_profile(brig, name, **fields):
    """A shell on busybox, for a world that has no use for the base image."""
    image = f"rootfs:{brig.write('busybox.tar', busybox())}"
    brig("profile", "import", "-", input=json.dumps({
        "name": name, "kind": "shell", "image": image, "guestHome": "/home/agent", "mem": 512,
        "cpus": 1, **fields}))
