"""Booting, sharing, restarting and removing sandboxes."""

import json
import os
import shutil
import signal

import pytest

from harness import wait_until

BOOT_MARK = "/dev/shm/boot"


def boot_token(box):
    """The same for as long as the sandbox is not restarted."""
    return box.sh(f"[ -e {BOOT_MARK} ] || date +%N >{BOOT_MARK}; cat {BOOT_MARK}")


def attach(box):
    """A command that stays attached and echoes."""
    process = box.spawn("cat")
    assert_echoes(process)
    return process


def assert_echoes(process):
    process.stdin.write(b"still here\n")
    process.stdin.flush()
    assert process.stdout.readline() == b"still here\n"


def test_twenty_clients_cause_one_boot(brig):
    brig.prepare("debian")
    clients = [brig.spawn("exec", "debian", "--", "readlink", "/proc/self/ns/pid")
               for _ in range(20)]
    results = [client.communicate() for client in clients]
    assert [client.returncode for client in clients] == [0] * 20, results
    assert len({output for output, _ in results}) == 1
    assert sum(b"ISOLATION" in errors for _, errors in results) == 1


def test_terminals_share_a_sandbox_and_outlive_the_daemon(brig):
    box = brig.sandbox()
    terminals = [box.terminal("sh") for _ in range(3)]
    terminals[0].sendline("echo 42 >/dev/shm/shared; echo saved $?")
    terminals[0].expect("saved 0")
    wait_until(lambda: box.session["attached"] == 3, "three terminals")

    brig.kill_daemon()
    for terminal in terminals:
        terminal.sendline("echo got $(cat /dev/shm/shared)")
        terminal.expect("got 42")
    row = brig("ls").stdout.splitlines()[1].split()
    assert row[:6] == ["brig-debian", "debian", "-", "running", "container", "3"]
    assert box.sh("cat /dev/shm/shared") == "42"


def test_a_boot_prints_the_envelope_and_a_warm_exec_nothing(brig):
    brig.prepare("debian")
    info = brig("info", "debian").stdout
    assert not (brig.home / "brig").exists() and brig.json("ls")["sessions"] == []

    created = brig("create", "debian")
    assert created.stdout == "brig-debian\n"
    for row in "PROFILE SANDBOX ISOLATION WORKSPACE IMAGE NETWORK CREDENTIALS".split():
        assert row in info and row in created.stderr
    assert brig("exec", "debian", "--", "true").stderr == ""
    brig("stop", "debian")
    assert brig("run", "debian", "-d", "--quiet").stderr == ""


def test_options_are_remembered_until_rm(brig):
    box = brig.sandbox("debian", "--offline", "-m", "300", "-w", "elsewhere")
    token = boot_token(box)
    brig("daemon", "stop")
    assert boot_token(box) == token
    box("stop")
    plan = brig.json("info", "debian", cwd="/")["plan"]
    assert (plan["network"]["mode"], plan["memoryMb"]) == ("offline", 300)
    assert plan["workspace"] == str(brig.home / "elsewhere")

    box.sh("touch kept")
    box("rm")
    assert (brig.home / "elsewhere/kept").exists()
    assert brig.json("info", "debian")["plan"]["network"]["mode"] == "isolated"


def test_a_restart_asks_before_it_ends_a_terminal(brig):
    box = brig.sandbox()
    token = boot_token(box)
    attached = attach(box)

    assert "must restart for its new memory" in box("create", "-m", "300", status=1).stderr
    for answer, status in ("n", 1), ("y", 0):
        assert_echoes(attached)
        terminal = brig.terminal("create", "debian", "-m", "300")
        terminal.expect_exact("[y/N]")
        terminal.sendline(answer)
        assert terminal.finish() == status
    assert attached.wait() != 0
    assert boot_token(box) != token


def test_a_replaced_workspace_restarts_it(brig):
    box = brig.sandbox()
    shutil.rmtree(box.workspace)
    brig.write(box.workspace / "fresh", "")
    assert box.sh("ls") == "fresh"


def test_a_workspace_swapped_for_a_link_is_refused(brig):
    box = brig.sandbox("debian", "-w", "outer/inner")
    box("stop")
    (brig.home / "outer/inner").rename(brig.home / "outer/moved")
    (brig.home / "outer/inner").symlink_to(brig.mkdir("private"))
    assert "outer/inner has become a symbolic link" in box.exec("true", status=125).stderr


def test_a_parent_swapped_for_a_link_is_refused(brig):
    box = brig.sandbox("debian", "--offline", "-w", "outer/inner")
    box("stop")
    (brig.home / "outer").rename(brig.home / "moved")
    (brig.home / "outer").symlink_to(brig.mkdir("private"))
    assert "has become a symbolic link" in box.exec("true", status=125).stderr
    assert not (brig.home / "private/inner").exists()


def test_options_that_failed_to_boot_are_not_remembered(brig):
    brig.prepare("debian")
    brig("create", "debian", "--image", "rootfs:absent.tar", status=1)
    assert brig.json("ls")["sessions"] == []
    box = brig.sandbox()
    token = boot_token(box)
    box("create", "--image", "rootfs:absent.tar", status=1)
    assert boot_token(box) == token


@pytest.mark.parametrize("damage", [b"", b'{"version":1,"agent":', b"[]", None])
def test_a_lost_policy_must_be_given_again(brig, damage):
    box = brig.sandbox("debian", "--offline")
    box.sh("touch work; sudo touch /opt/installed")
    brig("daemon", "stop")
    record = brig.state_dir / "sandboxes/brig-debian/sandbox.json"
    record.unlink() if damage is None else record.write_bytes(damage)

    assert "damaged" in brig("ls").stderr
    assert "--network" in box.exec("true", status=125).stderr
    box("exec", "--offline", "--", "ls", "work", "/opt/installed")
    assert brig("ls").stderr == ""


