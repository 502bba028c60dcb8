"""The release's receipts and runbook pins, after a crash that left a sandbox's journal unread."""

import signal
from types import SimpleNamespace

import pytest

from harness import processes, wait_until
from ledger import log, of_kind, verdict
from release import add_small_profile, create, user_of_release

LAST_STATUS = 42


def pinned_runbook(box, name):
    """It runs a program of the same name, which is in the workspace."""
    box.brig.write(box.workspace / name, f"#!/bin/sh\necho {name} 1.0\n", 0o755)
    program = f"/home/agent/{name}"
    runbook = box.brig.write(f"{name}.yaml", f"steps: [{{run: {program}, version_cmd: {program}}}]")
    box("runbook pin", runbook, "--approved")
    return runbook


def crash_after_a_command(box):
    """The command ends while there is no daemon to take in its receipt."""
    command = box.spawn("sh", "-c", f"echo started; cat; exit {LAST_STATUS}")
    assert command.stdout.readline() == b"started\n"
    box.brig("daemon", "stop")
    command.communicate()
    assert command.returncode == LAST_STATUS
    processes.send_signal(box.brig.processes(), signal.SIGKILL)


@pytest.fixture(scope="module", params=["default key", "key elsewhere"])
def world(installation, request):
    with user_of_release(installation) as brig:
        add_small_profile(brig, "small")
        box = create(brig, "small", "--offline")
        box.sh("true")
        key = brig.mkdir("keys") / "key" if request.param == "key elsewhere" else None
        brig("receipts", "keygen", env={"BRIG_RECEIPT_KEY_FILE": key})
        steady, drifting = pinned_runbook(box, "steady"), pinned_runbook(box, "drifting")
        box("runbook run", steady, "--approved")

        receipts, head = log(brig), brig.json("receipts", "verify")["head"]
        crash_after_a_command(box)
        brig.installation.upgrade()
        yield SimpleNamespace(brig=brig, box=box, receipts=receipts, head=head, steady=steady,
                              drifting=drifting)


def test_they_verify_against_the_head_that_the_release_printed(world):
    assert verdict(world.brig, "--head", world.head) == "SIGNED-OK"


def test_the_log_begins_with_them(world):
    assert {"boot", "exec", "ledger.key", "runbook.step"} <= {
        receipt["kind"] for receipt in world.receipts}
    assert log(world.brig)[:len(world.receipts)] == world.receipts


def test_the_journal_is_taken_in(world):
    wait_until(lambda: LAST_STATUS in [
        details.get("status") for details in of_kind(log(world.brig), "detach")], "the receipt")


def test_new_ones_are_signed_and_join_the_chain(world):
    world.box("stop")
    count = len(log(world.brig))
    world.box.sh("true")
    assert {"boot", "exec"} <= {receipt["kind"] for receipt in log(world.brig)[count:]}
    assert verdict(world.brig, "--head", world.head) == "SIGNED-OK"


def test_a_pinned_runbook_runs(world):
    assert "unchanged" in world.box("runbook plan", world.steady).stdout
    assert world.box("runbook run", world.steady, "--approved").stdout == "steady 1.0\n"


def test_a_pin_still_notices_drift(world):
    world.brig.write(world.box.workspace / "drifting", "#!/bin/sh\necho drifting 2.0\n", 0o755)
    refusal = world.box("runbook run", world.drifting, "--approved", status=1)
    assert "drift: /home/agent/drifting" in refusal.stderr and refusal.stdout == ""
