"""Files that a user wrote for the release: config.yaml, mcp.yaml and profiles."""

import json
from types import SimpleNamespace

import pytest

from images import busybox
from release import create, stop_and_upgrade, user_of_release

CONFIG = """\
mem: 700
Egress: locked
allow-host: [api.example.test, "*.internal.example.test"]
deny_host: secret.internal.example.test
git_name: A User
git_email: user@example.test
secret_store: file
"""
PROFILE = """\
# A comment of the user's.
name: helper
aliases: [hp]
binary: echo
args: [always]
dangerArgs: [--yes]
image: rootfs:{image}
guestHome: /home/helper
mem: 512
cpus: 1
env: [{{name: LITERAL, value: as written}}]
forward: [HELPER_*]
deny: [HELPER_BILLED]
egressHosts: [provider.test]
volumes:
  - {{kind: tmpfs, path: .agent, size: 8m}}
  - {{kind: hostmount, path: .agent/sessions}}
  - {{kind: hostmount, path: .agent/settings.json, file: true}}
onboarding: {{file: .helper.json, seed: {{welcomed: true}}}}
"""
PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
PONG = {"jsonrpc": "2.0", "id": 1, "result": {}}
SERVER = {"name": "notes", "tools": ["*"],
          "command": ["sh", "-c", f"read request; echo '{json.dumps(PONG)}'; cat >/dev/null"]}


def settings_of(brig, profile):
    return {row["key"]: (row["value"], row["source"])
            for row in brig.json("info", profile)["settings"] if row["source"] == "config.yaml"}


@pytest.fixture(scope="module")
def world(installation):
    with user_of_release(installation) as brig:
        brig.write(".config/brig/settings/config.yaml", CONFIG)
        brig.write(".config/brig/settings/mcp.yaml", json.dumps({"servers": [SERVER]}))
        profile = PROFILE.format(image=brig.write("busybox.tar", busybox()))
        brig("profile", "import", "-", input=profile)
        # Copies of the built-in profiles have most of the fields that there are.
        copies = {f"my-{entry['name']}": entry["name"]
                  for entry in brig.json("profiles")["profiles"] if entry["name"] != "helper"}
        for copy, original in copies.items():
            brig("profile", "export", original, copy)
        override = {**brig.json("profile", "export", "codex"), "desc": "overridden"}
        brig("profile", "import", "-", input=json.dumps(override))

        box = create(brig, "helper", "--offline", "--mcp", "notes")
        box.sh("cd; echo chat >.agent/sessions/1; echo dark >.agent/settings.json;"
               "echo edited >.helper.json")
        exports = {copy: brig.json("profile", "export", copy) for copy in copies}
        settings = settings_of(brig, "debian")
        stop_and_upgrade(brig)
        yield SimpleNamespace(brig=brig, box=box, exports=exports, settings=settings)


def test_config_yaml_means_the_same(world):
    assert len(world.settings) == len(CONFIG.splitlines())
    assert settings_of(world.brig, "debian") == world.settings


def test_every_profile_is_still_valid_and_says_the_same(world):
    assert world.brig.json("profiles")["problems"] == []
    assert "my-claude-code" in world.exports
    for name, fields in world.exports.items():
        assert fields.items() <= world.brig.json("profile", "export", name).items()


def test_a_profile_keeps_its_comments_and_its_place_over_a_built_in(world):
    assert "# A comment of the user's." in world.brig("profile", "export", "helper").stdout
    assert world.brig.json("profile", "export", "codex")["desc"] == "overridden"


def test_a_custom_agent_runs(world):
    assert world.brig("run", "hp", "--danger", "word").stdout == "always --yes word\n"


def test_its_variables_are_bound(world):
    script = "echo $LITERAL, $HELPER_MODE, ${HELPER_BILLED:-denied}, $GIT_AUTHOR_NAME"
    assert world.box.sh(script, env={"HELPER_MODE": "fast", "HELPER_BILLED": "made-up"}) == (
        "as written, fast, denied, A User")


def test_what_it_persisted_is_there(world):
    assert world.box.sh("cd; cat .agent/sessions/1 .agent/settings.json .helper.json").split() == [
        "chat", "dark", "edited"]


def test_its_mcp_server_is_still_offered(world):
    client = world.box.spawn("/run/brig/brig-guest", "mcp", "notes")
    client.stdin.write(json.dumps(PING).encode() + b"\n")
    client.stdin.flush()
    assert json.loads(client.stdout.readline()) == PONG