def test_a_record_from_a_later_release_is_left_alone(brig):
    box = brig.sandbox()
    box("stop")
    brig("daemon", "stop")
    record = brig.state_dir / "sandboxes/brig-debian/sandbox.json"
    original = record.read_text()
    later = json.dumps({**json.loads(original), "version": 2})
    record.write_text(later)
    for verb in "create", "rm":
        assert "upgrade brig" in box(verb, status=1).stderr
    assert record.read_text() == later
    brig("daemon", "stop")
    record.write_text(original)


def test_a_sandbox_outlives_its_profile(brig):
    brig("profile", "export", "debian", "mine")
    brig.prepare("debian")
    brig("create", "mine")
    shutil.rmtree(brig.home / ".config/brig")
    brig("stop", "mine")
    assert brig("rm", "mine").stdout == "removed brig-mine\n"


def test_a_wrong_address_gets_the_right_one(brig):
    brig.sandbox(name="Refactor")
    assert brig("exec", "brig-debian-refactor", "--", "hostname").stdout == "brig-debian-refactor\n"
    assert "`debian --name Refactor`" in brig("stop", "debian", "-n", "refactr", status=1).stderr
    assert "no sandbox brig-debian" in brig("rm", "debian", status=1).stderr
    brig("stop", "codex")
    brig("stop", "debian", "-n", "REFACTOR")
    brig("stop", "debian", "-n", "refactor")
    assert brig("reset").stdout == "removed brig-debian-refactor\n"


def test_stop_and_rm_take_the_name_that_ls_shows(brig):
    box = brig.sandbox(name="one")
    brig("stop", box.name, "--name", "two", status=2)
    assert box.session["running"]
    brig("stop", box.name)
    assert not box.session["running"]
    assert brig("rm", box.name).stdout == f"removed {box.name}\n"


def test_in_a_project_its_sandbox_is_meant_unless_a_plain_one_exists(brig):
    root, below = brig.mkdir("app"), brig.mkdir("app/src")
    box = brig.sandbox("debian", "--here", "--offline", cwd=root)
    brig("ports", "debian", cwd=below)
    assert box.name in brig("log", "debian", "--json", cwd=below).stdout
    for directory in root, below:
        refusal = brig("rm", "debian", "--force", cwd=directory, status=1).stderr
        assert f"{box.name}, the sandbox of the project {root}, which --here" in refusal
    brig("stop", "debian")
    brig("stop", "debian", "--name", "other", cwd=root)
    assert box.session["running"]

    plain = brig.sandbox("debian", "--offline", cwd=root)
    assert "`debian --here`" in brig("stop", "debian", cwd=root).stderr
    assert box.session["running"] and not plain.session["running"]
    plain("rm")
    brig("stop", "debian", cwd=below)
    assert not box.session["running"]


def test_a_name_cannot_take_another_profiles_sandbox(brig):
    brig("profile", "export", "debian", "debian-ci")
    for name in "ci", "ci-2":
        assert "profile debian-ci" in brig("info", "debian", "-n", name, status=1).stderr


def test_a_hostile_name_is_shown_as_text(brig):
    name = "a\x1b[2J\nb"
    brig.prepare("debian")
    created = brig("create", "debian", "--name", name)
    listed = brig("ls").stdout
    assert "\x1b" not in created.stderr + listed and "a\\x1b[2J\\nb" in created.stderr
    assert "a\\x1b[2J\\nb" in listed and len(listed.splitlines()) == 2
    assert brig.json("ls")["sessions"][0]["name"] == name


def test_a_command_starts_in_the_counterpart_of_the_current_directory(brig):
    box = brig.sandbox()
    assert box.sh("pwd", cwd=brig.mkdir("brig/debian/a b")) == "/home/agent/a b"
    elsewhere = box("shell", "pwd", "&&", "echo", "$0")
    assert elsewhere.stdout == "/home/agent\n/bin/bash\n" and "--here" in elsewhere.stderr


def test_a_word_that_is_no_profile_removes_nothing(brig):
    box = brig.sandbox("debian", "--offline", name="review")
    brig("rm", "debian-review", status=1)
    brig("rm", "typo", env={"BRIG_NAME": box.name}, status=1)
    assert brig.request("rm", vm="", name="review")["code"] == "not_found"
    assert box.session["running"]


def test_a_chosen_name_is_not_mistaken_for_the_profiles_own(brig):
    brig.sandbox("debian", "--offline", env={"BRIG_NAME": "brig-debian-ci"})
    assert brig("rm", "brig-debian-ci").stdout == "removed brig-debian-ci\n"


def test_a_command_that_is_interrupted_while_it_waits_does_nothing(brig):
    box = brig.sandbox("debian", "--offline")
    daemon = brig.daemon_pid()
    with brig.connect() as connection:
        os.kill(daemon, signal.SIGSTOP)
        connection.send({"op": "rm", "agent": "debian", "progress": True})
    os.kill(daemon, signal.SIGCONT)
    brig("daemon", "stop")
    assert box.session["running"]


def test_a_live_change_does_not_pass_for_a_restart(brig):
    config = brig.write(".config/brig/settings/config.yaml", "{network: offline, egress: open}")
    box = brig.sandbox()
    config.write_text("{network: offline, egress: locked}")
    box("net deny", "denied.test")
    assert "for its new network" in box("create").stderr
    box("net deny", "other.test")
    assert box("create").stderr == ""
