"""The daemon with many sandboxes."""

import statistics
import time

import pytest

from harness import processes
from measure import command, medians

MIB = 2**20
MANY = 100
BOOTING = 10
BOOT_ROUNDS = 15
STATUS_PAUSE_SECONDS = 0.001
# What follows a boot, such as its receipts, would make the idle time look longer.
SETTLE_SECONDS = 0.3


@pytest.mark.deadline(600)
def row_ls_and_memory(brig, podman, table):
    for number in range(MANY):
        brig.sandbox(name=f"n{number}").exec("true")
        podman.park()
    seconds, baseline = medians(command(brig, "brig", "ls"), podman.command("ps"), runs=20)
    table.faster(f"ls, {MANY} running", seconds, "podman ps", baseline, 20)

    shims = brig.processes("brig-shim")
    assert len(shims) >= MANY
    sandbox_bytes = sum(map(processes.pss_bytes, processes.with_descendants(shims))) / MANY
    table.under(f"brigd's PSS, {MANY} running", processes.pss_bytes(brig.daemon_pid()), 10 * MIB)
    table.under("shim, supervisor and init's PSS, each", sandbox_bytes, 5 * MIB)


def row_status_latency(brig, table):
    connection = brig.connect()

    def latency():
        time.sleep(STATUS_PAUSE_SECONDS)
        start = time.perf_counter()
        assert connection.request("status")["ok"]
        return time.perf_counter() - start

    busy, idle = [], []
    for _ in range(BOOT_ROUNDS):
        brig("reset", "--force")
        clients = [brig.spawn("create", "debian", "--name", f"n{n}") for n in range(BOOTING)]
        while any(client.poll() is None for client in clients):
            busy.append(latency())
        assert not any(client.returncode for client in clients)
        time.sleep(SETTLE_SECONDS)
        idle += [latency() for _ in range(200)]

    busy_p99, idle_p99 = (statistics.quantiles(samples, n=100, method="inclusive")[-1]
                          for samples in (busy, idle))
    table.within(f"status p99, {BOOTING} booting", busy_p99, "the same, idle", idle_p99, 10)
