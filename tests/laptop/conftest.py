import contextlib
import platform
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1] / "packaging"))

from disk import find_disk, wanted_by  # noqa: E402 (these need the path above)
from harness import deadline  # noqa: E402
from laptop import BOOT_SECONDS, Laptop, Login  # noqa: E402
from laptop_brig import LaptopBrig  # noqa: E402
from released import package, release  # noqa: E402, F401 (they are fixtures)


@pytest.fixture(scope="session")
def laptop(installation, package):  # noqa: F811
    """One for all the tests, on which an ordinary user has installed this checkout's package."""
    if platform.machine() != "x86_64":
        pytest.skip("needs a package for x86-64")
    disk = find_disk(wanted_by(package))
    with contextlib.ExitStack() as stack:
        with deadline(2 * BOOT_SECONDS):
            host = stack.enter_context(Laptop(installation, disk))
            with Login(host, host.add_user("sudo")) as owner:
                owner.write(package.name, package.read_bytes())
                owner.host("sudo", "apt-get", "install", "--yes", f"./{package.name}")
        yield host


@pytest.fixture
def make_brig(laptop):
    """Logs in a new ordinary user of the laptop, who is in the groups that it is given."""
    with contextlib.ExitStack() as stack:
        yield lambda *groups: stack.enter_context(LaptopBrig(laptop, *groups))


@pytest.fixture
def brig(make_brig):
    """One who may use KVM, and has never run brig."""
    return make_brig("kvm")
