"""--ssh-agent, with a real ssh-agent, and a real sshd behind a port of the test's own."""

import contextlib
import socketserver
import subprocess

import pytest

from harness import Server, need_program, wait_until

PUSH = "cd work && git commit -q --allow-empty -m more && git push -q origin HEAD:refs/heads/{}"
SIGN = "ssh-add -L > key.pub && echo text | ssh-keygen -Y sign -n file -f key.pub"


class Forge(contextlib.ExitStack):
    """An agent that holds one key, and a repository that this key can push to."""

    def __init__(self, brig):
        super().__init__()
        self.brig = brig
        self.dir = brig.mkdir("forge")
        for key in "host", "user":
            brig.host("ssh-keygen", "-qt", "ed25519", "-N", "", "-C", f"{key} key", "-f",
                      self.dir / key)
        brig.host("git", "init", "-q", "--bare", self.dir / "repo.git")

        self.env = {"SSH_AUTH_SOCK": brig.scratch / "agent"}
        brig.host_spawn("ssh-agent", "-Da", self.env["SSH_AUTH_SOCK"])
        wait_until(self.env["SSH_AUTH_SOCK"].exists, "the agent's socket")
        brig.host("ssh-add", self.dir / "user", env=self.env)

        config = brig.write(self.dir / "sshd_config", (
            f"HostKey {self.dir}/host\nAuthorizedKeysFile {self.dir}/user.pub\nStrictModes no\n"
            # The test user has no password, and without PAM sshd takes that as a locked account.
            "UsePAM yes\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n"))
        sshd = brig.command([need_program("sshd"), "-i", "-f", config, "-E", self.dir / "log"])

        class Handler(socketserver.BaseRequestHandler):
            def handle(self):
                subprocess.run(sshd, stdin=self.request, stdout=self.request, env={})

        self.port = self.enter_context(Server(Handler)).port

    def fingerprint(self, key):
        return self.brig.host("ssh-keygen", "-lf", self.dir / f"{key}.pub").stdout.split()[1]

    def has_branch(self, name):
        return (self.dir / "repo.git/refs/heads" / name).exists()

    def sandbox(self):
        box = self.brig.sandbox("debian", "--ssh-agent", "--offline", "--host-port", str(self.port),
                                env=self.env)
        box.sh(f"""
            git init -q work && cd work
            git config user.name Agent && git config user.email agent@example.test
            git config core.sshCommand 'ssh -o BatchMode=yes -o StrictHostKeyChecking=accept-new'
            git remote add origin \\
                ssh://{self.brig.user.name}@host.brig.internal:{self.port}{self.dir}/repo.git""")
        return box


@pytest.fixture(scope="module")
def forge(module_brig):
    with Forge(module_brig) as forge:
        yield forge


@pytest.fixture(scope="module")
def box(forge):
    return forge.sandbox()


def waiting(brig):
    return brig.json("approve")["approvals"]


def next_request(brig):
    wait_until(lambda: waiting(brig), "a request for approval")
    (request,) = waiting(brig)
    return request


def finish(process):
    errors = process.communicate()[1].decode()
    return process.returncode, errors


def test_a_push_succeeds_when_approved(forge, box):
    push = box.spawn("sh", "-c", PUSH.format("approved"))
    request = next_request(forge.brig)
    assert request["sandbox"] == box.name
    assert request["subject"] == (
        f"log in as {forge.brig.user.name} at the host {forge.fingerprint('host')} "
        f"with the key {forge.fingerprint('user')} (user key)")
    assert not forge.has_branch("approved")

    forge.brig("approve", request["approval"])
    status, errors = finish(push)
    assert status == 0, errors
    assert forge.has_branch("approved")
    assert f"allow {request['approval']}: log in as" in box("log").stdout
    assert "no request" in forge.brig("approve", request["approval"], status=1).stderr


def test_a_push_fails_when_refused_or_unanswered(forge, box):
    push = box.spawn("sh", "-c", PUSH.format("refused"))
    forge.brig("approve", "--deny", next_request(forge.brig)["approval"])
    assert "agent refused operation" in finish(push)[1]

    unanswered = box.exec("sh", "-c", PUSH.format("refused"), status=128,
                          env={"BRIG_APPROVAL_TIMEOUT": 1})
    assert "agent refused operation" in unanswered.stderr
    assert not forge.has_branch("refused")
    assert "(no answer)" in box("log").stdout


