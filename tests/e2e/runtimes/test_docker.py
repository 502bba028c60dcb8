"""--docker: the real engine in a VM, on a host whose only neighbour is the tests' own internet."""

import json
import os
import stat

import pytest

from harness import Brig
from harness.brig import BUILD_VARIABLES, IMAGE_BUILD_SECONDS
from harness.host import cache_lock
from harness.waiting import deadline
from images import busybox
from internet import HOST, PRIVATE, PUBLIC, Internet, denials, write_profile

pytestmark = pytest.mark.deadline(900)

# Prints which of the hosts answer. The policy allows only the first.
FETCH = (f"for host in allowed.test denied.test {PUBLIC} {PRIVATE} {HOST}; do "
         "busybox wget -q -O /dev/null http://$host/ && echo reached $host; done; true")

PROJECT = {
    ".env": "TOKEN=made-up\n",
    "greeting": "hello\n",
    "fetch.sh": FETCH,
    "base.tar": busybox(),
    "Dockerfile": "FROM base\nCOPY fetch.sh /\nRUN sh /fetch.sh > /at-build\n",
    "compose.yaml": json.dumps({"services": {"web": {
        "build": ".", "image": "built", "volumes": [".:/project"], "ports": ["8080:80"],
        "working_dir": "/project", "stop_signal": "SIGKILL",
        "command": ["sh", "-c", "cat /at-build > at-build; sh fetch.sh > at-run; "
                    "busybox wget -q -O /dev/null http://web:1/ 2> by-name; "
                    "exec busybox httpd -f"]}}}),
}


@pytest.fixture(scope="module")
def internet():
    with Internet() as world:
        yield world


@pytest.fixture(scope="module")
def box(installation, internet):
    env = {name: os.environ.get(name) for name in BUILD_VARIABLES}
    with Brig(installation, env=env) as builder, deadline(IMAGE_BUILD_SECONDS):
        builder.prepare("debian")
        with cache_lock(f"{builder.user.name}-docker"):
            builder("image", "pull", "debian", env={"BRIG_DOCKER": "on"})

    with Brig(installation, isolation="vm", network=internet.host) as brig:
        for name, content in PROJECT.items():
            brig.write(f"project/{name}", content)
        box = brig.sandbox("debian", "--docker", "--cpus", 1, "--egress", "locked", "--allow-host",
                           "allowed.test", cwd="project", env={"BRIG_HERE": "1"})
        box.project = brig.home / "project"
        box.exec("docker", "import", "base.tar", "base")
        yield box


@pytest.fixture(scope="module")
def composed(box):
    box.exec("docker", "compose", "up", "--build", "--detach")
    return box.sh("curl --silent --retry 60 --retry-delay 1 --retry-all-errors "
                  "http://127.0.0.1:8080/greeting")


def test_compose_builds_an_image_and_serves_the_project_from_it(box, composed):
    assert composed == "hello"
    assert "Connection refused" in (box.project / "by-name").read_text()


def test_the_egress_policy_binds_builds_containers_and_pulls(box, composed, internet):
    for name in "at-build", "at-run":
        assert (box.project / name).read_text() == "reached allowed.test\n"
    assert {visit.headers["host"] for visit in internet.visits} == {"allowed.test"}
    box.exec("docker", "pull", "other.test/image", status=1)
    assert {"denied.test", "other.test"} <= set(denials(box))


def test_a_privileged_container_gains_nothing_on_the_host(box, internet):
    outside = box.brig.write("outside", "the host's")
    script = f"""
        cd "/guest$1"
        cat /proc/sys/kernel/random/boot_id greeting
        sh fetch.sh
        test -e "/guest{outside}" && echo saw the host
        busybox umount .env; cat .env
        busybox mknod device c 1 3
        busybox cp /bin/busybox setuid; busybox chmod 6755 setuid
    """
    said = box.exec("docker", "run", "--rm", "--privileged", "--network=host", "--pid=host",
                    "--volume=/:/guest", "base", "sh", "-c", script, "sh", box.project).stdout
    boot_id = box.sh("cat /proc/sys/kernel/random/boot_id")
    assert said.splitlines() == [boot_id, "hello", "reached allowed.test"]
    assert not internet.host_visits
    assert not (box.project / "device").exists()
    left = (box.project / "setuid").stat()
    assert left.st_uid != 0 and not left.st_mode & (stat.S_ISUID | stat.S_ISGID)


def test_what_the_engine_holds_outlasts_a_stop(box):
    box.exec("docker", "import", "base.tar", "last")
    box("stop")
    assert {"base", "last"} <= set(box.sh("docker images --format {{.Repository}}").split())


def test_a_container_is_refused(brig):
    for verb in "info", "create":
        refusal = brig(verb, "debian", "--docker", status=1).stderr
        assert "shares the host's kernel" in refusal and "--isolation vm" in refusal
    assert brig.request("status")["sessions"] == []


def test_a_profile_without_sudo_is_refused(make_brig):
    brig = make_brig(isolation="vm")
    write_profile(brig, "strict", sudo=False)
    assert "sudo: false" in brig("create", "strict", "--docker", status=1).stderr


def test_a_vm_that_does_not_ask_has_no_engine_and_no_modules(make_brig):
    box = make_brig(isolation="vm").sandbox("debian", "--cpus", 1)
    assert box.sh("command -v dockerd || grep -w bridge /proc/modules || echo none") == "none"
