"""The shim: nothing holds up its loop, a freeze lasts as long as its connection, and connections
leave room for commands."""

import contextlib
import ctypes
import os
import resource
import select
import signal
import socket
import struct
import subprocess
from pathlib import Path

import pytest

from harness import Connection, free_port, is_alive, need_root, processes, wait_until
from harness.waiting import PATIENCE_SECONDS
from internet import Internet
from profiles import shell_profile

SMALL = ("--memory", 512, "--cpus", 1)
CONNECTIONS_MAX = 4096


def control(box):
    return Connection(box.brig.state_dir / "sandboxes" / box.name / "control.sock",
                      box.brig.user.uid)


def only(brig, name):
    pid, = brig.processes(name)
    return pid


def answers(cat):
    cat.stdin.write(b"there?\n")
    cat.stdin.flush()
    return cat.stdout.readline() == b"there?\n"


@contextlib.contextmanager
def stopped(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        processes.send_signal([pid], signal.SIGCONT)


def spawn_waiting(box, *argv, spawn=None):
    """A command that the shim has received, and has not started."""
    shim = only(box.brig, "brig-shim")

    def pipes():
        return {name for name in processes.open_files(shim) if name.startswith("pipe:")}

    before = pipes()
    command = (spawn or box.spawn)(*argv)
    # brig-attach starts the threads that relay once it has sent the command.
    wait_until(lambda: len(pipes() - before) == 3 and
               len(os.listdir(f"/proc/{command.pid}/task")) > 1, "the command to reach the shim")
    with control(box) as connection:
        connection.request("nothing")
    return command


@pytest.fixture(scope="module")
def internet():
    with Internet() as world:
        yield world


class TestTheLoop:
    def test_silent_and_slow_connections_hold_up_no_command(self, brig):
        box = brig.sandbox("debian", "--offline")
        attach = brig.state_dir / "sandboxes" / box.name / "attach.sock"
        with control(box) as silent, control(box) as slow, Connection(attach, brig.user.uid):
            slow.send(b'{"op":"file.')
            assert box.sh("echo served") == "served"
            slow.send(b'get","path":"x"}\n')
            assert slow.receive()["code"] == "refused"
            assert silent.request("nothing")["code"] == "unsupported"

    def test_a_reply_that_is_not_read_holds_up_no_command(self, brig):
        box = brig.sandbox("debian", "--offline")
        op = "x" * 900_000  # the refusal quotes it
        with control(box) as connection:
            connection.send({"op": op})
            select.select([connection.socket], [], [])
            assert box.sh("echo served") == "served"
            assert op in connection.receive()["error"]

    def test_a_malformed_request_is_refused(self, brig):
        box = brig.sandbox("debian", "--offline")
        for request, code in (b"{\n", "invalid"), (b"x" * (2**20 + 1), "limit"):
            with control(box) as connection:
                connection.send(request)
                assert connection.receive()["code"] == code

    @staticmethod
    def send_more_secrets_than_a_socket_holds(connection):
        connection.send({"op": "net.secrets", "secrets": [
            {"id": str(number), "hosts": ["web.test"], "value": "made-up" * 2000}
            for number in range(60)]})

    def test_a_stopped_broker_holds_up_only_its_secrets(self, brig):
        box = brig.sandbox("debian", env={"GH_TOKEN": "made-up"})
        cat = box.spawn("cat")
        assert answers(cat)
        with control(box) as connection:
            with stopped(only(brig, "brig-broker")):
                self.send_more_secrets_than_a_socket_holds(connection)
                assert answers(cat) and box.sh("echo served") == "served"
            reply = connection.receive()
        assert (len(reply["placeholders"]), reply["withheld"]) == (60, {})

    @pytest.mark.parametrize("is_killed", [True, False], ids=["killed", "given-up"])
    def test_a_broker_that_never_answers_is_replaced(self, brig, is_killed):
        box = brig.sandbox("debian", env={"GH_TOKEN": "made-up"})
        box.sh("true")
        broker = only(brig, "brig-broker")
        with control(box) as connection, stopped(broker):
            self.send_more_secrets_than_a_socket_holds(connection)
            if is_killed:
                box.sh("true")
                os.kill(broker, signal.SIGKILL)
            reply = connection.receive()
            wait_until(lambda: not Path(f"/proc/{broker}").exists(), "the broker to be reaped")
        assert (reply["placeholders"], len(reply["withheld"])) == ({}, 60)
        assert "placeholder" in box.sh("echo $GH_TOKEN", env={"GH_TOKEN": "another"})

    GREET_MANY = """
import socket, ssl
context = ssl.create_default_context()
clients = [context.wrap_socket(socket.create_connection(("github.com", 443)),
                               server_hostname="github.com", do_handshake_on_connect=False)
           for _ in range(400)]
for client in clients:
    client.setblocking(False)
    try:
        client.do_handshake()
    except ssl.SSLWantReadError:
        client.setblocking(True)
print(flush=True)
input()
"""

    def test_connections_wait_for_a_stopped_broker_and_commands_do_not(self, internet, make_brig):
        brig = make_brig(network=internet.host, env=internet.env)
        box = brig.sandbox("debian", env={"GH_TOKEN": "made-up"})
        box.sh("true")
        with stopped(only(brig, "brig-broker")):
            crowd = box.spawn("python3", "-c", self.GREET_MANY)
            assert crowd.stdout.readline(), crowd.stderr.read()
            assert box.sh("echo served") == "served"
            crowd.communicate(b"\n")
        box.sh('curl -sS -H "Authorization: $GH_TOKEN" https://github.com/')
        assert internet.visits[-1].headers["authorization"] == "made-up"
        assert "withheld" not in box("net log").stdout


class HeldOpen(contextlib.AbstractContextManager):
    """Whoever opens this one file waits, until the block ends. It uses fanotify."""

    CLASS_CONTENT, CLOEXEC, MARK_ADD, OPEN_PERM, AT_FDCWD = 4, 1, 1, 0x10000, -100

    def __init__(self, path):
        need_root()
        libc = ctypes.CDLL(None)
        self.fd = libc.fanotify_init(self.CLASS_CONTENT | self.CLOEXEC, os.O_RDONLY)
        assert libc.fanotify_mark(self.fd, self.MARK_ADD, ctypes.c_uint64(self.OPEN_PERM),
                                  self.AT_FDCWD, bytes(path)) == 0

    def await_opener(self):
        assert select.select([self.fd], [], [], PATIENCE_SECONDS)[0]

    def __exit__(self, *_):
        os.close(self.fd)


class TestASlowCopyOfAFileVolume:
    @pytest.fixture
    def box(self, brig):
        shell_profile(brig, "volumes", volumes=[
            {"kind": "tmpfs", "path": ".agent", "size": "4m"},
            {"kind": "hostmount", "path": ".agent/settings", "file": True},
            {"kind": "hostmount", "path": ".agent/history", "file": True}])
        return brig.sandbox("volumes")

    @staticmethod
    @contextlib.contextmanager
    def slow_copy(box):
        draft = box.brig.write(box.workspace / "draft", "from the host\n")
        with HeldOpen(draft) as held:
            draft.rename(box.workspace / ".agent/settings")
            held.await_opener()
            yield

    def test_it_holds_up_no_terminal_and_a_new_command_sees_it(self, box):
        cat = box.spawn("cat")
        assert answers(cat)
        with self.slow_copy(box):
            reader = spawn_waiting(box, "cat", ".agent/settings")
            assert answers(cat)
        assert reader.communicate()[0] == b"from the host\n"

    def test_a_save_that_the_guest_makes_meanwhile_stands(self, box):
        writer = box.spawn("sh", "-c", "echo; cat; echo from the guest >.agent/settings; echo")
        assert writer.stdout.readline()
        with self.slow_copy(box):
            writer.stdin.close()
            assert writer.stdout.readline()
        assert writer.wait() == 0
        assert box.sh("cat .agent/settings") == "from the guest"
        assert (box.workspace / ".agent/settings").read_text() == "from the guest\n"

    def test_an_exit_is_reported_only_when_the_commands_files_are_saved(self, box):
        writer = box.spawn("sh", "-c", "cat; echo saved > .agent/history; echo; exit 7")
        wait_until(lambda: box.session["attached"], "the command to start")
        with self.slow_copy(box):
            writer.stdin.close()
            assert writer.stdout.readline()
            wait_until(lambda: not box.brig.processes("sh"), "the command to end")
            with control(box) as connection:
                connection.request("nothing")
            assert writer.poll() is None
        assert writer.wait() == 7
        assert (box.workspace / ".agent/history").read_text() == "saved\n"


def is_frozen(box):
    """By whichever means the shim has: SIGSTOP, or either version's freezer."""
    guest, = (pid for pid in box.brig.processes()
              if processes.name(pid).startswith(("brig-guest", "qemu")))
    for line in processes.read(guest, "cgroup").splitlines():
        _, controller, path = line.split(":", 2)
        for name in "freezer.state", "cgroup.events":
            state = Path(f"/sys/fs/cgroup/{controller}/{path}/{name}")
            if state.exists() and {"FROZEN", "frozen 1"} & set(state.read_text().splitlines()):
                return True
    return "\nState:\tT" in processes.read(guest, "status")


def freeze(box):
    holder = control(box)
    assert holder.request("freeze") == {"ok": True, "held": True}
    wait_until(lambda: is_frozen(box), "the signal to arrive")
    return holder


class TestAFreeze:
    @pytest.fixture(scope="class", params=[
        {"user": "ordinary"}, {"user": "root"}, {"isolation": "vm"}], ids=["user", "root", "vm"])
    def user(self, request, make_module_brig):
        return make_module_brig(**request.param)

    @pytest.fixture
    def box(self, user):
        return user.sandbox("debian", "--offline", *SMALL)

    def test_it_lasts_until_its_last_connection_closes(self, box):
        first, second = freeze(box), freeze(box)
        first.close()
        with control(box) as connection:
            assert connection.request("thaw")["code"] == "unsupported"
        assert is_frozen(box)
        second.close()
        wait_until(lambda: not is_frozen(box), "the thaw")

    def test_it_ends_when_its_holder_is_killed(self, box):
        with freeze(box) as holder:
            heir = subprocess.Popen(["sleep", "infinity"], pass_fds=[holder.socket.fileno()])
        with heir:
            was_frozen = is_frozen(box)
            heir.kill()
        assert was_frozen and box.sh("echo thawed") == "thawed"

    def test_a_command_starts_when_it_ends(self, box):
        with freeze(box):
            command = spawn_waiting(box, "echo", "started")
            assert is_frozen(box) and not box.session["attached"] and command.poll() is None
        assert command.communicate()[0] == b"started\n" and command.returncode == 0

    def test_a_waiting_command_learns_of_a_new_window(self, box):
        with freeze(box):
            terminal = spawn_waiting(box, "stty", "size", spawn=box.terminal)
            terminal.setwinsize(31, 91)
            wait_until(lambda: "ShdPnd:\t" + "0" * 16 in processes.read(terminal.pid, "status"))
        terminal.expect("31 91")

    @pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["int", "kill"])
    def test_a_waiting_command_that_is_ended_never_starts(self, box, number):
        with freeze(box):
            command = spawn_waiting(box, "touch", "started")
            command.send_signal(number)
            assert command.wait() in (128 + number, -number)
        box.sh("test ! -e started")

    def test_a_frozen_sandbox_stops(self, box):
        guests = processes.with_descendants(box.brig.processes("brig-supervisor"))
        with freeze(box) as holder:
            command = spawn_waiting(box, "true")
            box("stop")
            assert holder.receive() is None
        assert b"before the command could start" in command.communicate()[1]
        wait_until(lambda: not any(map(is_alive, guests)), "the guest to end")


