"""The built-in runtime's limits, users and layers, and the hosts that it must work on."""

import os
import signal
import socket
import stat
import struct
from pathlib import Path

import pytest

import images
from guest_calls import call_as_root
from harness import Network, need_program, need_root, processes, wait_until

MEMORY_MB = 128
OTHER_GROUP = 50


def profile(brig, name, home="/home/agent", **fields):
    brig.prepare("debian")
    fields = {"name": name, "kind": "shell", "build": "debian", "guestHome": home, "mem": 512,
              "cpus": 1, **fields}
    brig.write(f".config/brig/{name}.yaml", "".join(f"{k}: {v}\n" for k, v in fields.items()))
    return name


def cgroups_of(box):
    return list(Path("/sys/fs/cgroup").glob(f"**/{box.name}-[0-9]*"))


def limit(box, *names):
    """The first word in whichever of these cgroup files the host has."""
    return next(int(path.read_text().split()[0]) for group in cgroups_of(box)
                for name in names if (path := group / name).exists())


class TestLimits:
    @pytest.fixture(scope="class")
    def box(self, make_module_brig):
        return make_module_brig(user="root").sandbox(
            "debian", "--memory", MEMORY_MB, "--cpus", 1, name=f"l{os.getpid()}")

    def test_a_command_that_takes_too_much_memory_dies_alone(self, box):
        bystander = box.spawn("cat")
        box.exec("python3", "-c", f"b'x' * ({2 * MEMORY_MB} << 20)", status=128 + signal.SIGKILL)
        assert bystander.communicate(b"alive")[0] == b"alive"

    def test_cpus_and_processes_are_limited(self, box):
        assert limit(box, "cpu.max", "cpu.cfs_quota_us") == 100000
        assert limit(box, "pids.max") == 8192
        assert limit(box, "pids.current") >= 1

    def test_no_guest_process_is_the_hosts_root(self, box):
        process = box.spawn("sudo", "sh", "-c", "echo; exec cat")
        process.stdout.readline()
        guests = processes.with_descendants(box.brig.processes("brig-guest"))
        assert len(guests) >= 3
        for pid in guests:
            for label in "Uid", "Gid", "Groups":
                ids = processes.read(pid, "status").split(f"\n{label}:")[1].split("\n")[0].split()
                assert "0" not in ids
        process.communicate()

    def test_stopping_removes_the_cgroups_even_after_the_shim_was_killed(self, box):
        box.sh("sudo touch by-root")
        processes.send_signal(box.brig.processes("brig-shim"), signal.SIGKILL)
        wait_until(lambda: not box.brig.processes("brig-guest"), "the guest to follow its shim")
        box("stop")
        assert not cgroups_of(box)
        assert (box.workspace / "by-root").stat().st_uid == 0

    def test_limits_that_cannot_be_enforced_are_named(self, brig):
        need_root()  # so that the test user has no cgroup of its own
        assert "memory limit; CPU limit; process limit" in brig("info", "debian").stdout


