"""What only a VM has. sandbox/test_suite.py runs the rest at this level too."""

import os
import re
import shutil
import signal
import time
from pathlib import Path

import pytest

import images
from guest_calls import call_as_root
from harness import need_program, processes, wait_until

MIB = 2**20
SMALL = ("--memory", 256, "--cpus", 1)


def process_of(brig, program="qemu-system"):
    return next((pid for pid in brig.processes() if processes.name(pid).startswith(program)), None)


def status_of(pid, label):
    return processes.read(pid, "status").split(f"\n{label}:")[1].split("\n")[0].split()


@pytest.fixture(scope="module")
def box(make_module_brig):
    return make_module_brig(isolation="vm").sandbox()


def test_the_guest_has_a_kernel_of_its_own(box):
    release, boot_id = box.sh("uname -r; cat /proc/sys/kernel/random/boot_id").split()
    kernel = next(Path(box.brig.env["BRIG_BOOT_ASSETS"]).glob("modules/*")).read_bytes()
    assert f"vermagic={release} ".encode() in kernel
    assert boot_id != Path("/proc/sys/kernel/random/boot_id").read_text().strip()


def test_qemu_is_confined(box):
    qemu = process_of(box.brig)
    for kind in "user", "mnt", "net", "pid":
        assert os.readlink(f"/proc/{qemu}/ns/{kind}") != os.readlink(f"/proc/self/ns/{kind}")
    assert int(status_of(qemu, "CapPrm")[0], 16) == 0
    assert status_of(qemu, "NoNewPrivs") == ["1"] and status_of(qemu, "Seccomp") == ["2"]
    assert not {"home", "root", "tmp", "run", "proc"} & set(os.listdir(f"/proc/{qemu}/root"))


def test_the_initrd_cannot_run_into_the_firmwares_page(box):
    assert os.stat(f"/proc/{process_of(box.brig)}/root/initrd").st_size % 4096 == 0


def test_memory_that_the_guest_does_not_use_stays_with_the_host(box):
    def taken():
        return int(status_of(process_of(box.brig), "RssShmem")[0]) * 1024

    idle = taken()
    assert idle < 512 * MIB
    box.sh("head -c 200M /dev/zero > /dev/shm/large")
    assert taken() > idle + 100 * MIB
    box.sh("rm /dev/shm/large")
    wait_until(lambda: taken() < idle + 100 * MIB, "the memory to come back")


def test_the_clock_is_put_right(box):
    """To the guest, a suspended host is a clock that has fallen behind."""
    now = int(time.time())
    box.sh(f"sudo date -s '5 hours ago'; until [ $(date +%s) -ge {now} ]; do sleep 0.2; done")
    box.sh("sudo date -s '5 hours ago'")
    before = int(time.time())
    assert before - 30 <= int(box.sh("date +%s")) <= time.time() + 2


def test_root_cannot_make_the_read_only_writable(box):
    assert call_as_root(box, "mount(None, b'/run/brig/.', None, 0x1020, None)") == "done"
    assert "Read-only" in box.exec("sudo", "touch", "/run/brig/new", status=1).stderr


@pytest.mark.parametrize("program", ["qemu-system", "virtiofsd"])
def test_a_vm_that_dies_is_booted_again_with_what_was_installed(box, program):
    box.sh("sudo touch /opt/installed")
    attached = box.spawn("sh", "-c", "echo; exec sleep 1000")
    attached.stdout.readline()
    os.kill(process_of(box.brig, program), signal.SIGKILL)
    assert attached.wait() == 125 and b"the sandbox ended" in attached.stderr.read()
    wait_until(lambda: not box.session["running"], "the sandbox to stop")
    box.sh("test -e /opt/installed")


def test_a_link_in_place_of_usr_shows_nothing_of_the_host(make_brig):
    brig = make_brig(isolation="vm", own_store=True)
    outside = brig.write("outside/private", "").parent
    image = brig.write("image.tar", images.busybox(images.symlink("usr", outside)))
    brig.sandbox("debian", "--image", f"rootfs:{image}", *SMALL).sh(
        'test ! -e /usr/private; case $(cat /proc/mounts) in *cached*) exit 1; esac')


def test_a_container_has_the_same_writable_layer(box):
    box.sh("sudo touch /opt/from-vm")
    box("create", "--isolation", "container")
    assert box.sh("ls /opt/from-vm; uname -r", env={"BRIG_ISOLATION": None}).split() == [
        "/opt/from-vm", os.uname().release]


