"""`brig secret`, on a real keyring and on the file store."""

import base64
import json

import pytest

from harness import wait_until
from harness.keyring import Keyring, claude_login

BINARY = bytes(range(256)) * 256
LOGIN_FILE = ".claude/.credentials.json"


@pytest.fixture(params=["keyring", "file"])
def stored(request, brig):
    """A user with a working store of each kind."""
    brig.env["BRIG_SECRET_STORE"] = request.param
    if request.param == "keyring":
        Keyring(brig)
    return brig


def read(brig, name):
    return brig("secret", "read", name).raw


def origins(brig):
    return [(secret["name"], secret["origin"]) for secret in brig.json("secret", "ls")["secrets"]]


def test_a_secret_is_created_updated_listed_and_deleted(stored):
    brig = stored
    assert "secret create" in brig("secret", "update", "key", input="a", status=1).stderr
    brig("secret", "create", "key", input="one\n\r\n")
    assert read(brig, "key") == b"one\n"
    assert "secret update" in brig("secret", "create", "key", input="two", status=1).stderr

    brig("secret", "update", "key", "-f", brig.write("value", BINARY))
    assert read(brig, "key") == BINARY
    assert origins(brig) == [("key", "by hand")]

    brig("secret", "delete", "key", status=1)
    assert read(brig, "key") == BINARY
    brig("secret", "delete", "key", "-y")
    assert 'no secret "key"' in brig("secret", "read", "key", status=1).stderr


def test_of_many_who_create_one_name_at_once_one_succeeds(stored):
    values = [stored.write(f"value{i}", f"value {i}") for i in range(6)]
    clients = [stored.spawn("secret", "create", "key", "-f", value) for value in values]
    winners = [value for value, client in zip(values, clients) if client.wait() == 0]
    assert [value.read_bytes() for value in winners] == [read(stored, "key")]


def test_bad_names_and_values_store_nothing(make_brig):
    brig = make_brig(env={"BRIG_SECRET_STORE": "file"})
    assert "empty" in brig("secret", "create", "key", input="\n", status=1).stderr
    assert "64 KiB" in brig("secret", "create", "key", input=b"x" + BINARY, status=1).stderr
    assert "64 KiB" in brig("secret", "create", "key", "-f", "/dev/zero", status=1).stderr
    assert "a letter" in brig("secret", "create", "../key", input="a", status=1).stderr
    assert "hunter2" not in brig("secret", "create", "key", "hunter2", status=2).stderr
    refusal = brig("secret", "import", "claude", "hunter2", status=1).stderr
    assert "hunter2" not in refusal and "gh-token" in refusal
    assert origins(brig) == []


def test_a_damaged_record_is_listed_and_can_be_deleted(make_brig):
    brig = make_brig(env={"BRIG_SECRET_STORE": "file"})
    brig("secret", "create", "whole", input="a")
    brig.write(brig.state_dir / "secrets/cut.json", '{"version":1,"value":"hunter2')
    assert origins(brig) == [("cut", "unreadable"), ("whole", "by hand")]
    refusal = brig("secret", "read", "cut", status=1).stderr
    assert "brig secret delete cut" in refusal and "hunter2" not in refusal
    brig("secret", "delete", "cut", "-y")
    assert origins(brig) == [("whole", "by hand")]


def test_a_typed_value_is_hidden(make_brig):
    brig = make_brig(env={"BRIG_SECRET_STORE": "file"})
    terminal = brig.terminal("secret", "create", "key")
    terminal.expect("hidden")
    terminal.waitnoecho()
    terminal.sendline("hunter2")
    assert terminal.finish() == 0
    assert "hunter2" not in terminal.transcript
    assert read(brig, "key") == b"hunter2"


@pytest.mark.parametrize("pasted", ["x" * 5000, "first\nsecond"], ids=["long", "lines"])
def test_a_paste_is_never_stored_in_part(make_brig, pasted):
    brig = make_brig(env={"BRIG_SECRET_STORE": "file"})
    terminal = brig.terminal("secret", "create", "key")
    terminal.expect("hidden")
    terminal.waitnoecho()
    terminal.sendline(pasted)
    terminal.expect("give it on a pipe")
    assert terminal.finish() == 1
    brig("secret", "read", "key", status=1)


def test_a_binary_value_survives_the_keyrings_restart(brig):
    keyring = Keyring(brig)
    brig("secret", "create", "key", "-f", brig.write("value", BINARY))
    keyring.stop()
    keyring.start()
    assert read(brig, "key") == BINARY


