"""What `auto` isolation chooses where KVM works."""

import pytest

pytestmark = pytest.mark.deadline(1200)

BOOT_ID = "/proc/sys/kernel/random/boot_id"


def assert_runs_under_kvm(box):
    brig = box.brig
    assert box.envelope["ISOLATION"] == "vm" and "NOT ENFORCED" not in box.envelope
    boot_id, *clocks = box.sh(
        f"cat {BOOT_ID} /sys/devices/system/clocksource/*/available_clocksource").split()
    assert boot_id != brig.read(BOOT_ID).strip() and "kvm-clock" in clocks
    [qemu] = brig.processes("qemu-system")
    assert "kvm-vcpu:0" in brig.laptop.root.host("ls", "-l", f"/proc/{qemu}/fd").stdout


def test_a_member_of_the_group_gets_a_vm(brig):
    box = brig.sandbox()
    assert_runs_under_kvm(box)

    brig.write("brig/debian-box/from-host", "hello")
    box.sh("cat from-host >from-guest")
    assert brig.read("brig/debian-box/from-guest") == "hello"
    assert brig.host("stat", "-c%U", "brig/debian-box/from-guest").stdout.strip() == brig.user


def test_the_user_at_the_keyboard_gets_a_vm(make_brig, laptop):
    """logind gives the device to that user by an ACL, and not by its group."""
    brig = make_brig()
    laptop.root.host("setfacl", "--modify", f"user:{brig.user}:rw", "/dev/kvm")
    try:
        assert_runs_under_kvm(brig.sandbox())
    finally:
        laptop.root.host("setfacl", "--remove-all", "/dev/kvm")


def test_anyone_else_gets_a_container_and_is_told_why(make_brig):
    brig = make_brig()
    box = brig.sandbox()
    assert box.envelope["ISOLATION"].startswith("container (you may not use /dev/kvm")
    assert box.exec("cat", BOOT_ID).stdout == brig.read(BOOT_ID)
