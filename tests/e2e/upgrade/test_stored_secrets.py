"""The release's secrets, in the file store and in a real keyring."""

from types import SimpleNamespace

import pytest

from harness.keyring import Keyring, claude_login
from release import add_small_profile, create, stop_and_upgrade, user_of_release

BINARY = bytes(range(256))
LOGIN = claude_login("made-up-access-token")


def listing(brig):
    return {secret["name"]: secret for secret in brig.json("secret", "ls")["secrets"]}


@pytest.fixture(scope="module", params=["file", "keyring"])
def world(installation, request):
    with user_of_release(installation, env={"BRIG_SECRET_STORE": request.param}) as brig:
        keyring = Keyring(brig) if request.param == "keyring" else None
        add_small_profile(
            brig, "keyed", env=[{"name": "TOKEN", "ref": "secrets.token"}],
            secrets=["token", {"name": "login", "expiryField": "expiresAt",
                               "sources": [{"from": "file", "path": "~/login.json"}]}],
            files=[{"ref": "secrets.login", "path": ".agent/login"}],
            volumes=[{"kind": "tmpfs", "path": ".agent"}])
        for name in "token", "replaced", "deleted":
            brig("secret", "create", name, input=f"made-up-{name}")
        brig("secret", "create", "binary", "--file", brig.write("binary", BINARY))
        source = brig.write("login.json", LOGIN)
        brig("secret", "import", "keyed", "login")
        source.unlink()

        box, listed = create(brig, "keyed", "--offline"), listing(brig)
        stop_and_upgrade(brig)
        if keyring:
            keyring.stop()
            keyring.start()
        yield SimpleNamespace(brig=brig, box=box, listed=listed)


def test_origins_and_dates_are_kept(world):
    listed = listing(world.brig)
    assert world.listed["login"]["origin"] != world.listed["token"]["origin"]
    for name in "token", "binary", "login":
        assert world.listed[name].items() <= listed[name].items()


def test_values_are_kept_byte_for_byte(world):
    assert world.brig("secret", "read", "binary").raw == BINARY
    assert world.brig("secret", "read", "token").raw == b"made-up-token"


def test_a_sandbox_is_given_them(world):
    assert world.box.sh("echo $TOKEN; cat ~/.agent/login") == f"made-up-token\n{LOGIN}"


def test_an_update_leaves_no_second_copy(world):
    world.brig("secret", "update", "replaced", input="made-up-anew")
    assert world.brig("secret", "read", "replaced").stdout == "made-up-anew"
    world.brig("secret", "delete", "replaced", "--yes")
    world.brig("secret", "read", "replaced", status=1)


def test_one_can_be_deleted(world):
    world.brig("secret", "delete", "deleted", "--yes")
    assert "deleted" not in listing(world.brig)
