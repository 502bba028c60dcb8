"""Signatures, with the real cosign and a real registry on a host that has no route out."""

import re
import shlex

import pytest

from harness import Brig, Network, need_program
from images import Image, Index, Registry, busybox, cosign, entry, sign

IDENTITY = ("https://github.com/brig-sh/community-images/.github/workflows/build-images.yml"
            "@refs/heads/main")
ISSUER = "https://token.actions.githubusercontent.com"


class Publisher:
    """Has a registry, two keys, and images below `trusted/`."""

    def __init__(self, brig, registry):
        self.brig, self.registry = brig, registry
        for name in "right", "wrong":
            cosign(brig, "generate-key-pair", f"--output-key-prefix={name}")
        self.signed, self.digest = self.publish("trusted/signed:1", "signed", key="right")
        self.problems = {
            "wrong key": self.publish("trusted/wrong:1", "unverified", key="wrong")[0],
            "no signature": self.publish("trusted/unsigned:1", "unverified")[0],
        }

    def key(self, name):
        return (self.brig.home / f"{name}.pub").read_text()

    def publish(self, name, mark, key=None):
        index = Index(Image(busybox(entry("mark", mark))))
        reference = self.registry.push(name, index)
        if key:
            sign(self.brig, f"{key}.key", f"{reference.rpartition(':')[0]}@{index.digest}")
        return reference, index.digest


@pytest.fixture(scope="module")
def network():
    with Network() as host:
        yield host


@pytest.fixture(scope="module")
def publisher(installation, network):
    with Registry(network) as registry, Brig(installation, network=network, own_store=True) as brig:
        yield Publisher(brig, registry)


@pytest.fixture
def brig(make_brig, network, publisher):
    brig = make_brig(own_store=True, network=network)
    brig.env["BRIG_VERIFY_REGISTRY"] = f"{publisher.registry.host}/trusted/"
    brig.env["BRIG_VERIFY_KEY"] = brig.write("key.pub", publisher.key("right"))
    return brig


def boot(brig, image, mode, *flags, status=0, **env):
    return brig("exec", "debian", "--image", image, *flags, "--", "cat", "/mark", status=status,
                env={"BRIG_VERIFY": mode, **env})


def answer(brig, image, reply, *flags):
    terminal = brig.terminal("exec", "debian", "--image", image, *flags, "--", "cat", "/mark")
    terminal.expect_exact("[y/N]")
    terminal.sendline(reply)
    return terminal.finish(), terminal.transcript.partition("[y/N]")[2]


@pytest.mark.parametrize("mode", ["warn", "require"])
def test_a_signed_image_boots_and_then_needs_no_registry(brig, publisher, mode):
    line = f"verified {publisher.registry.host}/trusted/signed@{publisher.digest}"
    result = boot(brig, publisher.signed, mode)
    assert result.stdout == "signed" and result.stderr.count(line) == 1
    with publisher.registry.down():
        assert line in boot(brig, publisher.signed, mode, "--name", "later").stderr


@pytest.mark.parametrize("problem", ["wrong key", "no signature"])
def test_an_image_that_fails_boots_only_with_consent(brig, publisher, problem):
    image = publisher.problems[problem]
    assert "cosign: no" in boot(brig, image, "require", status=125).stderr
    assert "could not be verified" in boot(brig, image, "warn", status=125).stderr
    assert answer(brig, image, "")[0] == 125
    assert brig.json("image", "ls")["images"] == []

    status, output = answer(brig, image, "y")
    assert status == 0 and output.endswith("unverified")
    brig("stop", "debian")
    boot(brig, image, "warn", status=125)


def test_require_does_not_ask(brig, publisher):
    terminal = brig.terminal("create", "debian", "--image", publisher.problems["wrong key"],
                             env={"BRIG_VERIFY": "require"})
    assert terminal.finish() == 1 and "[y/N]" not in terminal.transcript


def test_off_checks_nothing_and_leaves_nothing_verified(brig, publisher):
    image = publisher.problems["no signature"]
    assert "verif" not in boot(brig, image, "off").stderr
    brig("stop", "debian")
    boot(brig, image, "require", status=125)


