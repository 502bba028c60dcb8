"""A request that fails changes nothing, and one that is cut short leaves nothing half done."""

import json
import socket

import pytest

from images import Image, busybox, directory, entry
from projects import Project

BOOT = "cat /proc/1/stat | cut -d' ' -f22"


@pytest.fixture
def brig(make_brig):
    """It has two images of its own, which say which they are."""
    brig = make_brig(own_store=True)
    for name in "first", "other":
        files = busybox(entry("mark", name), directory("opt", mode=0o777))
        Image(files).write_layout(brig, name, "v1")
    return brig


def test_a_mistyped_mount_leaves_a_running_sandbox_and_its_image_alone(brig):
    box = brig.sandbox("debian", "--image", "oci:first")
    boot = box.sh(BOOT)
    assert "/typo does not exist" in box(
        "create", "--mount", "/typo", "--image", "oci:other", status=1).stderr
    assert box.sh(f"cat /mark; echo; {BOOT}").split() == ["first", boot]
    assert [image["sandboxes"] for image in brig.json("image", "ls")["images"]] == [
        [box.session["vm"]]]


def test_a_port_that_is_taken_ends_no_command(brig):
    box = brig.sandbox("debian", "--image", "oci:first")
    boot = box.sh(BOOT)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in box("create", "--publish", taken.getsockname()[1],
                                       status=1).stderr
    assert box.sh(BOOT) == boot


def test_after_a_restart_that_fails_the_sandbox_runs_as_it_did(brig):
    box = brig.sandbox("debian", "--image", "oci:first", "--offline")
    box.sh("echo installed >/opt/file")
    kernel = brig.write("assets/vmlinux", "not a kernel")

    failure = box("create", "--image", "oci:other", "--network", "isolated", "--isolation", "vm",
                  env={"BRIG_BOOT_ASSETS": kernel.parent}, status=1)
    assert "again as it was" in failure.stderr
    assert box.session["running"]

    brig("image", "prune")
    result = box.exec("cat", "/opt/file", "/mark")
    assert (result.stdout, result.stderr) == ("installed\nfirst", "")
    assert json.loads(box("info", "--json").stdout)["plan"]["network"]["mode"] == "offline"


def test_it_runs_again_on_the_image_that_it_had_though_the_tag_has_moved(brig):
    box = brig.sandbox("debian", "--image", "oci:first", "--offline", env={"BRIG_PULL": "always"})
    box.sh("echo installed >/opt/file")
    Image(busybox(entry("mark", "moved"))).write_layout(brig, "first", "v1")
    kernel = brig.write("assets/vmlinux", "not a kernel")

    box("create", "--isolation", "vm", env={"BRIG_BOOT_ASSETS": kernel.parent}, status=1)
    brig("image", "prune")
    assert box.sh("cat /opt/file /mark") == "installed\nfirst"


def test_a_file_that_a_review_cannot_hide_ends_no_command(brig):
    project = Project(brig, untracked={"notes.txt": "private\n"})
    box = brig.sandbox("debian", "--image", f"oci:{brig.home}/first", "--review",
                       env={"BRIG_HERE": "1"}, cwd=project.root)
    boot = box.sh(f"echo work >work; {BOOT}")
    assert "is to be hidden" in box("create", "--exclude", "notes.txt", status=1).stderr
    assert box.sh(BOOT) == boot
    box("create", "--exclude", "absent")
    assert box.sh("cat work") == "work"