# Greets each connection and keeps it. Its arguments are a backlog, and whether to accept.
SERVER = """
import resource, socket, sys
resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
listener = socket.create_server(("127.0.0.1", 3000), backlog=int(sys.argv[1]))
print(flush=True)
clients = []
while sys.argv[2] == "accept" or input():
    clients.append(listener.accept()[0])
    clients[-1].send(b"x")
"""


class TestConnections:
    @pytest.fixture
    def crowd(self):
        """Makes connections that last for the test, and that leave no port in TIME_WAIT."""
        limits = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (limits[1], limits[1]))
        with contextlib.ExitStack() as stack:
            def connect(port):
                client = stack.enter_context(socket.socket())
                client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                client.settimeout(PATIENCE_SECONDS)
                client.connect_ex(("127.0.0.1", port))
                return client
            yield connect
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)

    @staticmethod
    def serve(brig, open_files, *arguments):
        port = free_port()
        brig.prepare("debian")
        brig.host("prlimit", f"--nofile={open_files}", brig.program, "ls")
        box = brig.sandbox("debian", "--offline", "--publish", f"{port}:3000", *SMALL)
        assert box.spawn("python3", "-c", SERVER, *arguments).stdout.readline()
        return box, port

    @staticmethod
    def is_greeted(client):
        with contextlib.suppress(ConnectionError):
            return client.recv(1) == b"x"

    @pytest.mark.parametrize("isolation, open_files", [
        ("container", 4 * CONNECTIONS_MAX + 100), ("container", 1024), ("vm", 2000)])
    def test_at_their_limit_commands_still_run(self, make_brig, crowd, isolation, open_files):
        box, port = self.serve(make_brig(isolation=isolation), open_files, 128, "accept")
        held = [crowd(port)]
        while self.is_greeted(held[-1]):
            held.append(crowd(port))
        assert len(held) - 1 == min(CONNECTIONS_MAX, open_files // 4)

        assert all(map(answers, [box.spawn("cat") for _ in range(20)]))
        held[0].close()
        wait_until(lambda: self.is_greeted(crowd(port)), "room for another connection")

    def test_those_that_a_server_never_accepts_hold_up_no_command(self, brig, crowd):
        box, port = self.serve(brig, 4 * CONNECTIONS_MAX, 1, "ignore")
        for _ in range(CONNECTIONS_MAX):
            crowd(port)
        assert not self.is_greeted(crowd(port))
        assert box.sh("echo served") == "served"


@pytest.mark.parametrize("user", ["ordinary", "root"])
def test_the_supervisors_capabilities_reach_no_other_program(make_brig, user):
    brig = make_brig(user=user)
    brig.sandbox("debian", env={"GH_TOKEN": "made-up"}).sh("true")
    assert os.readlink(f"/proc/{only(brig, 'brig-supervisor')}/exe").endswith("/brig-supervisor")
    for name in "brig-shim", "brig-broker", "brig-guest":
        status = processes.read(only(brig, name), "status")
        assert f"CapInh:\t{0:016}" in status and f"CapAmb:\t{0:016}" in status


def test_a_vm_whose_root_kills_the_inode_trimmer_gets_another(make_brig):
    box = make_brig(isolation="vm").sandbox("debian", "--offline", *SMALL)
    find = "for p in $(cat /proc/1/task/1/children); do [ $p = $$ ] || echo $p; done"
    trimmer = box.sh(find)
    box.sh(f"sudo kill -9 {int(trimmer)}")
    wait_until(lambda: box.sh(find) not in ("", trimmer), "another trimmer")
