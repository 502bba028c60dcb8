"""Situations in which other sandboxes have failed their users."""

import os
import signal
import socket

import pytest

from harness import Brig, Network, free_port, is_alive, processes, wait_until
from suite import CANARY, Hello, started

ISOLATIONS = ["container", "vm"]


def test_the_shell_that_started_the_daemon_leaves_no_credentials_behind(brig):
    agent = brig.home / f"{CANARY}.sock"
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(agent))
        listener.listen()
        brig.prepare("debian")
        brig("create", "debian", "--offline", env={"GH_TOKEN": CANARY, "SSH_AUTH_SOCK": agent})
        seen = brig("exec", "debian", "--", "sudo", "-E", "sh", "-c",
                    "env; cat /proc/[0-9]*/environ; true").stdout

    assert "PATH=" in seen
    assert not [word for word in (CANARY, "GH_TOKEN", "SSH_AUTH_SOCK") if word in seen]
    assert not [pid for pid in brig.processes() if CANARY in processes.read(pid, "environ")]


def test_names_that_start_alike_get_sandboxes_and_homes_of_their_own(brig):
    auth, api = (brig.sandbox(name=name) for name in ("refactor-auth", "refactor-api"))
    assert auth.name != api.name and auth.workspace != api.workspace
    auth.sh("touch ~/mine /tmp/mine")
    api.sh("test ! -e ~/mine; test ! -e /tmp/mine")


@pytest.mark.parametrize("isolation, verb", [
    ("container", "stop"), ("container", "rm"), ("vm", "stop")])
def test_a_frozen_sandbox_can_be_listed_and_ended(make_brig, isolation, verb):
    brig = make_brig(isolation=isolation)
    box = brig.sandbox()
    frozen = processes.with_descendants(brig.processes("brig-shim"))
    assert len(frozen) >= 2
    processes.send_signal(frozen, signal.SIGSTOP)

    assert box.name in brig("ls").stdout
    box(verb)
    wait_until(lambda: not any(map(is_alive, frozen)), "the frozen processes to end")
    assert box.sh("echo again") == "again"


@pytest.mark.parametrize("isolation", ISOLATIONS)
def test_a_long_home_with_odd_characters_works(make_brig, isolation):
    brig = make_brig(isolation=isolation, home_name="a, b: c=d \\ \u00e9 " + "h" * 200)
    box = brig.sandbox()
    box.sh("echo hello > file")
    assert (box.workspace / "file").read_text() == "hello\n"
    brig.kill_daemon()
    box("stop")
    box("rm")
    assert box.session is None


def test_every_program_runs_from_a_path_with_a_space(brig):
    assert " " in str(brig.program)
    assert brig.sandbox().sh("echo hello") == "hello"
    assert brig.processes("brigd") and brig.processes("brig-shim")


@pytest.mark.parametrize("user", ["ordinary", "root"])
def test_a_package_stays_installed_until_the_sandbox_is_removed(make_brig, user):
    brig = make_brig(user=user)
    box = brig.sandbox()
    box.sh("sudo apt-get update -qq && sudo apt-get install -y -qq hello")

    box("stop")
    assert box.sh("hello") == "Hello, world!"
    for change in ["--publish", f"{free_port()}:80"], ["--mount", brig.mkdir("more")]:
        box("create", *change)
        assert box.sh("hello") == "Hello, world!"

    box("rm")
    box.exec("hello", status=127)


# Where brig writes for Claude Code: its seed, a tmpfs, and a file and a directory that persist.
@pytest.mark.parametrize("kind", ["link", "fifo"])
@pytest.mark.parametrize("path", [
    ".claude.json", ".claude", ".claude/settings.json", ".claude/projects"])
def test_what_a_guest_planted_in_its_home_is_refused_by_name(brig, kind, path):
    brig.prepare("claude-code")
    outside = brig.write("outside/file", "{}")
    planted = brig.mkdir("brig/claude-code") / path
    brig.mkdir(planted.parent)
    if kind == "fifo":
        os.mkfifo(planted)
    else:
        planted.symlink_to(outside if path.endswith(".json") else outside.parent)
    brig.user.own(planted)

    assert path in brig("create", "claude", "--offline", status=None).stderr
    brig("exec", "claude", "--offline", "--", "sh", "-c",
         'test -p "$0" || echo changed | tee "$0" "$0/file"', path, status=None)
    assert list(outside.parent.iterdir()) == [outside] and outside.read_text() == "{}"


def test_the_policy_has_no_gap_while_the_daemon_restarts(installation):
    with Network() as network, Hello.server_on(network) as allowed, \
            Hello.server_on(network) as other, Brig(installation, network=network) as brig:
        box = brig.sandbox("debian", "--offline", "--host-port", allowed.port)
        client = started(box, f"""
            echo
            until test -e enough; do
                curl -fs host.brig.internal:{allowed.port} >/dev/null || exit 1
                curl -fs host.brig.internal:{other.port} && exit 2
            done
            exit 0""")

        def wait_for_traffic():
            enough = len(allowed.visits) + 3
            wait_until(lambda: len(allowed.visits) >= enough or client.poll(), "requests")

        brig.kill_daemon()
        wait_for_traffic()
        assert box.session["running"]
        wait_for_traffic()
        box.sh("touch enough")
        assert client.wait() == 0 and other.visits == []
