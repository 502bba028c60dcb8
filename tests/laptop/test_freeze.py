"""The freezer of cgroup v2, which holds a guest still while its review is applied."""

import json

import pytest

from harness import wait_until
from laptop_brig import WAIT_SECONDS

pytestmark = pytest.mark.deadline(1200)

# With this for its git, an apply waits until the gate is taken away.
GATED_GIT = """#!/bin/sh
case "$*" in *diff*) while [ -e '{gate}' ]; do sleep 1; done ;; esac
exec /usr/bin/git "$@"
"""


def is_frozen(box):
    return "frozen 1" in box.brig.cgroup_file(box, "cgroup.events").splitlines()


def hold_applies(brig, gate):
    git = f"/home/{brig.user}/gated-git"
    brig.write(gate, "")
    brig.write(git, GATED_GIT.format(gate=gate))
    brig.host("chmod", "+x", git)
    state = brig.host("sh", "-c", "echo .brig/sandboxes/*/review/state.json").stdout.strip()
    brig.write(state, json.dumps({**json.loads(brig.read(state)), "git": git}))


@pytest.mark.parametrize("level", ["container", "vm"])
def test_a_freeze_ends_with_the_daemon_that_held_it(brig, level):
    project, gate = f"/home/{brig.user}/project", f"/home/{brig.user}/gate"
    brig.host("git", "init", "--quiet", project)
    box = brig.sandbox("--isolation", level, "--project", project, "--review")
    box.address = [box.name]
    box.sh("echo work >file")
    attached = box.spawn("sh", "-c", "echo && exec cat")
    attached.stdout.readline()

    hold_applies(brig, gate)
    apply = brig.spawn("apply", box.name)
    wait_until(lambda: is_frozen(box), "the freeze", WAIT_SECONDS)
    brig.host("kill", "-KILL", *brig.processes("brigd"))
    assert apply.wait() != 0
    assert attached.communicate(b"thawed")[0] == b"thawed"

    brig.host("rm", gate)
    box("apply")
    assert brig.read(f"{project}/file") == "work\n" and not is_frozen(box)
