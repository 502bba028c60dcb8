"""brigd as a unit of the user's systemd."""

import pytest

from harness import wait_until
from laptop_brig import WAIT_SECONDS

pytestmark = pytest.mark.deadline(1200)


def units_daemon(brig):
    """Its id, once it answers. Until then most verbs would start a daemon of their own."""
    wait_until(lambda: brig("daemon", "status", status=None).returncode == 0,
               "the unit's daemon to answer", WAIT_SECONDS)
    pid = int(brig.systemctl("show", "--value", "--property=MainPID", "brigd"))
    assert brig.processes("brigd") == [pid]
    return pid


def test_sandboxes_survive_a_restart_of_the_unit(brig):
    brig.systemctl("enable", "--now", "brigd")
    old_daemon = units_daemon(brig)
    boxes = [brig.sandbox("--isolation", level, name=level) for level in ("container", "vm")]
    assert [box.envelope["ISOLATION"] for box in boxes] == ["container", "vm"]
    attached = [box.spawn("sh", "-c", "echo $$ && exec cat") for box in boxes]
    guest_pids = [int(command.stdout.readline()) for command in attached]

    brig.systemctl("restart", "brigd")
    new_daemon = units_daemon(brig)
    assert new_daemon != old_daemon

    sessions = brig.json("ls")["sessions"]
    assert {each["vm"] for each in sessions if each["running"]} == {box.name for box in boxes}
    for box, command, pid in zip(boxes, attached, guest_pids):
        assert box.exec("cat", f"/proc/{pid}/cmdline").stdout == "cat\0"
        assert command.communicate(b"still here")[0] == b"still here" and command.returncode == 0
        box("stop")
    assert brig.processes("brig-shim") == [] and units_daemon(brig) == new_daemon
