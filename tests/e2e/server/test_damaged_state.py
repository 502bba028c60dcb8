"""Each file that brig keeps for itself is damaged in turn, as a power cut or a bad disk would."""

import os
import random
from pathlib import Path

import pytest

from harness import processes, wait_until
from projects import Project, snapshot

DAMAGE = {
    "emptied": lambda data: b"",
    "cut": lambda data: data[:len(data) // 2],
    "scrambled": lambda data: random.Random(1).randbytes(len(data)),
}
# What these hold is the guest's.
GUEST_DIRECTORIES = {"copy", "furniture", "upper"}


def state_files(brig):
    found = []
    for directory, dirs, files in os.walk(brig.state_dir):
        dirs[:] = [name for name in dirs if name not in GUEST_DIRECTORIES]
        found += [Path(directory, name) for name in files]
    return sorted(path for path in found if path.is_file() and path.stat().st_size)


def start_afresh(brig, project):
    """A running sandbox with unapplied work, for a user with a secret and a signing key."""
    brig("daemon", "stop")
    brig.host("rm", "-rf", brig.state_dir)
    brig("secret", "create", "gh-token", input="made-up")
    brig("receipts", "keygen")
    box = project.sandbox("--review")
    box.sh("echo unapplied >work; echo kept >~/own")
    box("diff")
    return box


def assert_survives(brig, project, box):
    before, workspace = snapshot(project.root), brig.home / "brig" / box.name.removeprefix("brig-")
    assert box.name in brig("ls").stdout
    daemon = brig.daemon_pid()

    # Whatever still runs is as confined as it was asked to be.
    probe = box.exec("sh", "-c", "echo later >more", status=None)
    assert probe.returncode == 125 or "offline" in box("info").stdout
    assert snapshot(project.root) == before

    for verb in "info", "log", "diff", "stop", "rm":
        result = box(verb, status=None)
        assert result.returncode in (0, 1) and (result.returncode == 0 or "brig: " in result.stderr)
    assert [path.read_text() for path in brig.state_dir.glob("**/copy/work")] == ["unapplied\n"]
    for words in ["secret", "ls"], ["projects"], ["receipts", "verify"]:
        assert brig(*words, status=None).returncode in (0, 1)

    brig("reset", "--force")
    wait_until(lambda: brig.processes() == [daemon], "only the daemon to be left")
    assert processes.is_alive(daemon) and (workspace / "own").read_text() == "kept\n"


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_loses_no_work_and_loosens_nothing(make_brig, damage):
    brig = make_brig(env={"BRIG_SECRET_STORE": "file"})
    project = Project(brig)
    start_afresh(brig, project)
    paths = state_files(brig)
    assert {"sandbox.json", "status", "base", "receipts.key"} <= {path.name for path in paths}
    brig("reset", "--force")

    for path in paths:
        print("damaging", path)
        box = start_afresh(brig, project)
        brig.kill_daemon()
        if path.exists():  # a journal's mark comes a moment later
            path.write_bytes(DAMAGE[damage](path.read_bytes()))
        assert_survives(brig, project, box)
