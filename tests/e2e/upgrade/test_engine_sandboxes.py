"""The release's sandboxes on real podman and Docker engines."""

import socket
from types import SimpleNamespace

import pytest

from engines import SMALL_IMAGE, Docker, Podman
from release import Release

TAKEN_PORT = 8124


def installed(box):
    return box.sh("cat /tmp/installed || true")


def with_file(brig, name):
    box = brig.sandbox("small", name=name)
    box.sh(f"echo {name} >/tmp/installed")
    return box


@pytest.fixture(scope="module", params=[Docker, Podman], ids=lambda kind: kind.name)
def world(request, installation):
    with request.param(installation, "root") as engine, Release(installation) as release, \
            engine.new_brig(installation=release) as brig:
        boxes = {name: with_file(brig, name)
                 for name in ("running", "stopped", "committed", "failed", "moved")}
        boxes["stopped"]("stop")
        boxes["committed"]("create", "--mount", brig.mkdir("more"))

        # A failed restart leaves these two with a commit and no container.
        for name in "failed", "moved":
            with engine.network.entered(), socket.create_server(("127.0.0.1", TAKEN_PORT)):
                boxes[name]("create", "--publish", f"{TAKEN_PORT}:8000", status=1)
            engine("rm", "--force", boxes[name].name, status=None)
            boxes[name]("ports", "rm", TAKEN_PORT, status=None)

        attached = boxes["running"].spawn("sh", "-c", "echo; cat")
        attached.stdout.readline()
        release.upgrade()
        yield SimpleNamespace(engine=engine, brig=brig, boxes=boxes, attached=attached)


def test_one_that_runs_is_joined(world):
    box = world.boxes["running"]
    assert box.session["running"] and installed(box) == "running"
    assert world.attached.communicate(b"still")[0] == b"still"


@pytest.mark.parametrize("name", ["stopped", "committed", "failed"])
def test_what_was_installed_is_there_and_outlasts_a_new_mount(world, name):
    box = world.boxes[name]
    assert installed(box) == name
    box("create", "--mount", world.brig.mkdir("newer"))
    assert installed(box) == name


def test_a_commit_stays_with_the_image_that_it_was_made_on(world):
    box = world.boxes["moved"]
    box("create", "--image", f"rootfs:{world.engine.small_tar}")
    assert installed(box) == ""
    box("create", "--image", SMALL_IMAGE)
    assert installed(box) == "moved"


def test_nothing_is_left_after_a_reset(world):
    """This comes last, since it removes what the others need."""
    assert "brig/sandbox" in world.engine("images").stdout
    world.brig("reset", "--force")
    assert world.engine.containers() == []
    assert "brig/sandbox" not in world.engine("images").stdout
    assert "brig-" not in world.engine("network", "ls").stdout