def test_a_pass_is_for_one_key(brig, publisher):
    boot(brig, publisher.signed, "require")
    brig("stop", "debian")
    brig.write("key.pub", publisher.key("wrong"))
    boot(brig, publisher.signed, "require", status=125)


def test_a_tag_that_moves_after_the_check_does_not_change_what_boots(brig, publisher):
    image, _ = publisher.publish("trusted/moved:1", "checked", key="right")
    swapped, _ = publisher.publish("trusted/moved:other", "swapped")
    cosign = brig.write("cosign-then-move", f"""#!/bin/sh -e
        {shlex.quote(need_program("cosign"))} "$@"
        skopeo copy --all --authfile ~/none --src-tls-verify=false --dest-tls-verify=false \\
            docker://{swapped} docker://{image}
        """, mode=0o755)
    assert boot(brig, image, "require", BRIG_COSIGN_BIN=cosign).stdout == "checked"
    assert boot(brig, image, "off", "--name", "now", "--pull", "always").stdout == "swapped"


def test_a_registry_that_is_down(brig, publisher):
    image = publisher.signed
    with publisher.registry.down():
        assert "connection refused" in boot(brig, image, "require", status=125).stderr
        assert "could not be verified" in boot(brig, image, "warn", status=125).stderr
        status, output = answer(brig, image, "y")
        assert status == 125 and "connection refused" in output

    brig("image", "pull", image)
    with publisher.registry.down():
        boot(brig, image, "require", "--pull", "always", status=125)
        status, output = answer(brig, image, "y", "--pull", "always")
        assert status == 0 and output.endswith("signed")


@pytest.mark.parametrize("case", ["another publisher", "a longer name", "a file", "no cosign"])
def test_what_cannot_be_checked_is_warned_of_or_refused(brig, publisher, case):
    env = {}
    if case == "a file":
        image = f"rootfs:{brig.write('root.tar', busybox(entry('mark', 'signed')))}"
    elif case == "no cosign":
        image, env = publisher.signed, {"BRIG_COSIGN_BIN": "no-such-cosign"}
    else:
        name = "other/image:1" if case == "another publisher" else "trusted-not/image:1"
        image, _ = publisher.publish(name, "signed")
    assert "BRIG_VERIFY is require" in boot(brig, image, "require", status=125, **env).stderr
    result = boot(brig, image, "warn", **env)
    assert result.stdout == "signed" and "is not verified" in result.stderr


def test_a_cosign_that_a_guest_could_have_written_is_not_taken_for_none(brig, publisher):
    box = brig.sandbox("debian", "--image", f"rootfs:{brig.write('root.tar', busybox())}",
                       name="writer", env={"BRIG_VERIFY": "off"})
    box.sh("echo '#!/bin/sh' >cosign; chmod +x cosign")
    assert "a guest has had" in boot(brig, publisher.signed, "warn", status=125,
                                     BRIG_COSIGN_BIN=box.workspace / "cosign").stderr


def test_keyless_arguments_are_the_ones_that_cosign_documents(brig, publisher):
    """A keyless signature needs Sigstore's public services, so only the arguments are checked."""
    recorder = brig.write("recorder", '#!/bin/sh\nprintf "%s\\n" "$@" > ~/arguments\n', mode=0o755)
    boot(brig, publisher.signed, "require", BRIG_COSIGN_BIN=recorder, BRIG_VERIFY_KEY=None)
    arguments = (brig.home / "arguments").read_text().splitlines()
    assert arguments == [
        "verify", f"--certificate-identity={IDENTITY}", f"--certificate-oidc-issuer={ISSUER}",
        "--allow-http-registry", f"{publisher.registry.host}/trusted/signed@{publisher.digest}"]

    manual = brig.host(need_program("cosign"), "verify", "--help")
    documented = re.findall(r"^ +(--[a-z-]+)[= ]", manual.stdout + manual.stderr, re.MULTILINE)
    assert {argument.partition("=")[0] for argument in arguments[1:-1]} <= set(documented)
