"""The laptop is what the other tests take it for, and the package is at home there."""

import pytest

pytestmark = pytest.mark.deadline(1200)


def test_a_user_has_what_a_laptop_gives_and_no_route_out(brig):
    session = brig.host("loginctl", "show-session", "self").stdout.splitlines()
    assert {f"Name={brig.user}", "Class=user", "State=active"} <= set(session)
    assert brig.host("stat", "--file-system", "-c%T", "/sys/fs/cgroup").stdout == "cgroup2fs\n"
    assert brig.host("stat", "-c%a %G", "/dev/kvm", "/dev/fuse").stdout == "660 kvm\n666 root\n"
    destinations = [route.split()[1] for route in brig.read("/proc/net/route").splitlines()[1:]]
    assert destinations and "00000000" not in destinations


def test_the_package_is_installed_and_its_apparmor_profile_loaded(laptop, package):
    version = package.name.split("_")[1]
    assert laptop.root.host("brigd", "--version").stdout.split()[1] == version
    profiles = laptop.root.read("/sys/kernel/security/apparmor/profiles")
    assert "brig (unconfined)" in profiles.splitlines()
