"""Stopped sandboxes of the release's, at both isolation levels."""

import json
from types import SimpleNamespace

import pytest

from release import add_base_image, add_kernel, create, stop_and_upgrade, user_of_release

LEVELS = ["container", "vm"]

# Each kind of change that a writable layer has to record.
INSTALL = r"""sudo sh -ec '
    printf "#!/bin/sh\necho installed\n" >/usr/local/bin/tool; chmod 755 /usr/local/bin/tool
    mkdir -p /opt/app/empty; cd /opt/app
    echo data >data; ln data hard; ln -s data soft; touch -d @1000000000 data
    echo private >private; chown 33:34 private; chmod 640 private
    cp /usr/bin/id setuid; chmod 4755 setuid; mkfifo fifo
    echo edited >>/etc/bash.bashrc
    rm /usr/bin/jq
    rm -r /etc/skel; mkdir /etc/skel; echo only >/etc/skel/only'
    mkdir ~/notes; echo mine >~/notes/todo; chmod 600 ~/notes/todo; ln -s notes/todo ~/todo
    echo roots | sudo tee ~/by-root"""
DESCRIBE = r"""sudo find /opt/app /etc/skel /etc/bash.bashrc /usr/local/bin/tool \
    -type f -printf '%p %M %U:%G %n %Ts\n' -exec cksum {} + -o -printf '%p %M %U:%G %l\n' | sort"""


@pytest.fixture(scope="module")
def world(installation):
    with user_of_release(installation) as brig:
        add_base_image(brig)
        add_kernel(brig)
        boxes, roots = {}, {}
        for level in LEVELS:
            boxes[level] = box = create(brig, "debian", "--offline", "--memory", 900, "--cpus", 1,
                                        isolation=level, name=level)
            box.sh(INSTALL)
            roots[level] = box.sh(DESCRIBE)
        boxes["container"]("ssh-config", "--include", "--yes")

        elsewhere = create(brig, "debian", "--offline", "--workspace", brig.mkdir("my work"),
                           "--mount", f"{brig.write('library/book', 'lent').parent}:ro",
                           name="Not a slug!")
        elsewhere.sh("echo elsewhere >~/note")
        stop_and_upgrade(brig)
        yield SimpleNamespace(brig=brig, boxes=boxes, roots=roots, elsewhere=elsewhere)


def test_all_are_listed(world):
    listed = {sandbox["vm"]: sandbox["workspace"] for sandbox in world.brig.json("ls")["sessions"]}
    assert set(listed) == {"brig-debian-container", "brig-debian-vm", world.elsewhere.name}
    assert listed["brig-debian-vm"] == str(world.brig.home / "brig/debian-vm")


@pytest.mark.parametrize("level", LEVELS)
def test_its_settings_are_remembered(world, level):
    rows = json.loads(world.boxes[level]("info", "--json").stdout)["settings"]
    settings = {row["key"]: row.get("value") for row in rows}
    assert [settings[key] for key in ("isolation", "network", "mem", "cpus")] == [
        level, "offline", 900, 1]


@pytest.mark.parametrize("level", LEVELS)
def test_it_boots_at_its_level(world, level):
    boot_id = "/proc/sys/kernel/random/boot_id"
    has_hosts_kernel = world.boxes[level].exec("cat", boot_id).stdout == (
        world.brig.host("cat", boot_id).stdout)
    assert has_hosts_kernel == (level == "container")


@pytest.mark.parametrize("level", LEVELS)
def test_its_root_is_whole(world, level):
    box = world.boxes[level]
    assert "/opt/app/private -rw-r----- 33:34 1" in world.roots[level]
    assert box.sh(DESCRIBE) == world.roots[level]
    assert box.sh("tool; /opt/app/setuid -u; ls -A /etc/skel; test ! -e /usr/bin/jq").split() == [
        "installed", "0", "only"]


@pytest.mark.parametrize("level", LEVELS)
def test_its_workspace_is_whole(world, level):
    box = world.boxes[level]
    assert box.sh("cd; cat todo by-root; stat -c %a notes/todo; echo more >>todo").split() == [
        "mine", "roots", "600"]
    assert (box.workspace / "notes/todo").read_text() == "mine\nmore\n"


def test_a_chosen_workspace_and_a_mount_are_remembered(world):
    library = world.brig.home / "library"
    assert world.elsewhere.sh(f"cat ~/note {library}/book") == "elsewhere\nlent"
    world.elsewhere.exec("touch", library / "new", status=1)


def test_the_entry_for_ssh_still_leads_in(world):
    config = world.brig.home / ".ssh/config"
    assert world.brig.host("ssh", "-F", config, "brig-debian-container", "tool").stdout == (
        "installed\n")


@pytest.mark.parametrize("level", LEVELS)
def test_old_and_new_changes_last_together(world, level):
    box = world.boxes[level]
    box.sh("echo later | sudo tee /opt/later")
    box("stop")
    assert box.sh("tool; cat /opt/later; test ! -e /usr/bin/jq") == "installed\nlater"
