"""What a guest is given, and where no credential may end up."""

import os
import secrets

import pytest

from harness import processes
from harness.keyring import Keyring, claude_login

PROFILE = """
name: keyed
kind: shell
build: debian
guestHome: /home/agent
mem: 512
cpus: 1
secrets:
  - {name: token, required: false}
  - {name: login, required: false, expiryField: expiresAt}
  - {name: remote, required: false}
env:
  - {name: LITERAL, value: as written}
  - {name: HAS_TOKEN, value: "yes", when: secrets.token}
  - {name: TOKEN, refs: [env.TOKEN, secrets.token]}
  - {name: REMOTE, refs: [env.REMOTE, secrets.remote], hosts: [api.example.test]}
forward: [PLAIN, APP_*]
deny: [APP_BILLED]
files: [{ref: secrets.login, path: .agent/login, mode: "0640"}]
staleCredentialFiles: [.agent/login]
volumes: [{kind: tmpfs, path: .agent}]
"""


@pytest.fixture(scope="module")
def keyring(module_brig):
    module_brig.prepare("debian")
    module_brig.write(".config/brig/keyed.yaml", PROFILE)
    return Keyring(module_brig)


@pytest.fixture(scope="module")
def box(keyring):
    return keyring.brig.sandbox("keyed")


@pytest.fixture
def store(keyring):
    """Stores secrets for the length of one test."""
    brig, names = keyring.brig, set()

    def put(**values):
        for name, value in values.items():
            brig("secret", "update" if name in names else "create", name, input=value)
            names.add(name)
    yield put
    for name in names:
        brig("secret", "delete", name, "-y")


def guest_env(box, **caller):
    result = box.exec("env", "-0", env=caller)
    return dict(entry.split("=", 1) for entry in result.stdout.split("\0")[:-1]), result.stderr


def test_variables_are_decided_again_for_each_command(box):
    awkward = "a b\n'\"$(c)\\=\udcff"
    env, warnings = guest_env(box, PLAIN=awkward, APP_ONE="1", APP_EMPTY="", OTHER="x")
    assert (env["PLAIN"], env["APP_ONE"], env["LITERAL"]) == (awkward, "1", "as written")
    assert not {"APP_EMPTY", "OTHER", "TOKEN", "HAS_TOKEN", "REMOTE"} & set(env) and not warnings
    assert not {"PLAIN", "APP_ONE"} & set(guest_env(box)[0])


def test_a_denied_variable_does_not_reach_the_guest(box):
    for forwarding in ({}, {"BRIG_FORWARD_ENV": "APP_BILLED"}):
        env, warnings = guest_env(box, APP_BILLED="hunter2", **forwarding)
        assert "APP_BILLED" not in env and "billing" in warnings and "hunter2" not in warnings
    assert guest_env(box, APP_BILLED="a", BRIG_ALLOW_DENIED="1")[0]["APP_BILLED"] == "a"


def test_an_unresolved_reference_is_refused_but_a_web_address_is_not(box):
    env, warnings = guest_env(box, PLAIN="op://vault/hunter2", APP_URL="https://example.test/")
    assert "PLAIN" not in env and "op:// reference" in warnings and "hunter2" not in warnings
    assert env["APP_URL"] == "https://example.test/"
    assert guest_env(box, PLAIN="op://a", BRIG_ALLOW_REFS="1")[0]["PLAIN"] == "op://a"


def test_forward_env_replaces_only_what_comes_from_the_environment(box, store):
    store(token="stored")
    env, _ = guest_env(box, BRIG_FORWARD_ENV="OTHER REMOTE", OTHER="x", PLAIN="y", APP_ONE="z",
                       TOKEN="ambient", REMOTE="hunter2")
    assert (env["OTHER"], env["TOKEN"], env["LITERAL"]) == ("x", "stored", "as written")
    assert not {"PLAIN", "APP_ONE"} & set(env)
    assert "placeholder" in env["REMOTE"]


def test_the_first_ref_wins_and_a_change_needs_no_restart(box, store):
    store(token="one")
    assert guest_env(box)[0]["TOKEN"] == "one"
    env, _ = guest_env(box, TOKEN="ambient")
    assert (env["TOKEN"], env["HAS_TOKEN"]) == ("ambient", "yes")
    store(token="two")
    assert guest_env(box)[0]["TOKEN"] == "two"
    store(token="a\0b")
    env, warnings = guest_env(box)
    assert "TOKEN" not in env and "NUL" in warnings


def test_a_brokered_value_is_a_placeholder_or_nothing(box, store):
    store(remote="one")
    placeholder = guest_env(box)[0]["REMOTE"]
    store(remote="two")
    assert guest_env(box)[0]["REMOTE"] == placeholder
    assert len({placeholder, *(guest_env(box, REMOTE=value)[0]["REMOTE"] for value in "ab")}) == 3

    env, warnings = guest_env(box, REMOTE="not\r\na header")
    assert "REMOTE" not in env and "REMOTE is withheld" in warnings
    assert guest_env(box, BRIG_BROKER="0")[0]["REMOTE"] == "two"