class TestGuest:
    @pytest.fixture(scope="class")
    def box(self, module_brig):
        return module_brig.sandbox()

    @pytest.mark.parametrize("call", [
        "unshare(0x10000000)", "unshare(0x20000)", "mount(b'none', b'/mnt', b'tmpfs', 0, None)",
        "umount2(b'/home/agent', 2)", "mount(None, b'/run/brig', None, 0x1020, None)",
        "readlink(b'/proc/1/fd/3', ctypes.create_string_buffer(99), 99)", "ptrace(16, 1, 0, 0)",
        "open(b'/proc/sys/net/ipv4/ip_forward', 1)", "socket(17, 3, 0)",
        "setxattr(b'able', b'security.capability', bytes([1, 0, 0, 2, 128]) + bytes(15), 20, 0)"])
    def test_root_has_no_power_over_the_sandbox(self, box, call):
        box.sh("touch able")
        assert call_as_root(box, call) in ("EPERM", "EACCES", "EROFS", "EAFNOSUPPORT")

    def test_only_common_ip_protocols_can_be_asked_for(self, box):
        def outcome(*arguments):
            return call_as_root(box, f"socket{tuple(map(int, arguments))}")

        stream = socket.SOCK_STREAM | socket.SOCK_CLOEXEC | socket.SOCK_NONBLOCK
        assert outcome(socket.AF_INET6, stream, socket.IPPROTO_TCP) == "done"
        assert outcome(socket.AF_INET, stream, socket.IPPROTO_MPTCP) == "EPROTONOSUPPORT"
        assert outcome(socket.AF_INET, socket.SOCK_SEQPACKET, 0) == "EPROTONOSUPPORT"

    def test_root_cannot_end_init(self, box):
        box.sh("sudo kill -KILL 1; touch /dev/shm/same-boot")
        box.sh("test -e /dev/shm/same-boot")

    def test_setuid_works_on_the_guests_own_root_and_for_its_owner_alone(self, box):
        assert box.sh("sudo install -m 4755 /bin/id /usr/local/bin/who-am-i; who-am-i -u") == "0"
        assert "not permitted" in box.exec("chmod", "u+s", "/bin/sh", status=1).stderr

    def test_setuid_does_not_follow_a_link_into_the_workspace(self, box):
        box.sh("touch target; sudo ln -s ~/target /usr/local/link; sudo chmod 4750 /usr/local/link")
        assert stat.S_IMODE((box.workspace / "target").stat().st_mode) == 0o750

    def test_a_directory_may_be_setgid(self, box):
        assert box.sh("mkdir shared; chmod 2775 shared; stat -c %a shared") == "2775"

    def test_a_locale_that_the_image_lacks_still_gives_utf8(self, box):
        result = box.exec("bash", "-c", "locale charmap", env={"LC_ALL": "de_DE.UTF-8"})
        assert (result.stdout, result.stderr) == ("UTF-8\n", "")

    def test_the_standard_streams_can_be_opened_by_name(self, box):
        assert box.sh("cat /dev/stdin > /dev/stdout", input="by name") == "by name"

    def test_output_that_cannot_be_written_is_a_failure(self, box):
        result = box.brig.host("sh", "-c", "brig exec debian -- echo lost > /dev/full", status=125)
        assert "No space left" in result.stderr

    def test_a_stop_gives_commands_a_moment_and_does_not_wait_for_the_deaf(self, box):
        scripts = "trap 'touch saved; exit 3' TERM HUP", "trap '' TERM HUP"
        polite, deaf = (box.spawn("sh", "-c", f"{trap}; echo; while :; do sleep 0.1; done")
                        for trap in scripts)
        assert polite.stdout.readline() and deaf.stdout.readline()
        box("stop")
        assert (polite.wait(), deaf.wait()) == (3, 125)
        assert b"the sandbox was stopped" in polite.stderr.read()
        assert (box.workspace / "saved").exists()

    def test_rm_copes_with_any_depth(self, box):
        box.exec("sudo", "python3", "-c",
                 "import os\nos.chdir('/opt')\nfor _ in range(3000): os.mkdir('d'); os.chdir('d')")
        box("rm")
        assert not (box.brig.state_dir / "sandboxes" / box.name).exists()


@pytest.mark.parametrize("isolation", ["container", "vm"])
def test_a_profile_can_lock_root(make_brig, isolation):
    brig = make_brig(isolation=isolation)
    box = brig.sandbox(profile(brig, "locked", sudo="false"))
    assert box.exec("sudo", "-n", "true", status=1).stderr
    assert box.sh("grep NoNewPrivs /proc/self/status").split()[1] == "1"


@pytest.mark.parametrize("how", [{"user": "ordinary"}, {"user": "root"}, {"isolation": "vm"}],
                         ids=["user", "root", "vm"])
def test_what_a_root_profile_writes_is_the_invoking_users(make_brig, how):
    brig = make_brig(**how)
    box = brig.sandbox(profile(brig, "rooted", "/root/work"))
    assert box.sh("id -u; echo $HOME; sudo id -u; touch /usr/bin/new file; chmod 4755 file"
                  ).split() == ["0", "/root/work", "0"]
    assert box.sh("stat -c %u:%g / /etc/passwd /etc/hosts /root /usr/bin/su | uniq") == "0:0"
    assert box.sh("install -m 4755 /bin/id /bin/me; setpriv --reuid 1 me -u") == "0"
    status = (box.workspace / "file").stat()
    assert (status.st_uid, stat.S_IMODE(status.st_mode)) == (brig.user.uid, 0o755)


def test_a_root_profiles_copy_of_the_image_keeps_hard_links(make_brig):
    brig = make_brig(own_store=True)
    image = brig.write("image.tar", images.busybox(images.hard_link("twin", "bin/busybox")))
    brig.write(".config/brig/rooted.yaml",
               f"name: rooted\nkind: shell\nimage: rootfs:{image}\nguestHome: /root/work\n"
               "mem: 512\ncpus: 1\n")
    assert brig.sandbox("rooted").sh("busybox stat -c %u:%h /twin /bin/busybox").split() == [
        "0:2", "0:2"]


