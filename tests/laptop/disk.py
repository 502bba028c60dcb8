"""The laptop's disk, kernel and ssh keys, which are made once and kept in the tests' cache."""

import hashlib
import re
import shlex
import shutil
import subprocess

from harness import deadline, need_program, need_root
from harness.host import CACHE_DIR, PATH, cache_lock
from minimal import SUITE, install_debian, output

BUILD_SECONDS = 1800
# What a laptop has before brig. sudo, acl and procps are for the tests' own commands.
SYSTEM = ("acl apparmor dbus dbus-user-session initramfs-tools libpam-systemd linux-image-amd64 "
          "login openssh-server procps sudo systemd-sysv udev").split()

# These are in place before any package is installed.
FILES = {
    "etc/dpkg/dpkg.cfg.d/laptop": "path-exclude=/usr/share/locale/*/*",
    # An initrd with every driver takes long to make, and longer to unpack under emulation.
    "etc/initramfs-tools/conf.d/laptop": "MODULES=list\nCOMPRESS=gzip\nRESUME=none",
    "usr/share/initramfs-tools/modules.d/laptop": "virtio_pci\nvirtio_blk\next4\ncrc32c",
    "etc/systemd/network/wired.network":
        "[Match]\nType=ether\n[Network]\nAddress=10.0.2.15/24\nLinkLocalAddressing=no",
    # On a busy machine, the tests' own deadlines are the ones that count.
    "etc/systemd/system.conf.d/laptop.conf": "[Manager]\nDefaultTimeoutStartSec=infinity",
    "etc/systemd/system/service.d/laptop.conf": "[Service]\nWatchdogSec=0",
    "etc/ssh/sshd_config.d/laptop.conf":
        "AuthorizedKeysFile /etc/ssh/authorized_keys\nLoginGraceTime 0\nMaxSessions 100\n"
        "PerSourcePenalties no",
    "etc/sudoers.d/laptop": "%sudo ALL=NOPASSWD: ALL",
}

# It runs in the new directory, where `root` is the installed system.
FINISH = """
    echo laptop >root/etc/hostname
    echo 127.0.0.1 localhost laptop >root/etc/hosts
    : >root/etc/resolv.conf
    chroot root systemctl --quiet enable systemd-networkd.service
    # Timers would start work of their own in the middle of a test.
    rm -r root/etc/systemd/system/timers.target.wants

    ssh-keygen -q -t ed25519 -N '' -C laptop -f key
    mv key.pub root/etc/ssh/authorized_keys
    echo "* $(cat root/etc/ssh/ssh_host_ed25519_key.pub)" >known_hosts

    cp root/boot/vmlinuz-* kernel
    mv root/boot/initrd.img-* initrd
    mkfs.ext4 -q -d root disk 8G
    rm -r --one-file-system root
"""


def wanted_by(package):
    """The names of what a .deb depends on or recommends; of alternatives, the first."""
    fields = output("dpkg-deb", "--show", "--showformat=${Depends}, ${Recommends}", package)
    return re.findall(r"(?:^|,) *([^ ,|]+)", fields)


def find_disk(packages):
    """The directory with `disk`, `kernel`, `initrd`, `key` and `known_hosts`, for a system that
    also has these packages."""
    need_root()
    packages = sorted({*SYSTEM, *packages})
    recipe = repr((SUITE, packages, FILES, FINISH))
    directory = CACHE_DIR / f"laptop-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}"
    with deadline(BUILD_SECONDS), cache_lock("laptop"):
        if not directory.exists():
            _build(packages).rename(directory)
    return directory


def _build(packages):
    need_program("mkfs.ext4")
    work = CACHE_DIR / "laptop-unfinished"
    subprocess.run(["rm", "-rf", "--one-file-system", work], check=True)
    work.mkdir(0o700)
    for name, text in FILES.items():
        (work / "files" / name).parent.mkdir(parents=True, exist_ok=True)
        (work / "files" / name).write_text(f"{text}\n")
    install_debian(work / "root", f"--include={','.join(packages)}",
                   f"--setup-hook=sync-in {shlex.quote(str(work / 'files'))} /")
    shutil.rmtree(work / "files")
    subprocess.run(["sh", "-ec", FINISH], cwd=work, env={"PATH": PATH}, check=True)
    return work