def test_a_file_is_in_memory_and_is_written_again_only_when_the_secret_changes(box, store):
    store(login="first")
    assert box.sh("cd .agent; cat login; stat -c ' %a %U' login; stat -fc %T .") == \
        "first 640 agent\ntmpfs"
    box.sh("echo refreshed > .agent/login")
    store(token="another secret")
    assert box.sh("cat .agent/login") == "refreshed"
    box.brig.kill_daemon()
    assert box.sh("cat .agent/login") == "refreshed"

    store(login=claude_login("old", expires_in_seconds=-60))
    delivered = box.exec("cat", ".agent/login")
    assert "old" in delivered.stdout and "login expired" in delivered.stderr
    assert box.exec("true").stderr == ""


def test_a_deleted_secret_is_taken_from_a_running_guest(box):
    brig = box.brig
    brig("secret", "create", "login", input="stored")
    agent = box.spawn("sh", "-c", "cat .agent/login; echo; read _; cat .agent/login; true")
    assert agent.stdout.readline() == b"stored\n"
    brig.kill_daemon()
    assert brig("secret", "delete", "login", "-y").stderr == ""
    assert agent.communicate(b"\n")[0] == b""

    box.sh("echo {} > .agent/login")
    brig("secret", "create", "login", input="never given")
    brig("secret", "delete", "login", "-y")
    assert box.sh("cat .agent/login") == "{}"

    brig("secret", "save", "keyed")
    brig("secret", "delete", "login", "-y")
    box.sh("test ! -e .agent/login")


def test_a_secret_that_another_tool_deleted_is_taken_back_by_the_next_look(make_brig):
    brig = make_brig(env={"BRIG_SECRET_STORE": "file"})
    brig.prepare("debian")
    brig.write(".config/brig/keyed.yaml", PROFILE)
    brig("secret", "create", "login", input="stored")
    box = brig.sandbox("keyed", "--offline")
    assert box.sh("cat .agent/login") == "stored"
    (brig.home / ".brig/secrets/login.json").unlink()
    brig.kill_daemon()
    box.sh("test ! -e .agent/login")


def test_a_warm_command_asks_no_keyring_and_spawns_nothing(box, keyring, store):
    store(login="login", token="token", remote="remote")
    box.exec("true")
    daemon = box.brig.daemon_pid()

    def faults_of_reaped_children():
        return processes.read(daemon, "stat").rpartition(")")[2].split()[8]

    before = faults_of_reaped_children()
    with keyring.frozen():
        env, warnings = guest_env(box)
    assert env["TOKEN"] == "token" and "REMOTE" in env and not warnings
    assert faults_of_reaped_children() == before


def files_holding(brig, markers):
    """Some of the files belong to the user's subuids."""
    found = brig.host(brig.installation.helper("brig-unshare"), "grep", "--recursive", "-lF",
                      "\n".join(markers), brig.scratch, status=None)
    assert found.returncode in (0, 1) and not found.stderr, found.stderr
    return found.stdout.splitlines()


def test_no_value_reaches_a_file_an_argv_or_a_message(keyring, store):
    brig = keyring.brig
    markers = token, login, remote, plain, billed = [secrets.token_hex(12) for _ in range(5)]
    store(token=token, login=login, remote=remote)
    env = {"PLAIN": plain, "APP_BILLED": billed}
    box = brig.sandbox("keyed", name="markers", env=env)
    command = box.spawn("sh", "-c", 'echo "$TOKEN $(cat .agent/login) $PLAIN"; read _')
    assert command.stdout.readline().decode().split() == [token, login, plain]

    seen = [processes.read(pid, "cmdline") for pid in os.listdir("/proc") if pid.isdigit()]
    assert files_holding(brig, markers) == []
    seen.append(command.communicate(b"\n")[1].decode())
    for result in (box("info"), box("info", "--json"), box("stop"), box("log"), brig("ls"),
                   brig("secret", "ls", "--json")):
        seen += [result.stdout, result.stderr]
    assert [text for text in seen if any(marker in text for marker in markers)] == []
    assert files_holding(brig, markers) == []
    planted = brig.write("planted", plain)
    assert files_holding(brig, markers) == [str(planted)]


def test_a_login_left_in_the_workspace_is_reported(box):
    stale = box.brig.write(box.workspace / ".agent/login", "old")
    assert f"{stale} is a login left on disk" in box("info").stderr
    stale.unlink()


def test_missing_required_secrets_fail_before_anything_is_made(make_brig):
    brig = make_brig(env={"BRIG_SECRET_STORE": "file"})
    brig.write(".config/brig/keyed.yaml", PROFILE.replace("required: false", "hint: ask Sam"))
    refusal = brig("run", "keyed", env={"REMOTE": "set"}, status=125).stderr
    assert "brig secret create token" in refusal and "brig secret create login" in refusal
    assert "ask Sam" in refusal and "remote" not in refusal
    assert not (brig.home / "brig").exists() and brig.request("status")["sessions"] == []
    brig("info", "keyed", status=1)


def test_a_host_with_no_session_bus_runs_whatever_needs_no_secret(brig):
    brig.prepare("debian")
    brig.write(".config/brig/keyed.yaml", PROFILE)
    boot = brig("exec", "keyed", "--", "printenv", "TOKEN", env={"TOKEN": "ambient"})
    assert boot.stdout == "ambient\n"
    assert sum("no keyring" in line for line in boot.stderr.splitlines()) == 1
    assert brig("exec", "keyed", "--", "true").stderr == ""
