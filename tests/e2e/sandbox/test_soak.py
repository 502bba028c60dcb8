"""Random operations from several clients at once, while processes are killed at random.

BRIG_SOAK_OPERATIONS and BRIG_SOAK_SEED set its length and its choices."""

import collections
import contextlib
import os
import random
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import Network, processes, wait_until

OPERATIONS = int(os.environ.get("BRIG_SOAK_OPERATIONS", 250))
SEED = int(os.environ.get("BRIG_SOAK_SEED", 1))
OPERATIONS_PER_KILL = 25
KILL_ATTEMPTS = 500
CLIENTS = 4
MEMORY_GROWTH_MAX = 1024 * 1024
VICTIMS = ["brigd", "brig-shim", "brig-guest", "brig", "brig-attach", "qemu"]

# The process's id keeps these apart from any other run's in the host's cgroups.
CONTAINERS = [f"{letter}{os.getpid()}" for letter in "abcd"]
VM = f"v{os.getpid()}"


def isolation_of(name):
    return ["--isolation", "vm" if name == VM else "container"]


class Soak:
    def __init__(self, brig):
        self.brig = brig
        self.written = collections.defaultdict(set)
        self.successes = collections.Counter()
        self.kills = collections.Counter()

    def run(self, *args):
        """Whether it succeeded. A kill may fail it, but nothing may crash it."""
        result = subprocess.run(self.brig.command([self.brig.program, *args]), text=True,
                                env=self.brig.environment(), stdin=subprocess.DEVNULL,
                                capture_output=True, timeout=200)
        assert result.returncode >= 0 or result.returncode == -signal.SIGKILL, result
        self.successes[args[0]] += result.returncode == 0
        return result.returncode == 0

    @staticmethod
    def address(name):
        return ["debian", "--name", name]

    def write(self, name, token, *flags):
        if self.run("exec", *self.address(name), *isolation_of(name), *flags,
                    "--", "sh", "-c", f"echo {token} >{token}"):
            self.written[name].add(token)
            return True
        return False

    def kill(self, victim, chance):
        """At a random moment in the life of a process of that kind, which is started for the
        purpose if the other clients have none running."""
        name = VM if victim == "qemu" else chance.choice(CONTAINERS)
        for _ in range(KILL_ATTEMPTS):
            client = self.brig.spawn("exec", *self.address(name), *isolation_of(name),
                                     "--", "sleep", "0.2")
            time.sleep(chance.uniform(0, 3 if name == VM else 0.05))
            pids = [pid for pid in self.brig.processes()
                    if processes.name(pid).partition("-system")[0] == victim]
            processes.send_signal(chance.sample(pids, min(1, len(pids))), signal.SIGKILL)
            client.communicate()
            if pids:
                self.kills[victim] += 1
                return
        pytest.fail(f"never saw a process named {victim}")

    def step(self, number):
        chance = random.Random(f"{SEED}:{number}")
        name = VM if chance.random() < 0.02 else chance.choice(CONTAINERS)
        address, token = self.address(name), f"file{number}"
        if number % OPERATIONS_PER_KILL == 0:
            self.kill(VICTIMS[number // OPERATIONS_PER_KILL % len(VICTIMS)], chance)
        chance.choice([
            *[lambda: self.write(name, token)] * 7,
            lambda: self.write(name, token, "--memory", chance.choice(["256", "512"])),
            lambda: self.write(name, token, "--network", chance.choice(["offline", "shared"])),
            lambda: self.run("net", "deny", *address, f"{token}.test"),
            lambda: self.run("stop", *address),
            lambda: self.run("rm", *address),
            lambda: self.run("info", *address),
            lambda: self.run("ls"),
            lambda: self.run("log", *address, "--tail", "10"),
        ])()

    def perform(self, numbers):
        with ThreadPoolExecutor(CLIENTS) as clients:
            list(clients.map(self.step, numbers))


def cgroups_of(names):
    return [directory for directory, _, _ in os.walk("/sys/fs/cgroup")
            if any(name in os.path.basename(directory) for name in names)]


@pytest.mark.deadline(300 + OPERATIONS)
@pytest.mark.parametrize("user", ["ordinary", "root"])
def test_nothing_is_lost_or_left_after_random_kills(make_brig, user):
    brig = make_brig(user=user, env={"BRIG_READY_TIMEOUT": 120})
    brig.prepare("debian")
    soak = Soak(brig)
    soak.perform(range(OPERATIONS))
    print(f"kills: {soak.kills}\nsuccesses: {soak.successes}")
    assert all(soak.successes[verb] for verb in ("exec", "stop", "rm", "ls"))

    def inventory_is_right():
        running = [session for session in brig.json("ls")["sessions"] if session["running"]]
        return len(running) == len(brig.processes("brig-shim"))

    wait_until(inventory_is_right, "`ls` to match the running shims")
    for name in *CONTAINERS, VM:
        assert soak.write(name, "last"), f"{name} does not work any more"
        workspace = brig.home / f"brig/debian-{name}"
        for token in soak.written[name]:
            assert (workspace / token).read_text() == token + "\n"
    brig("receipts", "verify")

    brig("reset")
    wait_until(lambda: brig.processes() == brig.processes("brigd"), "only the daemon to be left")
    assert list((brig.state_dir / "sandboxes").iterdir()) == []
    assert cgroups_of([*CONTAINERS, VM]) == []
    daemon = brig.daemon_pid()
    assert [path for path in processes.open_files(daemon) if "/sandboxes/" in path] == []


def anonymous_bytes(pid):
    return int(processes.read(pid, "status").partition("RssAnon:")[2].split()[0]) * 1024


@pytest.mark.deadline(300 + OPERATIONS)
def test_the_daemon_does_not_grow(brig):
    brig.prepare("debian")
    pid = brig.daemon_pid()

    def cycle(count):
        with brig.connect() as client:
            for number in range(count):
                address = {"agent": "debian", "name": str(number % 7)}
                for _ in range(10):
                    assert client.request("ensure", **address, attach=True)["ok"]
                assert client.request("info", **address)["ok"]
                assert not client.request("ensure", agent=f"absent{number}")["ok"]
                assert client.request("rm" if number % 2 else "stop", **address)["ok"]
            assert client.request("reset")["ok"]
        return len(processes.open_files(pid)), anonymous_bytes(pid)

    descriptors, memory = cycle(20)
    later_memory = cycle(OPERATIONS // 7)[1]
    wait_until(lambda: len(processes.open_files(pid)) <= descriptors, "descriptors to close")
    print(f"brigd's anonymous memory went from {memory} to {later_memory} bytes")
    assert later_memory - memory < MEMORY_GROWTH_MAX


def test_a_full_disk_is_an_error_that_rm_mends(make_brig):
    with Network() as host:
        brig = make_brig(network=host)
        state = brig.mkdir(".brig")
        host.run("mount", "-t", "tmpfs", "-o",
                 f"size=16m,uid={brig.user.uid},gid={brig.user.gid},mode=700",
                 "small", state)
        with contextlib.ExitStack() as cleanup:
            cleanup.callback(brig, "daemon", "stop")
            cleanup.callback(brig, "reset")
            brig("exec", "debian", "--", "sh", "-c",
                 "echo kept >work; sudo cp /dev/zero /opt/filler", status=1)

            assert "No space left" in brig("create", "debian", "-n", "more", status=1).stderr
            brig("daemon", "stop")
            assert "brig-debian " in brig("ls").stdout
            brig("rm", "debian")
            assert brig("exec", "debian", "--", "cat", "work").stdout == "kept\n"
            brig("receipts", "verify")
        host.run("umount", "--lazy", state)
