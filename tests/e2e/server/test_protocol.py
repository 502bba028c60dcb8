"""brigd's socket, as an editor plugin or a shell script uses it."""

import contextlib
import json
import os
import resource
import select
import shutil
import signal
import socket
import stat
from pathlib import Path

import jsonschema
import pytest

from harness import REPOSITORY, processes, wait_until

MIB = 1024 * 1024
SCHEMA = REPOSITORY / "proto" / "brigd.schema.json"


def validate(message, definition=None):
    schema = json.loads(SCHEMA.read_text())
    if definition:
        schema = {"$defs": schema["$defs"], "$ref": f"#/$defs/{definition}"}
    jsonschema.Draft202012Validator(schema).validate(message)


def test_the_bare_requests_work_through_socat(brig):
    brig.prepare("claude-code")
    brig.host("brigd", "--background")
    requests = [
        {"op": "ensure", "agent": "claude-code", "name": "refactor"},
        {"op": "status"},
        {"op": "stop", "agent": "claude-code", "name": "refactor"},
        {"op": "version"},
    ]
    output = brig.host("socat", "-t", "120", "-", f"UNIX-CONNECT:{brig.socket}",
                       input="".join(json.dumps(request) + "\n" for request in requests)).stdout
    replies = [json.loads(line) for line in output.splitlines()]

    assert [reply["ok"] for reply in replies] == [True] * 4, output
    for request, reply in zip(requests, replies):
        validate(request)
        validate(reply, f"reply.{request['op']}")
    session = {"agent": "claude-code", "name": "refactor", "vm": "brig-claude-code-refactor",
               "workspace": str(brig.home / "brig/claude-code-refactor")}
    for reply, running in zip(replies, (True, True, False)):
        assert reply["sessions"][0].items() >= {**session, "running": running}.items()
    assert f"brig {replies[3]['version']}\n" == brig("version").stdout


def test_the_published_schema_is_the_daemons(module_brig):
    assert json.loads(module_brig.host("brigd", "--schema").stdout) == json.loads(
        SCHEMA.read_text()), "run: build/bin/brigd --schema > proto/brigd.schema.json"
    with pytest.raises(jsonschema.ValidationError):
        validate({"op": "ensure", "agent": "claude", "options": {"network": "none"}})


BAD_LINES = {
    "not JSON": (b"hello", "invalid", "invalid JSON"),
    "not an object": (b"[1]", "usage", "object"),
    "binary": (b'{"op":"\xff\x00"}', "invalid", "UTF-8"),
    "two values": (b'{"op":"status"}{"op":"status"}', "invalid", "invalid JSON"),
    "duplicate key": (b'{"op":"status","op":"reset"}', "invalid", "twice"),
    "nested": (b"[" * 300_000, "limit", "nested"),
    "oversized": (b'{"op":"' + b"x" * (3 * MIB) + b'"}', "limit", "longer than"),
    "unknown op": (b'{"op":"statsu"}', "usage", 'did you mean "status"'),
    "unknown member": (b'{"op":"ensure","agent":"debian","optoins":{}}', "usage", '"options"'),
    "no agent": (b'{"op":"ensure"}', "usage", "agent"),
    "unknown agent": (b'{"op":"ensure","agent":"debain"}', "not_found", "debian"),
    "path as a sandbox": (b'{"op":"rm","vm":"../.."}', "not_found", "no sandbox"),
}


@pytest.mark.parametrize("kind", BAD_LINES)
def test_a_bad_line_gets_one_error_and_the_connection_lives(module_brig, kind):
    line, code, words = BAD_LINES[kind]
    with module_brig.connect() as client:
        client.send(line + b"\n")
        reply = client.receive()
        validate(reply, "failure")
        assert (reply["ok"], reply["code"]) == (False, code) and words in reply["error"]
        assert "version" in client.request("version")


def test_a_split_line_holds_up_no_one_else(module_brig):
    with module_brig.connect() as slow:
        for byte in b'{"op":"version","id":"\xc3\xa9"}\r':
            slow.send(bytes([byte]))
            assert module_brig.request("status")["ok"]
        slow.send(b"\n")
        assert slow.receive()["id"] == "é"


def test_replies_keep_their_order_after_a_half_close(module_brig):
    with module_brig.connect() as client:
        client.send(b'{"op":"status"}\n\nnonsense\n{"op":"version"}\n' * 100 + b'{"op":"status"}')
        client.socket.shutdown(socket.SHUT_WR)
        kinds = [list(reply)[1] for reply in iter(client.receive, None)]
    assert kinds == ["sessions", "error", "version"] * 100 + ["sessions"]


def resident_bytes(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * resource.getpagesize()


def test_a_client_that_never_reads_is_held_back(module_brig):
    with module_brig.connect() as deaf:
        before = resident_bytes(deaf.peer_pid)
        line = json.dumps({"op": "version", "id": "x" * 10_000}).encode() + b"\n"
        deaf.socket.settimeout(2)
        with pytest.raises(TimeoutError):
            for _ in range(10_000):
                deaf.send(line)
        assert module_brig.request("status")["ok"]
        assert resident_bytes(deaf.peer_pid) - before < 32 * MIB


@pytest.mark.parametrize("line", [
    json.dumps({"op": "version", "id": "x" * 10_000}) + "\n",
    json.dumps({"op": "schema", "id": 1}) + "\n",
    "x" * 10_000,
], ids=["echoed", "large replies", "no end of line"])
def test_many_clients_that_never_read_share_one_bound(brig, line):
    daemon = brig.daemon_pid()
    block = line.encode() * (100_000 // len(line))
    enough = 8 * MIB if "op" in line else 0.9 * MIB
    with contextlib.ExitStack() as stack:
        sent = {stack.enter_context(brig.connect()).socket: 0 for _ in range(100)}
        while writable := select.select([], [one for one in sent if sent[one] < enough], [], 2)[1]:
            for client in writable:
                sent[client] += client.send(block[sent[client] % len(block):])
        assert brig.request("status")["ok"]
        assert peak_resident_bytes(daemon) < (160 if "schema" in line else 64) * MIB
    assert brig.request("version", id="x" * 500_000)["ok"]


def peak_resident_bytes(pid):
    return 1024 * int(processes.read(pid, "status").split("VmHWM:")[1].split()[0])


def test_connections_are_limited(brig):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 4096), hard))
    brig("ls")
    clients = [brig.connect() for _ in range(1024)]
    assert clients[-1].request("version")["ok"]
    assert brig.connect().receive()["code"] == "limit"
    assert "1024 connections" in brig("ls", status=1).stderr
    clients[0].close()
    wait_until(lambda: brig("ls", status=None).returncode == 0, "room for another client")


