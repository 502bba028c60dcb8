"""An ordinary user's containers, with the cgroups that systemd delegates by default."""

import signal

import pytest

from harness import wait_until
from laptop_brig import WAIT_SECONDS

pytestmark = pytest.mark.deadline(1200)

MEMORY_MB = 64
PERIODS = 50


def container(brig, **size):
    box = brig.sandbox("--isolation", "container", **size)
    assert box.envelope["ISOLATION"] == "container" and "NOT ENFORCED" not in box.envelope
    return box


def counters(box, name):
    """What the host's kernel has counted for the container."""
    lines = box.brig.cgroup_file(box, name).splitlines()
    return {event: int(count) for event, count in map(str.split, lines)}


def test_a_command_that_takes_too_much_memory_dies_alone(brig):
    box = container(brig, memory_mb=MEMORY_MB)
    bystander = box.spawn("sh", "-c", "echo started && cat")
    assert bystander.stdout.readline() == b"started\n"

    def fill(megabytes, **how):
        box.exec("dd", "if=/dev/zero", "of=/dev/null", f"bs={megabytes}M", "count=1", **how)

    fill(MEMORY_MB // 2)
    fill(MEMORY_MB * 2, status=128 + signal.SIGKILL)
    assert counters(box, "memory.events")["oom_kill"] == 1
    assert bystander.communicate(b"alive")[0] == b"alive"


def test_two_busy_processes_are_held_to_one_cpu(brig, laptop):
    """The kernel counts the periods in which it had to stop them, so nothing is timed here."""
    box = container(brig, cpus=1)
    quota, period = box.brig.cgroup_file(box, "cpu.max").split()
    assert quota == period
    with laptop.second_cpu():
        box.sh("for cpu in 0 1; do "
               "busybox taskset -c $cpu sh -c 'while :; do :; done' >/dev/null 2>&1 & done")
        wait_until(lambda: counters(box, "cpu.stat")["nr_throttled"] >= PERIODS,
                   "the container to be throttled", WAIT_SECONDS)
        box("stop")
