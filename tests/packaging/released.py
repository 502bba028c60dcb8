"""The fixtures that build a release from this checkout."""

import subprocess

import pytest

from harness import REPOSITORY


@pytest.fixture(scope="session")
def release(installation):
    """The directory of files that the release workflow would sign and publish."""
    version = subprocess.check_output([installation.bin / "brigd", "--version"], text=True)
    directory = installation.root / "the release"
    tag = f"v{version.split()[1]}"
    subprocess.run([REPOSITORY / ".packaging/release", "build", tag, directory],
                   check=True, umask=0o077)
    subprocess.run(["chmod", "-R", "a+rX", directory], check=True)
    return directory


@pytest.fixture(scope="session")
def package(release):
    [path] = release.glob("*.deb")
    return path
