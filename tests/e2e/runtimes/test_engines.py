"""Sandboxes on real podman and Docker engines."""

import json
import os
import re
import signal
import socket

import pytest

import suite
from engine_steps import (AMBIENT, SECRETS, check_project, check_volumes_and_credentials,
                          make_project, serve_registry, small, store_secrets)
from engines import SMALL_IMAGE, Docker, Podman
from harness import ModelApi, Server, processes, wait_until
from harness.model import FINAL_WORDS
from images import Image, entry, layer
from projects import daemon_killed_during_apply

CAP_FSETID, CAP_SETFCAP = 4, 31

# Makes and installs a package that asks for the bits in both of the usual ways. Prints its files'
# modes, and the priority that keeps sudo from being replaced.
INSTALL_PACKAGE = r"""
cd "$(mktemp -d)"; mkdir -p usr/bin; cp /bin/true usr/bin/first; cp /bin/true usr/bin/second
printf '%s\n' 'Package: special' 'Version: 1' 'Architecture: all' 'Description: test' >control
printf '%s\n' '#!/bin/sh -e' 'chmod 2755 /usr/bin/second' first >postinst; chmod 755 postinst
tar -cf control.tar ./control ./postinst
tar -cf data.tar --exclude first ./usr; tar -rf data.tar --mode 4755 ./usr/bin/first
echo 2.0 >debian-binary; ar rc special.deb debian-binary control.tar data.tar
sudo apt-get install -y ./special.deb >&2
stat -c %a /usr/bin/first /usr/bin/second
apt-cache policy sudo | awk '$1 == "***" { print $3 }'
"""


@pytest.fixture(scope="module")
def docker(installation):
    with Docker(installation) as engine:
        yield engine


@pytest.fixture(scope="module")
def rootless_podman(installation):
    with Podman(installation) as engine:
        yield engine


@pytest.fixture(scope="module")
def rootful_podman(installation):
    with Podman(installation, "root") as engine:
        yield engine