def test_an_absent_keyring_is_named_and_nothing_falls_back(brig):
    no_bus = brig("secret", "create", "key", input="a", status=1).stderr
    assert "no D-Bus" in no_bus and "BRIG_SECRET_STORE=file" in no_bus

    Keyring(brig, start=False)
    no_service = brig("secret", "read", "key", status=1).stderr
    assert "no Secret Service" in no_service and "BRIG_SECRET_STORE=file" in no_service
    assert not (brig.state_dir / "secrets").exists()


def test_a_locked_keyring_is_not_taken_for_an_empty_one(brig):
    keyring = Keyring(brig)
    brig("secret", "create", "key", input="a")
    keyring.lock()
    for command in (["read", "key"], ["read", "other"], ["create", "other"], ["ls"]):
        assert "keyring is locked" in brig("secret", *command, input="a", status=1).stderr


def test_a_frozen_keyring_stalls_nobody_else(brig):
    keyring = Keyring(brig)
    brig("secret", "create", "key", input="a")
    environment = brig.environment({"BRIG_SECRET_STORE": "file"})
    with keyring.frozen(), brig.connect() as other:
        waiters = [brig.spawn("secret", "read", "key") for _ in range(6)]
        wait_until(lambda: brig.processes("brig-keyring"), "a request to reach the keyring")
        assert other.request("status")["ok"]
        assert other.request("secret.ls", env=environment)["ok"]
        assert any(waiter.poll() is None for waiter in waiters)
        for waiter in waiters:
            assert b"did not answer" in waiter.communicate()[1]
    assert read(brig, "key") == b"a"


def test_import_takes_the_first_source_with_a_value(brig):
    Keyring(brig)
    nothing = brig("secret", "import", "claude", status=1).stderr
    assert "keychain Claude Code-credentials" in nothing and "run `claude` on the host" in nothing

    from_file = claude_login("from-file")
    brig.write(LOGIN_FILE, "\ufeff" + from_file)
    assert "would be created" in brig("secret", "import", "claude", "--dry-run").stdout
    assert origins(brig) == []
    brig("secret", "import", "claude")
    assert read(brig, "claude-credentials").decode() == from_file
    assert "unchanged" in brig("secret", "import", "claude").stdout

    brig.host("secret-tool", "store", "--label=Claude", "service", "Claude Code-credentials",
              input=claude_login("from-keyring", expires_in_seconds=-60))
    assert "has expired" in brig("secret", "import", "claude").stderr
    assert b"from-keyring" in read(brig, "claude-credentials")
    assert origins(brig) == [("claude-credentials", "keychain Claude Code-credentials")]


def test_import_loses_nothing_to_a_bad_source_or_without_consent(make_brig):
    brig = make_brig(env={"BRIG_SECRET_STORE": "file"})
    brig("secret", "create", "claude-credentials", input="mine")

    brig.write(LOGIN_FILE, claude_login("hunter2")[:-20])
    damaged = brig("secret", "import", "claude", "-y", status=1).stderr
    assert "should be JSON" in damaged and "hunter2" not in damaged

    brig.write(LOGIN_FILE, claude_login("token"))
    assert "by hand" in brig("secret", "import", "claude", status=1).stderr
    assert read(brig, "claude-credentials") == b"mine"
    brig("secret", "import", "claude", "-y")
    assert json.loads(read(brig, "claude-credentials"))["claudeAiOauth"]["accessToken"] == "token"


def test_import_from_a_command(make_brig):
    brig = make_brig(env={"BRIG_SECRET_STORE": "file"})
    command = ["secret", "import", "claude", "gh-token", "--from-command"]
    assert "status 3" in brig(*command, "echo half; exit 3", status=1).stderr
    assert origins(brig) == []
    brig(*command, "echo $WORD", env={"WORD": "token"})
    assert read(brig, "gh-token") == b"token"
    assert "gh-token" in brig("secret", "import", "claude", "gh-tokn", status=1).stderr


def test_import_unwraps_what_go_keyring_stored(brig):
    Keyring(brig)
    token = b'{"token": "made-up"}'
    for account, value in (("other", b"wrong"), ("antigravity", token)):
        brig.host("secret-tool", "store", "--label=agy", "service", "gemini", "username", account,
                  input=b"go-keyring-base64:" + base64.b64encode(value))
    brig("secret", "import", "agy")
    assert read(brig, "antigravity-token") == token
