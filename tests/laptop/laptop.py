"""A host like a user's laptop: Debian with systemd, cgroup v2, logins and a working /dev/kvm.

QEMU's emulator implements AMD's virtualisation, so this needs none from the machine that runs the
tests. It shows what is right, and not what is fast.
"""

import contextlib
import itertools
import shlex

from harness import Brig, Network, need_program, wait_until

BOOT_SECONDS = 900
MEMORY_MB = 3072
# Without these features it copies faster, walks fewer page tables, and gives its own guests no
# sizes of saved state that their kernel would warn of.
PROCESSOR = "max,erms=off,fsrm=off,la57=off,xsave=off"
KERNEL_OPTIONS = (
    "root=/dev/vda rw console=ttyS0 loglevel=4 panic=-1 maxcpus=1 "
    # These take a busy machine for a broken one.
    "no_timer_check nowatchdog tsc=reliable "
    # These take long under emulation. AppArmor stays on, without the profiles of other programs.
    "cryptomgr.notests mitigations=off norandmaps "
    "systemd.mask=apparmor.service systemd.mask=ldconfig.service")
SECOND_CPU_SWITCH = "/sys/devices/system/cpu/cpu1/online"


class Laptop(contextlib.AbstractContextManager):
    """Boots the system in `disk`, a directory from find_disk, and throws away what is written
    there. It has no route out, and its ssh server is in a network namespace of the tests'."""

    def __init__(self, installation, disk):
        self._disk = disk
        self._numbers = itertools.count(1)
        with contextlib.ExitStack() as stack:
            network = stack.enter_context(Network())
            # QEMU and ssh run here.
            self.outside = stack.enter_context(
                Brig(installation, "root", network=network, own_store=True))
            self._console = self.outside.write("console", "")
            self._qemu = self._start_qemu()
            try:
                wait_until(self._shows_a_login_prompt, "the laptop to boot", BOOT_SECONDS)
            except AssertionError as failure:
                raise AssertionError(f"{failure}; its console:\n{self.console}") from None
            self.root = stack.enter_context(Login(self, "root"))
            self.root.host("udevadm", "wait", "--settle", "/sys/class/misc/kvm")
            self._cleanup = stack.pop_all()

    def __exit__(self, *_):
        self._cleanup.close()

    def _start_qemu(self):
        drive = str(self._disk / "disk").replace(",", ",,")
        # Not even a killed test run leaves it behind. The overlay is an unlinked file in TMPDIR.
        return self.outside.host_spawn(
            "setpriv", "--pdeathsig=KILL", need_program("qemu-system-x86_64"),
            "-nodefaults", "-no-user-config", "-no-reboot", "-display", "none",
            "-machine", "q35", "-m", MEMORY_MB, "-cpu", PROCESSOR, "-smp", 2,
            # When the processors take turns on one thread, a VM inside can get an interrupt while
            # it has them off, and hang.
            "-accel", "tcg,thread=multi",
            "-kernel", self._disk / "kernel", "-initrd", self._disk / "initrd",
            "-append", KERNEL_OPTIONS, "-serial", f"file:{self._console.name}",
            "-drive", f"file={drive},format=raw,if=virtio,snapshot=on",
            "-nic", "user,model=virtio-net-pci,restrict=on,hostfwd=tcp:127.0.0.1:22-:22",
            env={"TMPDIR": self.outside.home})

    def _shows_a_login_prompt(self):
        assert self._qemu.poll() is None, f"QEMU ended: {self._qemu.stderr.read().decode()}"
        return "laptop login:" in self.console

    @property
    def console(self):
        """The end of what its kernel and systemd have printed."""
        return self._console.read_text(errors="replace")[-4000:]

    def ssh(self, user):
        """The words that reach it as `user`, to be run outside."""
        return ["ssh", "-F", "none", "-i", self._disk / "key", "-l", user, "-oBatchMode=yes",
                f'-oUserKnownHostsFile="{self._disk}/known_hosts"', "-oLogLevel=error",
                "-oControlPath=%r.socket", "127.0.0.1"]

    def add_user(self, *groups):
        """Gives the name of a new ordinary user, who has subordinate ids."""
        name = f"user{next(self._numbers)}"
        self.root.host("useradd", "--create-home", "--groups", ",".join(groups), name)
        return name

    @contextlib.contextmanager
    def second_cpu(self):
        """It has one processor otherwise, which is all that it takes of a shared machine."""
        self.root.write(SECOND_CPU_SWITCH, "1")
        try:
            yield
        finally:
            self.root.write(SECOND_CPU_SWITCH, "0")


class Login(contextlib.AbstractContextManager):
    """One login session, by way of sshd and PAM, that lasts for the `with` block. The methods are
    those of the harness's Brig. Commands start at home, with the session's variables and `env`."""

    def __init__(self, laptop, user):
        self.laptop = laptop
        self.user = user
        self.env = {}
        # Later commands share this connection, and so its session.
        self._connection = laptop.outside.host_spawn(*laptop.ssh(user), "-M", "echo && exec cat")
        assert self._connection.stdout.readline(), self._connection.stderr.read()

    def __exit__(self, *_):
        self._connection.terminate()
        self._connection.wait()

    def _command(self, argv, env):
        variables = [f"{name}={value}" for name, value in {**self.env, **(env or {})}.items()]
        return [*self.laptop.ssh(self.user), shlex.join(["env", *variables, *map(str, argv)])]

    def host(self, *argv, env=None, **how):
        return self.laptop.outside.host(*self._command(argv, env), **how)

    def host_spawn(self, *argv, env=None, **how):
        """The Popen is ssh's, which passes on the streams and the exit status, but no signal."""
        return self.laptop.outside.host_spawn(*self._command(argv, env), **how)

    def read(self, path):
        return self.host("cat", path).stdout

    def write(self, path, content):
        self.host("sh", "-c", 'cat >"$0"', path, input=content)