def test_the_guest_can_list_keys_and_cannot_change_the_agent(forge, box):
    before = forge.brig.host("ssh-add", "-l", env=forge.env).stdout
    box.sh("""
        ssh-keygen -qt ed25519 -N '' -f planted && ssh-add -L > key.pub
        printf '#!/bin/sh\\necho password' > ask && chmod +x ask""")
    for arguments in "planted", "-d key.pub", "-D", "-x":
        box.exec("sh", "-c", f"SSH_ASKPASS=./ask SSH_ASKPASS_REQUIRE=force ssh-add {arguments}",
                 status=1)
    assert box.exec("ssh-add", "-l").stdout == before
    assert forge.brig.host("ssh-add", "-l", env=forge.env).stdout == before


def test_an_editor_approves_from_an_event(forge, box):
    events = forge.brig.connect()
    events.request("events")
    signing = box.spawn("sh", "-c", SIGN)
    event = next(line for line in iter(events.receive, None) if line.get("decision") == "pending")
    assert event["event"] == "approval" and event["subject"].startswith("sign data for file")
    assert forge.brig.request("approval.answer", approval=event["approval"], allow=True)["ok"]
    assert finish(signing)[0] == 0


def test_a_terminal_asks_about_each_signature(forge, box):
    watch = forge.brig.terminal("approve", "--watch")
    for reply, succeeds in ("y", True), ("", False):
        signing = box.spawn("sh", "-c", SIGN)
        watch.expect_exact("[y/N]")
        watch.sendline(reply)
        assert (finish(signing)[0] == 0) == succeeds
    watch.close(force=True)


@pytest.mark.parametrize("script, status", [
    ("sleep 1", 0), ("sleep 1; exit 1", 255), ("sleep 1; echo no", 255)])
def test_the_desktop_is_asked(forge, box, script, status):
    askpass = forge.brig.write("askpass", (
        f'#!/bin/sh\necho "$SSH_ASKPASS_PROMPT $1" > ~/asked\n{script}\n'), 0o755)
    box.exec("sh", "-c", SIGN, status=status, env={"DISPLAY": ":none", "SSH_ASKPASS": askpass})
    assert (forge.brig.home / "asked").read_text().startswith(
        f"confirm The sandbox {box.name} wants to sign data for file")


def test_a_request_outlasts_brigd_and_goes_with_its_asker(forge, box):
    signing = box.spawn("sh", "-c", SIGN)
    request = next_request(forge.brig)
    forge.brig.kill_daemon()
    forge.brig("approve", request["approval"])
    assert finish(signing)[0] == 0

    signing = box.spawn("sh", "-c", SIGN, env={"BRIG_APPROVAL_TIMEOUT": 3600})
    next_request(forge.brig)
    signing.kill()
    wait_until(lambda: not waiting(forge.brig), "the request to be withdrawn")


def test_only_a_caller_with_an_agent_offers_one(forge, box):
    assert box.sh("echo $SSH_AUTH_SOCK", env={"SSH_AUTH_SOCK": None}) == ""
    refusal = forge.brig("create", "debian", "--name", "other", "--ssh-agent", status=1)
    assert "SSH_AUTH_SOCK is not set" in refusal.stderr


def test_a_sandbox_that_is_offered_nothing_has_no_bridge(brig):
    box = brig.sandbox(env={"SSH_AUTH_SOCK": brig.scratch / "agent"})
    assert box.sh("echo $SSH_AUTH_SOCK; test ! -e /dev/brig-bridge") == ""
    assert not brig.processes("brig-bridge")


@pytest.mark.parametrize("flags", [["--ssh-agent"], ["--mcp", "any"]])
def test_an_engine_refuses(make_brig, flags):
    need_program("podman")
    refusal = make_brig(runtime="podman")("info", "debian", *flags, status=1).stderr
    assert f"({flags[0]})" in refusal and "BRIG_RUNTIME=builtin" in refusal


def test_a_push_from_a_vm(make_brig):
    with Forge(make_brig(isolation="vm")) as forge:
        push = forge.sandbox().spawn("sh", "-c", PUSH.format("vm"))
        forge.brig("approve", next_request(forge.brig)["approval"])
        status, errors = finish(push)
        assert status == 0 and forge.has_branch("vm"), errors
