"""An upgrade beneath the release's daemon and sandboxes, while they run."""

import os
from types import SimpleNamespace

import pytest

from harness import is_alive, wait_until
from internet import Internet, reached, write_profile
from ledger import log, of_kind, verdict
from projects import Project
from release import add_base_image, add_kernel, create, user_of_release

PORTS = {"container": 8001, "vm": 8002, "stopped": 8003}
RULES = ["--egress", "locked", "--allow-host", "web.test", "--allow-host", "*.allowed.test",
         "--deny-host", "bad.allowed.test"]
# What RULES and `net allow` let through, and what they do not.
OPEN = ["http://provider.test/", "http://good.allowed.test/", "http://six.test/"]
CLOSED = ["http://bad.allowed.test/", "http://evil.test/"]
LOGINS = ["renewed", "deleted", "added"]

# A web server that outlives its command. Its answer is the id that it has in the guest.
SERVE = """
import os, socket
listener = socket.create_server(("127.0.0.1", 3000))
if pid := os.fork():
    print(pid)
    raise SystemExit
os.setsid()
os.closerange(0, 3)
while True:
    with listener.accept()[0] as client:
        client.recv(4096)
        client.sendall(b"HTTP/1.0 200 OK\\r\\n\\r\\n%d" % os.getpid())
"""


def write_agent(brig, name, token):
    write_profile(
        brig, name, egressHosts=["provider.test"],
        secrets=[{"name": secret, "required": False} for secret in (token, *LOGINS)],
        env=[{"name": "TOKEN", "ref": f"secrets.{token}", "hosts": ["provider.test"]}],
        files=[{"ref": f"secrets.{login}", "path": f".agent/{login}"} for login in LOGINS],
        volumes=[{"kind": "tmpfs", "path": ".agent"}])


def with_rules(brig, name, isolation="container"):
    box = create(brig, "agent", *RULES, "--publish", f"{PORTS[name]}:3000", "--host-port", 80,
                 isolation=isolation, name=name)
    box("net allow", "six.test")
    return box


def serve(box):
    return box.exec("python3", "-c", SERVE).stdout.strip()


def fetch(brig, port):
    return brig.host("curl", "--silent", "--max-time", 60, f"127.0.0.1:{port}", status=None).stdout


def echo(process, line):
    process.stdin.write(line)
    process.stdin.flush()
    return process.stdout.readline()


def busy(brig, level):
    """A sandbox with a server in the background, and a command attached."""
    box = with_rules(brig, level, level)
    box.sh("echo by-the-agent >~/.agent/renewed; sudo touch ~/by-root")
    guest = SimpleNamespace(box=box, port=PORTS[level], server_pid=serve(box),
                            attached=box.spawn("cat"), placeholder=box.sh("echo $TOKEN"))
    assert echo(guest.attached, b"before\n") == b"before\n"
    return guest


@pytest.fixture(scope="module")
def internet():
    with Internet() as internet:
        yield internet


@pytest.fixture(scope="module")
def world(installation, internet):
    env = {**internet.env, "BRIG_SECRET_STORE": "file"}
    with user_of_release(installation, network=internet.host, env=env) as brig:
        add_base_image(brig)
        add_kernel(brig)
        write_agent(brig, "agent", "token")
        write_agent(brig, "keyless", "first-token")
        for name in "token", "renewed", "deleted":
            brig("secret", "create", name, input="made-up-before")
        brig("receipts", "keygen")

        guests = {level: busy(brig, level) for level in ("container", "vm")}
        keyless = create(brig, "keyless", "--egress", "locked")
        keyless.sh("touch ~/.agent/same-boot")
        project = Project(brig)
        review = create(brig, "debian", "--offline", "--review", cwd=project.root,
                        env={"BRIG_HERE": "1"})
        review.sh("echo before >work; git add work; git commit -qm Before")
        reviewing = review.spawn("cat")
        assert echo(reviewing, b"before\n") == b"before\n"
        stopped = with_rules(brig, "stopped")
        stopped("net deny", "web.test")
        stopped("ports", "add", "8004:3000")
        stopped("stop")

        old_daemon = brig.daemon_pid()
        brig.installation.upgrade()
        assert is_alive(old_daemon)
        first_listing = brig.json("ls")["sessions"]
        yield SimpleNamespace(brig=brig, guests=guests, keyless=keyless, stopped=stopped,
                              project=project, review=review, reviewing=reviewing,
                              old_daemon=old_daemon, first_listing=first_listing)


@pytest.fixture(params=["container", "vm"])
def guest(world, request):
    """After each test, what ran in it before the upgrade must be running still."""
    guest = world.guests[request.param]
    yield guest
    assert echo(guest.attached, b"still\n") == b"still\n"


def token_that_arrives(internet, box, placeholder):
    box.sh(f'curl -sSf -H "Authorization: {placeholder}" https://provider.test/')
    return internet.visits[-1].headers["authorization"]