@pytest.fixture(scope="module", params=["docker", "rootless_podman"])
def engine(request):
    """Rootless podman is used offline: a network would need /dev/net/tun to be open to all."""
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["docker", "rootful_podman"])
def rootful(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def brig(engine):
    with engine.new_brig() as brig:
        yield brig


class TestSharedSuite(suite.Streams, suite.Terminals, suite.Persistence, suite.Workspace):
    """On the image that the claude-code recipe builds."""

    @pytest.fixture(scope="class")
    def box(self, engine):
        with engine.new_brig(own_store=False) as brig:
            yield brig.sandbox("claude-code", "--offline")

    def test_resizing_reaches_the_command(self, box):
        """An engine's client starts the command first, and only then heeds its own window."""
        terminal = box.terminal("sh", "-c", "while :; do stty size; sleep 0.1; done")

        def follows():
            terminal.setwinsize(50, 132)
            terminal.kill(signal.SIGWINCH)
            return terminal.expect_exact(["50 132\r\n", "\n"]) == 0
        wait_until(follows, "the guest to see the new size")
        terminal.sendintr()
        assert terminal.finish() == 128 + signal.SIGINT

    def test_claude_code_runs_a_command(self, engine, box):
        box("create")
        with ModelApi(network=engine.inside(box)) as model:
            model.url = f"http://127.0.0.1:{model.port}"
            result = box("run", "--danger", "--", *model.args("claude-code"),
                         env=model.env("claude-code"))
        assert FINAL_WORDS in result.stdout
        assert (box.workspace / "proof").read_text() == "made by the agent\n"

    def test_the_agent_is_ordinary_and_its_root_has_few_powers(self, box):
        assert box.sh("id -un; sudo id -u") == "claude\n0"
        held = int(box.sh("sudo grep CapEff /proc/self/status").split()[1], 16)
        assert not [number for number in (CAP_FSETID, CAP_SETFCAP) if held & 1 << number]
        assert "unshare failed" in box.exec("sudo", "unshare", "--user", "true", status=1).stderr

    def test_a_package_with_setuid_files_can_be_installed(self, box):
        assert box.sh(INSTALL_PACKAGE).split() == ["755", "755", "1001"]


def test_volumes_and_credentials_leave_no_secret_with_the_engine(engine, brig):
    store_secrets(brig)
    box = small(brig)
    client = box.spawn("sh", "-c", "echo; read line", env={"AMBIENT": AMBIENT})
    client.stdout.readline()
    values = [*SECRETS.values(), AMBIENT]
    every_argv = [processes.argv(int(pid)) for pid in os.listdir("/proc") if pid.isdigit()]
    seen = f"{every_argv} {engine.inspect(box)}"
    assert not [value for value in values if value in seen]

    assert engine.files_with(box.name) and not engine.files_with(*values)
    client.communicate(b"\n")
    check_volumes_and_credentials(box)


def test_a_deleted_secret_leaves_the_guest(brig):
    store_secrets(brig)
    agent = small(brig).spawn("sh", "-c", "echo; read line; test ! -e .agent/login")
    agent.stdout.readline()
    assert brig("secret", "delete", "login", "-y").stderr == ""
    agent.communicate(b"\n")
    assert agent.returncode == 0


def test_the_guests_variables_never_become_the_engines(brig):
    env = brig.environment({"LD_PRELOAD": "/of/the/guest.so"})
    box = small(brig)
    reply = brig.request("ensure", agent="small", env=env, attach=True, mode="exec", args=["true"])
    assert "LD_PRELOAD" not in reply["env"]
    assert box.sh('printf %s "$AMBIENT"', env={"AMBIENT": "it's\n$odd"}) == "it's\n$odd"


def test_a_warm_exec_runs_only_the_engines_exec(engine, brig):
    store_secrets(brig)
    log = brig.home / "calls"
    wrapper = f'#!/bin/sh\necho "$1" >>"{log}"\nexec {engine.program} "$@"\n'
    box = small(brig, env={"BRIG_RUNTIME_BIN": brig.write("logging", wrapper, 0o755)})
    box.sh("true")
    log.write_text("")
    box.sh("true")
    brig("ls")
    assert log.read_text() == "exec\n"


def test_changes_behind_brigs_back_are_noticed(engine, brig):
    store_secrets(brig)
    box = small(brig)
    for words in ["stop"], ["restart"], ["kill"], ["rm", "--force"]:
        engine(*words, box.name)
        wait_until(lambda: not box.session["running"], f"{words} to be noticed")
        assert box.sh("cat .agent/login") == SECRETS["login"]
    brig("daemon", "stop")
    assert box.session["running"]


def test_stop_does_not_wait_for_a_kill(engine, brig):
    box = small(brig)
    box.sh("sh -c 'trap \"\" HUP TERM; sleep 1000' >/dev/null 2>&1 &")
    box("stop")
    assert engine.inspect(box)["State"]["ExitCode"] == 0


def test_what_was_installed_outlasts_new_mounts(engine, brig):
    box = small(brig)
    box.sh("echo kept >/tmp/installed")
    for name in "first", 'se,"cond: x':
        shared = brig.write(f"{name}/file", name).parent
        box("create", "--mount", f"{shared}:ro")
        assert box.exec("cat", "/tmp/installed", shared / "file").stdout == f"kept\n{name}"
        box.exec("touch", shared / "new", status=1)
    [record] = brig.state_dir.rglob(f"{box.session['runtime']}.json")
    record.write_text("damaged")
    assert box.sh("cat /tmp/installed") == "kept"
    box("rm")
    assert "brig/sandbox" not in engine("images").stdout


def test_what_was_installed_stays_with_its_image(engine, brig):
    """The move to an image without a shell fails, and the others work."""
    def read(*flags):
        box("create", *flags)
        return box.sh("cat /tmp/installed || true")

    box = small(brig)
    box.sh("echo first >/tmp/installed")
    Image(layer(entry("mark", "no shell"))).write_layout(brig, "broken", "v1")
    assert "again as it was" in box("create", "--image", "oci:broken", status=1).stderr
    assert box.session["running"] and read() == "first"

    assert read("--image", f"rootfs:{engine.small_tar}") == ""
    box.sh("echo second >/tmp/installed")
    assert read("--image", SMALL_IMAGE) == "first"
    assert read("--image", f"rootfs:{engine.small_tar}") == "second"
    box("rm")
    assert "brig/sandbox" not in engine("images").stdout


def test_a_restart_asks_only_while_a_command_is_attached(brig):
    box = small(brig)
    client = box.spawn("sh", "-c", "echo; read line")
    client.stdout.readline()
    change = "create", "--mount", brig.mkdir("more")
    assert "are attached" in box(*change, status=1).stderr
    client.communicate(b"\n")
    box(*change)


def test_a_root_profile_and_one_without_sudo(brig):
    profile = brig.home / ".config/brig/small.yaml"
    usual = profile.read_text()
    profile.write_text(usual + "sudo: false\n")
    assert small(brig, name="locked").sh("grep NoNewPrivs /proc/self/status") == "NoNewPrivs:\t1"

    profile.write_text(usual.replace("/home/small", "/root/work"))
    box = small(brig)
    assert box.sh("touch made; id -u; pwd") == "0\n/root/work"
    box("stop")
    assert (box.workspace / "made").stat().st_uid == brig.user.uid


def test_a_project_has_its_files_hidden_and_protected(brig):
    project = make_project(brig)
    check_project(small(brig, "--here", cwd=project, env={"BRIG_HERE": "1"}), project)


def test_a_review_reaches_the_host_only_when_applied(rootful):
    with rootful.new_brig(BRIG_HERE="1") as brig:
        project = make_project(brig)
        box = small(brig, "--review", cwd=project)
        box.sh("test ! -e .env; echo changed >source; echo made >new")
        assert (project / "source").read_text() == "of the host\n"
        assert "+changed" in box("diff").stdout
        box("apply")
        assert [(project / name).read_text() for name in ("source", "new")] == [
            "changed\n", "made\n"]
        assert box.sh("echo thawed") == "thawed"


def test_a_daemon_that_is_killed_during_an_apply_leaves_no_pause(rootful):
    with rootful.new_brig(BRIG_HERE="1") as brig:
        box = small(brig, "--review", cwd=make_project(brig))
        box.sh("echo changed >source")
        with daemon_killed_during_apply(brig, box):
            assert rootful.inspect(box)["State"]["Status"] == "paused"
        wait_until(lambda: rootful.inspect(box)["State"]["Status"] == "running", "the thaw")


def test_a_paused_sandbox_can_be_stopped(rootful):
    with rootful.new_brig() as brig:
        box = small(brig)
        rootful("pause", box.name)
        box("stop")
        assert rootful.inspect(box)["State"]["Status"] == "exited"


def test_a_link_in_place_of_a_mount_source_is_refused(brig):
    box = small(brig)
    history = box.workspace / ".agent/deep/history"
    box("stop")
    history.rmdir()
    history.symlink_to(brig.home)
    assert "history" in box.exec("true", status=125).stderr


def test_reset_removes_only_what_brig_made(engine, brig):
    engine("create", "--name", "brig-small-mine", "--network=none", SMALL_IMAGE, "true")
    refusal = brig("create", "small", "--offline", "--name", "mine", status=1)
    assert "already in use" in refusal.stderr
    with engine.new_brig() as other:
        theirs = small(other, name="theirs")
        ours = small(brig)
        brig("reset", "--force")
        left = engine.containers()
        assert ours.name not in left and {theirs.name, "brig-small-mine"} <= set(left)
    engine("rm", "brig-small-mine")


@pytest.mark.parametrize("flags", [
    ["--egress", "locked"], ["--deny-host", "example.test"], ["--host-port", "8080"],
    ["--isolation", "vm"], ["--docker"], ["--offline", "--publish", "8080:80"]], ids=" ".join)
def test_what_an_engine_cannot_enforce_is_refused(docker, flags):
    assert "BRIG_RUNTIME=builtin can" in docker.brig("create", "small", *flags, status=1).stderr
    assert "brig-small" not in docker.containers()


def test_defaults_that_it_cannot_enforce_are_named(docker):
    envelope = docker.brig("info", "claude-code").stdout
    assert "host and private addresses" in envelope and "broker" in envelope


def test_env_argv_applies_only_to_ambient_values(docker):
    with docker.new_brig(BRIG_ENV_ARGV="1", AMBIENT=AMBIENT) as brig:
        store_secrets(brig)
        client = small(brig).spawn("sh", "-c", "echo $STORED $AMBIENT; read line")
        assert client.stdout.readline().decode().split() == [SECRETS["token"], AMBIENT]
        argv = str(processes.argv(client.pid))
        assert AMBIENT in argv and SECRETS["token"] not in argv


def test_a_proxy_reaches_the_guest_without_its_password(docker):
    proxy = f"http://me:{AMBIENT}@192.0.2.1:3128"
    with docker.new_brig(https_proxy=proxy) as brig:
        settings = {"proxies": {"default": {"httpProxy": proxy}}}
        brig.write(".docker/config.json", json.dumps(settings))
        box = brig.sandbox("small")
        seen = box.sh("env")
        assert "https_proxy=http://192.0.2.1:3128" in seen
        assert AMBIENT not in f"{seen} {docker.inspect(box)}"


def test_a_hung_engine_gets_a_deadline(docker):
    with docker.new_brig() as brig:
        box = small(brig)
        box("stop")
        docker.daemon.send_signal(signal.SIGSTOP)
        try:
            failure = box.exec("true", env={"BRIG_READY_TIMEOUT": "1"}, status=125)
            assert "docker did not answer" in failure.stderr and box.name in brig("ls").stdout
        finally:
            docker.daemon.send_signal(signal.SIGCONT)
        box.sh("true")


def test_a_sandbox_can_be_removed_after_its_engine_has_been(docker):
    with docker.new_brig() as brig:
        program = brig.write("engine", f'#!/bin/sh\nexec {docker.program} "$@"\n', 0o755)
        box = small(brig, env={"BRIG_RUNTIME_BIN": program})
        docker("rm", "--force", box.name)
        program.unlink()
        box("rm")
        assert box.session is None


def test_images_come_from_an_archive_or_a_registry(docker):
    with docker.new_brig() as brig:
        assert small(brig, "--image", f"rootfs:{docker.small_tar}").sh("echo loaded") == "loaded"

        serve_registry(brig, 5000)
        repository = "127.0.0.1:5000/small"
        name = f"{repository}:1"
        docker("tag", SMALL_IMAGE, name)
        [digest] = re.findall(r"digest: (\S+)", docker("push", name).stdout)
        docker("rmi", name)
        create = "create", "small", "--offline", "-n", "pulled", "-t", f"{repository}@{digest}"
        assert "never" in brig(*create, env={"BRIG_PULL": "never"}, status=1).stderr
        wrapper = ('#!/bin/sh\necho "$1${AWS_PROFILE:+ logs in}" >>~/calls\n'
                   f'exec {docker.program} "$@"\n')
        brig(*create, env={"AWS_PROFILE": "made-up",
                           "BRIG_RUNTIME_BIN": brig.write("logging", wrapper, 0o755)})
        assert re.findall(".* logs in", (brig.home / "calls").read_text()) == ["pull logs in"]
        assert digest in docker("images", "--digests").stdout


def test_a_tag_that_has_moved_starts_afresh_only_if_it_is_followed(docker):
    def publish():
        docker("import", "--message", os.urandom(8).hex(), docker.small_tar, name)
        docker("push", name)

    def boot(pull):
        box("stop")
        box("create", "--pull", pull, "--mount", brig.mkdir(os.urandom(8).hex()))
        return box.sh("cat /tmp/installed || true")

    with docker.new_brig() as brig:
        serve_registry(brig, 5001)
        name = "127.0.0.1:5001/moving:1"
        publish()
        box = small(brig, "--image", name)
        box.sh("echo kept >/tmp/installed")
        assert boot("always") == "kept"
        publish()
        assert boot("missing") == "kept"
        assert boot("always") == ""


def test_networks_and_published_ports(rootful):
    def serve(name, *flags):
        box = brig.sandbox("small", *flags, name=name)
        box.sh(f"echo {name} >index.html; httpd -p 8000 >/dev/null 2>&1")
        return box

    def address(box):
        [network] = rootful.inspect(box)["NetworkSettings"]["Networks"].values()
        return network["IPAddress"]

    def fetch(box, host, seconds=1):
        return box.sh(f"timeout {seconds} wget -qO- http://{host}:8000 || true")

    with rootful.new_brig() as brig:
        one, two = serve("one", "--network", "shared"), serve("two", "--network", "shared")
        alone = serve("alone", "--publish", "8123:8000")
        wait_until(lambda: fetch(one, two.name) == "two", "a shared sandbox to reach another")
        assert fetch(alone, address(one)) == fetch(one, address(alone)) == ""
        assert brig.host("curl", "-s", "127.0.0.1:8123").stdout == "alone\n"
        offline = small(brig)
        rootful.network.run("ip", "address", "add", "192.0.2.1", "dev", "lo")
        with Server(suite.Hello, "192.0.2.1", 8000, rootful.network) as outside:
            outside.visits = []
            assert [fetch(box, "192.0.2.1", 30) for box in (one, alone, offline)] == [
                suite.CANARY, suite.CANARY, ""]

        # A port that is taken must not cost what was installed.
        alone.sh("echo kept >/tmp/installed")
        assert "brig stop" in alone("ports", "add", "8126:8000", status=1).stderr
        with rootful.network.entered(), socket.create_server(("127.0.0.1", 8124)):
            alone("create", "--publish", "8124:8000", status=1)
        alone("create", "--publish", "8125:8000")
        assert alone.sh("cat /tmp/installed") == "kept"
        brig("reset", "--force")
        assert "brig-" not in rootful("network", "ls").stdout
