"""The release script. Keyless signing needs Sigstore's services, so these tests have a key."""

import hashlib
import json
import shutil
import subprocess

import pytest

from harness import REPOSITORY, Network, need_program

SCRIPT = REPOSITORY / ".packaging/release"


def test_a_tag_that_is_not_the_version_is_refused(tmp_path):
    result = subprocess.run([SCRIPT, "build", "v0.0.0", tmp_path / "release"], text=True,
                            capture_output=True)
    assert result.returncode == 1 and "the tag is v0.0.0" in result.stderr
    assert not (tmp_path / "release").exists()


def test_the_bill_of_materials_describes_the_package(package):
    bill = json.loads(package.with_suffix(".cdx.json").read_text())
    [digest] = bill["metadata"]["component"]["hashes"]
    assert digest["content"] == hashlib.sha256(package.read_bytes()).hexdigest()

    parts = {part["name"]: part for part in bill["components"]}
    assert {"crun", "libc6-dev", "libyajl2"} <= set(parts)
    assert parts["libyajl2"]["purl"].startswith("pkg:deb/") and parts["libyajl2"]["version"]


@pytest.fixture
def publisher(make_brig, release):
    """Has two keys and a copy of the release, on a host with no route out."""
    need_program("cosign")
    with Network() as network:
        user = make_brig(user="root", network=network, own_store=True, env={"COSIGN_PASSWORD": ""})
        shutil.copytree(release, user.home / "release")
        for name in "right", "wrong":
            user.host("cosign", "generate-key-pair", f"--output-key-prefix={name}")
        yield user


def test_a_signed_release_verifies_until_it_is_changed(publisher, package):
    # cosign 2 would otherwise fetch Sigstore's root of trust, though it has no use for it here.
    empty_root = publisher.host("cosign", "trusted-root", "create").stdout
    publisher.write("root.json", empty_root)

    def verify(key="right", status=0):
        publisher.host(SCRIPT, "verify", "release", f"--key=../{key}.pub", "--insecure-ignore-tlog",
                       "--trusted-root=../root.json", status=status)

    offline = ["--tlog-upload=false"]
    if "--use-signing-config" in publisher.host("cosign", "sign-blob", "--help").stdout:
        offline.append("--use-signing-config=false")
    publisher.host(SCRIPT, "sign", "release", "--key=../right.key", *offline)
    names = {path.name for path in (publisher.home / "release").iterdir()}
    assert names == {package.name, f"{package.stem}.cdx.json", "SHA256SUMS",
                     "SHA256SUMS.sigstore.json"}
    verify()
    verify("wrong", status=1)

    publisher.write(f"release/{package.name}", "changed")
    verify(status=1)
    publisher.host("sh", "-c", "sha256sum brig_* >SHA256SUMS", cwd="release")
    verify(status=1)