def test_a_link_in_place_of_a_mount_point_is_refused(box):
    box("create", "--isolation", "vm")
    assert call_as_root(box, "umount2(b'/sys', 2)") == "done"
    box.sh("sudo rmdir /sys; sudo ln -s /run/brig /sys")
    errors = box("create", "--isolation", "container", status=1).stderr
    assert "sys is a symbolic link" in errors
    box("rm")


def test_more_files_than_virtiofsd_has_descriptors(make_brig):
    brig = make_brig(isolation="vm")
    brig.prepare("debian")
    brig.host("prlimit", "--nofile=2000", brig.program, "create", "debian", *SMALL)
    result = brig("exec", "debian", "--", "sh", "-c", "find /usr/lib /usr/share -size +0 | wc -l")
    assert int(result.stdout) > 2000 and not result.stderr


def test_eight_vms_boot_at_once(make_brig):
    brig = make_brig(isolation="vm")
    brig.prepare("debian")
    clients = [brig.spawn("exec", "debian", "--name", f"vm{number}", *SMALL, "--", "uname", "-n")
               for number in range(8)]
    for number, client in enumerate(clients):
        output, errors = client.communicate()
        assert output.decode() == f"brig-debian-vm{number}\n", errors


class TestFailedBoot:
    @pytest.fixture
    def brig(self, make_brig):
        brig = make_brig(isolation="vm")
        brig.prepare("debian")
        return brig

    @pytest.fixture
    def assets(self, brig):
        copy = shutil.copytree(brig.env["BRIG_BOOT_ASSETS"], brig.home / "assets")
        brig.env["BRIG_BOOT_ASSETS"] = copy
        return copy

    @staticmethod
    def error_of(brig, **env):
        errors = brig("exec", "debian", *SMALL, "--", "true", env=env, status=125).stderr
        wait_until(lambda: brig.processes() == [brig.daemon_pid()], "the VM's processes to end")
        return errors

    @staticmethod
    def path_with_qemu(brig, script):
        """A PATH on which the user's own QEMU is this script. `$real` is the system's."""
        real = Path(need_program(f"qemu-system-{os.uname().machine}"))
        text = f"#!/usr/bin/bash\nreal={real}\n{script}"
        own = brig.write(f".local/bin/{real.name}", text, 0o755)
        return f"{own.parent}:{brig.env['PATH']}"

    def test_the_guests_last_words_are_quoted(self, brig, assets):
        (assets / "modules/00-junk.ko").write_text("junk")
        errors = self.error_of(brig)
        assert "the VM ended before it was ready" in errors and "cannot load modules/00" in errors
        assert re.search(r"\[ +\d+\.\d+\] [^\n]+\s+brig: loading modules", errors), errors

    def test_a_kernel_that_hangs_before_init_is_given_up(self, brig):
        script = 'exec $real "${@:1:$#-1}" "rdinit=/none rootdelay=999 ${!#}"'
        errors = self.error_of(brig, PATH=self.path_with_qemu(brig, script), BRIG_READY_TIMEOUT=2)
        assert "not ready within 2 s" in errors and "its console" in errors

    def test_a_qemu_in_the_home_sees_none_of_the_users_data(self, brig):
        share = brig.write(".local/share/private", "").parent
        brig.write(share / "qemu/firmware", "")
        errors = self.error_of(brig, PATH=self.path_with_qemu(brig, f"ls -R {share}"))
        assert "firmware" in errors and "private" not in errors

    def test_assets_without_a_kernel_are_refused(self, brig):
        assert "holds no kernel" in self.error_of(brig, BRIG_BOOT_ASSETS=brig.mkdir("empty"))

    @pytest.mark.parametrize("kind", ["block", "9pfs"])
    def test_another_kind_of_root_is_refused(self, brig, kind):
        assert f"cannot give a VM a {kind} root" in self.error_of(brig, BRIG_ROOTFS_TYPE=kind)


def test_the_kernel_is_fetched_on_first_use(make_brig):
    brig = make_brig(isolation="vm", env={"BRIG_BOOT_ASSETS": None, "BRIG_ROOTFS_TYPE": "virtiofs"})
    brig.prepare("debian")
    assert "fetching a kernel" in brig("create", "debian", *SMALL).stderr
    assert list(brig.state_dir.glob("boot-assets/modules/*virtio_mmio.ko"))


def test_the_envelope_says_which_level_and_why(make_brig):
    def isolation(*flags):
        rows = brig("info", "debian", *flags).stdout.splitlines()
        return next(row for row in rows if row.startswith("ISOLATION"))

    brig = make_brig(isolation=None)
    automatic, asked = isolation(), isolation("--isolation", "vm")
    if "emulated" in asked:
        assert "container (" in automatic
    else:
        assert automatic == asked