def test_a_sandbox_of_another_version_is_refused_and_can_be_stopped(brig):
    box = brig.sandbox()
    box.sh("sudo touch /opt/installed")
    with open(next(brig.state_dir.glob(f"sandboxes/{box.name}/**/status")), "r+b") as status:
        status.write(struct.pack("q", 1000))
    assert "another version of brig" in box.exec("true", status=125).stderr
    assert box.session["running"]
    box("stop")
    box.sh("test -e /opt/installed")


def test_a_stop_leaves_the_users_other_groups_on_files(brig):
    need_root()
    box = brig.sandbox()
    shared = brig.write(box.workspace / "shared", "")
    os.chown(shared, -1, OTHER_GROUP)
    box.sh("echo more >> shared")
    box("stop")
    assert shared.stat().st_gid == OTHER_GROUP


@pytest.mark.parametrize("how, advice", [
    ({}, None), ({"user": "root"}, "run brig as its owner"), ({"isolation": "vm"}, "chgrp -R")],
    ids=["user", "root", "vm"])
def test_a_directory_of_another_group_is_writable_or_else_named(make_brig, how, advice):
    need_root()
    brig = make_brig(**how)
    brig.prepare("debian")
    file = brig.write("shared/file", "")
    for path in file, file.parent:
        os.chown(path, -1, OTHER_GROUP)
    result = brig("exec", "debian", "--mount", file.parent, "--", "rm", file, status=None)
    assert result.stderr.count("cannot change files") == file.exists() == bool(advice)
    assert (advice or "") in result.stderr


def test_each_image_has_its_own_writable_layer(make_brig):
    brig = make_brig(own_store=True)
    first, second = (
        f"rootfs:{brig.write(name, images.busybox(images.entry('name', name)))}" for name in "ab")
    box = brig.sandbox("debian", "--image", first)
    box.sh("echo installed > /tmp/note")
    assert "kept" in box("create", "--image", second).stderr
    assert box.sh("cat /name; test ! -e /tmp/note") == "b"
    box("create", "--image", first)
    assert box.sh("cat /tmp/note") == "installed"


def test_runc_serves_where_crun_fails(brig):
    broken = brig.write("bin/crun", "#!/bin/sh\nexit 1\n", 0o755)
    box = brig.sandbox(env={"PATH": f"{broken.parent}:{brig.env['PATH']}"})
    assert box.sh("sudo id -u") == "0"


def test_a_runtime_that_fails_is_quoted(brig):
    brig.prepare("debian")
    for name in "crun", "runc":
        broken = brig.write(f"bin/{name}", f"#!/bin/sh\necho {name} is broken >&2; exit 1\n", 0o755)
    errors = brig("create", "debian", env={"PATH": str(broken.parent)}, status=1).stderr
    assert "crun is broken" in errors and "runc is broken" in errors
    wait_until(lambda: not brig.processes("brig-shim"), "the shim to end")


def test_a_home_of_another_group_works(brig):
    need_root()
    os.chown(brig.home, -1, OTHER_GROUP)
    brig.home.chmod(0o2700)
    box = brig.sandbox()
    assert box.sh("touch file; sudo touch /etc/file; stat -c %U:%G / /etc/file").split() == [
        "root:root", "root:root"]
    box("rm")


@pytest.mark.parametrize("path, text, advice", [
    ("/etc/subuid", "other:100000:65536\n", "usermod --add-subuids 165536-231071"),
    ("/etc/subgid", "", "--add-subgids")])
def test_a_user_without_ids_is_told_how_to_get_them(make_brig, path, text, advice):
    with Network() as host:
        brig = make_brig(network=host, own_store=True)
        host.replace_file(path, text)
        assert advice in brig("info", "debian", status=1).stderr
        brig("daemon", "stop")
        brig.network = None


def test_where_apparmor_forbids_namespaces_its_profile_is_named(make_brig):
    with Network() as host:
        brig = make_brig(network=host)
        host.run("mount", "-t", "tmpfs", "none", "/proc/sys/kernel")
        host.run("sh", "-c", "echo 1 > /proc/sys/kernel/apparmor_restrict_unprivileged_userns")
        host.run("mount", "--bind", "/bin/false", need_program("newuidmap"))
        errors = brig("exec", "debian", "--", "touch", "ran", status=125).stderr
        assert "AppArmor restricts" in errors and "share/brig/apparmor/brig" in errors
        assert not list(brig.home.rglob("ran"))
        brig("daemon", "stop")
        brig.network = None