def test_the_socket_is_private(make_brig):
    brig = make_brig(user="ordinary")
    brig("ls")
    assert stat.S_IMODE(brig.socket.stat().st_mode) == 0o600
    assert stat.S_IMODE(brig.state_dir.stat().st_mode) == 0o700
    if os.geteuid() == 0:  # root passes the file's mode, so only the peer check is in its way
        with socket.socket(socket.AF_UNIX) as stranger, contextlib.suppress(ConnectionError):
            stranger.connect(str(brig.socket))
            stranger.sendall(b'{"op":"version"}\n')
            assert stranger.recv(100) == b""


def test_events_and_progress_follow_a_sandboxs_life(brig):
    brig.prepare("debian")
    subscriber, client = brig.connect(), brig.connect()
    assert subscriber.request("events") == {"ok": True}

    client.send({"op": "ensure", "id": 7, "agent": "debian", "progress": True, "attach": True,
                 "mode": "exec", "args": ["echo", "hello"], "options": {"isolation": "container"}})
    lines = [client.receive()]
    while "ok" not in lines[-1]:
        validate(lines[-1], "progress")
        lines.append(client.receive())
    assert {line["id"] for line in lines} == {7}
    assert any(line.get("envelope", {}).get("PROFILE") == "debian" for line in lines)
    assert brig.host(*lines[-1]["argv"], env=lines[-1]["env"]).stdout == "hello\n"

    seen = []

    def follow_until(name):
        while name not in seen:
            event = subscriber.receive()
            validate(event, "event")
            assert event["sandbox"] == "brig-debian"
            seen.append(event["event"])

    follow_until("detach")
    brig("rm", "debian")
    follow_until("removed")
    assert [name for name in seen if name != "exit"] == [
        "starting", "started", "attach", "detach", "stopped", "removed"]


def test_clients_that_start_together_share_one_daemon(brig):
    clients = [brig.spawn("ls", "--json") for _ in range(20)]
    assert [json.load(client.stdout)["sessions"] for client in clients] == [[]] * 20
    wait_until(lambda: len(brig.processes("brigd")) == 1, "one daemon")
    assert "already running" in brig.host("brigd", status=1).stderr


def test_a_client_without_the_runtime_directory_finds_the_daemon(brig):
    runtime_dir = brig.mkdir("run")
    brig("ls", env={"XDG_RUNTIME_DIR": runtime_dir})
    assert brig.json("daemon", "status")["socket"] == str(runtime_dir / "brigd.sock")
    brig("daemon", "stop")
    assert "not running" in brig("daemon", "status", status=1).stderr
    brig("daemon", "stop")


def test_another_home_cannot_act_on_this_ones_daemon(brig):
    env = {"XDG_RUNTIME_DIR": brig.mkdir("run")}
    brig("ls", env=env)
    for verb in "reset", "daemon stop":
        result = brig(*verb.split(), env={**env, "HOME": brig.mkdir("other")}, status=1)
        assert "BRIG_STATE_DIR" in result.stderr


def test_a_request_that_a_dying_daemon_never_read_goes_to_the_next(brig):
    daemon = brig.daemon_pid()
    processes.send_signal([daemon], signal.SIGSTOP)
    client = brig.spawn("profile", "export", "debian", "mine")
    wait_until(lambda: processes.read(client.pid, "stat").split()[1:3] == ["(brig)", "S"],
               "the client to wait for its answer")
    processes.send_signal([daemon], signal.SIGKILL)
    assert client.wait() == 0 and "mine" in brig("profiles").stdout


def test_a_daemon_whose_state_was_deleted_is_replaced(make_brig):
    brig = make_brig()
    brig.env["XDG_RUNTIME_DIR"] = brig.mkdir("run")
    brig.sandbox()("stop")
    unshare = next(brig.installation.prefix.rglob("brig-unshare"))
    brig.host(unshare, "rm", "-rf", brig.state_dir)
    assert brig.json("ls")["sessions"] == []
    brig("exec", "debian", "--", "true")


def test_a_new_client_replaces_an_old_daemon_and_keeps_its_sandboxes(brig):
    old = brig.scratch / "old release"
    shutil.copytree(brig.installation.prefix, old, copy_function=shutil.copy)
    old_brig = old / brig.program.relative_to(brig.installation.prefix)
    brig.prepare("debian")
    brig.host(old_brig, "exec", "debian", "--", "touch", "/dev/shm/same-boot")
    old_pid = brig.daemon_pid()

    clients = [brig.spawn("exec", "debian", "--", "ls", "/dev/shm") for _ in range(5)]
    assert [client.communicate() for client in clients] == [(b"same-boot\n", b"")] * 5
    assert brig.daemon_pid() != old_pid