def test_the_first_command_replaces_the_daemon(world):
    wait_until(lambda: not is_alive(world.old_daemon), "the release's daemon to end")
    assert os.path.samefile(f"/proc/{world.brig.daemon_pid()}/exe",
                            world.brig.installation.helper("brigd"))


def test_the_first_command_lists_what_runs(world):
    assert {sandbox["vm"]: sandbox["running"] for sandbox in world.first_listing} == {
        "brig-agent-container": True, "brig-agent-vm": True, "brig-keyless": True,
        world.review.name: True, "brig-agent-stopped": False}


def test_a_command_joins_the_processes_that_were_there(guest):
    result = guest.box.exec("sh", "-c", f"cat - /proc/{guest.server_pid}/comm; exit 3",
                            input="piped\n", status=3)
    assert result.stdout == "piped\npython3\n"


def test_a_terminal_attaches(guest):
    terminal = guest.box.terminal("stty", "size", size=(30, 90))
    terminal.expect("30 90")
    assert terminal.finish() == 0


def test_its_rules_hold(guest):
    allowed = [*OPEN, "http://host.brig.internal/"]
    assert reached(guest.box, *allowed, *CLOSED) == allowed


def test_its_rules_can_be_changed(guest):
    web, other = "http://web.test/", "http://other.test/"
    assert reached(guest.box, web, other) == [web]
    guest.box("net allow", "other.test")
    guest.box("net deny", "web.test")
    assert reached(guest.box, web, other) == [other]
    wait_until(lambda: "web.test" in guest.box("net log", "--denied").stdout, "the denial")


def test_its_port_stays_open_and_another_can_be_added(world, guest):
    assert fetch(world.brig, guest.port) == guest.server_pid
    guest.box("ports", "add", "9000:3000")
    assert fetch(world.brig, 9000) == guest.server_pid
    guest.box("ports", "rm", 9000)
    assert fetch(world.brig, 9000) == ""


def test_a_placeholder_from_before_gets_the_updated_secret(world, internet, guest):
    value = f"made-up-for-{guest.box.name}"
    world.brig("secret", "update", "token", input=value)
    assert token_that_arrives(internet, guest.box, guest.placeholder) == value
    assert "made-up" not in guest.box.sh("echo $TOKEN")


def login_of(guest, name):
    return guest.box.sh(f"cat ~/.agent/{name} || true")


def test_a_login_that_the_agent_renewed_is_not_undone(guest):
    assert login_of(guest, "renewed") == "by-the-agent"


def test_a_new_credential_file_is_delivered(world):
    world.brig("secret", "create", "added", input="made-up-after")
    for guest in world.guests.values():
        assert login_of(guest, "added") == "made-up-after"


def test_one_that_the_release_delivered_is_taken_back(world):
    assert {login_of(guest, "deleted") for guest in world.guests.values()} == {"made-up-before"}
    world.brig("secret", "delete", "deleted", "--yes")
    for guest in world.guests.values():
        wait_until(lambda: login_of(guest, "deleted") == "", "a VM's cache to let it go")


def test_a_first_brokered_secret_is_delivered(world, internet):
    """The broker that this starts is the new build's, in a sandbox that is the release's."""
    world.brig("secret", "create", "first-token", input="made-up-first")
    assert token_that_arrives(internet, world.keyless, "$TOKEN") == "made-up-first"
    assert "made-up" not in world.keyless.sh("echo $TOKEN; test -e ~/.agent/same-boot")


def test_what_it_does_still_leaves_receipts(world, guest):
    guest.box.exec("sh", "-c", "exit 41", status=41)
    wait_until(lambda: 41 in [details.get("status") for details in of_kind(
        log(world.brig, *guest.box.address), "detach")], "the command's receipt")
    assert verdict(world.brig) == "SIGNED-OK"


def test_a_running_review_is_applied(world):
    world.review.sh("echo after >>work")
    assert "+before\n+after\n" in world.review("diff").stdout
    world.review("apply")
    assert world.project.read("work") == "before\nafter\n"
    assert world.project.sh(f"git log -1 --format=%s brig/{world.review.name}") == "Before"
    assert echo(world.reviewing, b"thawed\n") == b"thawed\n"


def test_a_stopped_one_boots_with_its_rules_and_ports(world):
    allowed = [*OPEN, "http://host.brig.internal/"]
    assert reached(world.stopped, *allowed, *CLOSED, "http://web.test/") == allowed
    server_pid = serve(world.stopped)
    assert fetch(world.brig, PORTS["stopped"]) == fetch(world.brig, 8004) == server_pid


@pytest.mark.parametrize("level", ["container", "vm"])
def test_it_stops(world, level):
    """This comes last, since the others need it running."""
    guest = world.guests[level]
    guest.box("stop")
    guest.attached.wait()
    assert not guest.box.session["running"]
    assert fetch(world.brig, guest.port) == ""
    assert (guest.box.workspace / "by-root").stat().st_uid == world.brig.user.uid
