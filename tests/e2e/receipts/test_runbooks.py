"""Runbooks: approval, allowed commands, pins, and a receipt for each step."""

import hashlib
import json
import os
import signal

import pytest

from harness import wait_until
from ledger import Ledger, log, of_kind, verdict

TOOL = "#!/bin/sh\ntouch \"ran$1\"\necho tool 1.0\n"


@pytest.fixture(scope="module")
def box(module_brig):
    return module_brig.sandbox("debian", "--offline")


@pytest.fixture
def work(box, request):
    """An empty directory in the workspace, in which each test's commands start."""
    return box.brig.mkdir(box.workspace / request.node.name.partition("[")[0])


@pytest.fixture
def runbook(box, work):
    """Call it with a verb, its flags and the fields of the runbook, which are kept if left out."""
    def call(verb, *flags, status=0, **fields):
        if fields:
            box.brig.write(work / "book.json", json.dumps(fields))
        return box(f"runbook {verb}", "book.json", *flags, status=status, cwd=work)
    return call


def made(work):
    return sorted(path.name for path in work.glob("ran*"))


def test_only_the_flag_approves(runbook, work):
    refusal = runbook("run", status=1, approved=True, steps=[{"run": "touch ran"}]).stderr
    assert "--approved, which the file itself cannot grant" in refusal
    runbook("run", "-y", status=1)
    assert made(work) == []
    runbook("run", "--approved")
    assert made(work) == ["ran"]


def test_steps_run_in_the_sandbox_and_leave_receipts(box, runbook):
    steps = [{"name": "who", "run": "hostname"}, {"run": "echo warning >&2"}]
    assert runbook("run", "--approved", steps=steps).stdout == f"{box.name}\nwarning\n"

    first, second = of_kind(log(box.brig), "runbook.step")[-2:]
    assert (first["name"], first["status"], second["step"]) == ("who", 0, 2)
    assert first["commandSha256"] == hashlib.sha256(b"hostname").hexdigest()
    kept = (Ledger(box.brig).dir / second["log"]["file"]).read_bytes()
    assert (kept, second["log"]["sha256"]) == (b"warning\n", hashlib.sha256(kept).hexdigest())
    assert verdict(box.brig) == "OK"


def test_plan_and_dry_run_execute_nothing(box, runbook, work):
    box.brig.write(work / "tool", TOOL, 0o755)
    steps = [{"run": "./tool -step\n\x1b[1A./tool", "version_cmd": "./tool -version"}]
    assert "--approved" in runbook("pin", status=1, steps=steps).stderr
    assert made(work) == []
    runbook("pin", "--approved")
    (work / "ran-version").unlink()

    for command in ["plan"], ["run", "--dry-run"], ["run", "--dry-run", "--approved"]:
        shown = runbook(*command).stdout
        assert "$ ./tool -step" in shown and "$ ./tool -version" in shown and "\x1b" not in shown
    assert made(work) == []


def test_a_plan_boots_nothing(brig):
    book = brig.write("book.yaml", "\ufeffsteps:\r\n\r\n  - run: false\r\n")
    plan = brig.json("runbook", "plan", "debian", book)
    assert [step["run"] for step in plan["steps"]] == ["false"]
    assert brig.request("status")["sessions"] == []


@pytest.mark.parametrize("command", [
    "echo | touch ran", "echo; touch ran", "echo && touch ran", "echo\ntouch ran",
    "echo $(touch ran)", "echo \"`touch ran`\"", "bash -c 'touch ran'", "echo touch ran | bash",
    "echo > ran",
])
def test_allowed_commands_is_not_passed(runbook, work, command):
    steps = [{"run": "mkdir ran-first"}, {"run": command}]
    refusal = runbook("run", "--approved", status=1, steps=steps,
                      allowed_commands=["echo", "mkdir", "bash"])
    assert "allowed_commands" in refusal.stderr
    assert made(work) == []


def test_allowed_commands_may_be_joined(runbook):
    steps = [{"run": "echo 'a; b' | tr a-z A-Z && git --version >/dev/null"}]
    assert runbook("run", "--approved", steps=steps,
                   allowed_commands=["echo", "tr", "git --version"]).stdout == "A; B\n"


def test_a_replaced_binary_is_drift(box, runbook, work):
    box.sh(f"printf %s '{TOOL}' | sudo install /dev/stdin /usr/bin/tool")
    steps = [{"run": "echo | tool", "version_cmd": "tool -version"}]
    pins = json.loads(runbook("pin", "--approved", "--json", steps=steps).stdout)
    assert pins["programs"]["tool"] == {
        "path": "/usr/bin/tool", "sha256": hashlib.sha256(TOOL.encode()).hexdigest()}
    assert pins["versions"] == {"tool -version": "tool 1.0"}
    assert "drift:" not in runbook("plan").stdout + runbook("run", "--approved").stderr

    box.sh("echo true | sudo tee -a /usr/bin/tool; rm ran*", cwd=work)
    assert "drift: tool" in runbook("plan").stdout
    assert "drift: tool" in runbook("run", "--approved", status=1).stderr
    assert made(work) == []
    runbook("run", "--approved", "--allow-drift")
    assert made(work) == ["ran"]

    runbook("pin", "--approved")
    box.sh("sudo cp /usr/bin/tool /usr/local/bin/tool")
    assert "now /usr/local/bin/tool" in runbook("plan").stdout


def test_another_version_or_an_edited_runbook_is_drift(box, runbook, work):
    box.brig.write(work / "version", "1\n")
    runbook("pin", "--approved", steps=[{"run": "touch ran", "version_cmd": "cat version"}])
    box.brig.write(work / "version", "2\n")
    assert "drift: cat version\n  was 1\n  now 2" in runbook("run", "--approved", status=1).stderr
    edited = runbook("run", "--approved", status=1, steps=[{"run": "touch ran-too"}])
    assert "drift: the runbook" in edited.stderr
    assert made(work) == []


def test_a_link_in_place_of_its_directory_does_not_shed_the_pins(box, work):
    box.brig.write(work / "ci/book.yaml", "steps: [{run: echo pinned}]")
    box("runbook pin", "ci/book.yaml", cwd=work)
    box.sh("mv ci moved; ln -s moved ci; ln -s . here; "
           "echo 'steps: [{run: touch ran}]' > ci/book.yaml", cwd=work)
    for name in "ci/book.yaml", "./ci//book.yaml", work / "ci/book.yaml":
        refusal = box("runbook run", name, "--approved", status=1, cwd=work).stderr
        assert "drift: the runbook" in refusal
    assert made(work) == []

    box("runbook pin", "ci/book.yaml", cwd=work)
    assert "unchanged" in box("runbook plan", "here/moved/book.yaml", cwd=work).stdout


def test_a_failed_step_stops_the_run(box, runbook, work):
    steps = [{"run": "touch ran1"}, {"run": "sh -c 'exit 4'\ntouch ran2"}, {"run": "touch ran3"}]
    failure = runbook("run", "--approved", status=1, steps=steps).stderr
    assert "step 2 of 3: it ended with status 4" in failure
    assert made(work) == ["ran1"]
    assert of_kind(log(box.brig), "runbook.end")[-1]["completed"] == 1


def is_sleeping(box):
    return box.exec("sh", "-c", "grep -qsxz 98[7] /proc/*/cmdline", status=None).returncode == 0


def test_a_step_ends_at_its_timeout(box, runbook):
    steps = [{"run": "sleep 987; true", "timeout_seconds": 1}]
    assert "timeout_seconds" in runbook("run", "--approved", status=1, steps=steps).stderr
    wait_until(lambda: not is_sleeping(box), "the step to end")


def test_an_interrupt_ends_the_step_and_the_run(box, work):
    book = box.brig.write(work / "book.yaml", "steps: [{run: sleep 987; true}, {run: touch ran}]")
    client = box.brig.spawn("runbook", "run", "debian", book, "--approved", cwd=work)
    wait_until(lambda: is_sleeping(box), "the step to start")
    client.send_signal(signal.SIGINT)

    wait_until(lambda: any(step["outcome"] == "cancelled"
                           for step in of_kind(log(box.brig), "runbook.step")), "its receipt")
    wait_until(lambda: not is_sleeping(box), "the step to end")
    assert made(work) == []


def test_credentials_are_masked_in_the_log(box, work):
    book = box.brig.write(work / "book.yaml", "steps: [{run: echo key=$MY_KEY}]")
    shown = box("runbook run", book, "--approved",
                env={"BRIG_FORWARD_ENV": "MY_KEY", "MY_KEY": "marker-key-31d8"}).stdout
    assert shown == "key=marker-key-31d8\n"
    name = of_kind(log(box.brig), "runbook.step")[-1]["log"]["file"]
    assert (Ledger(box.brig).dir / name).read_text() == "key=[masked]\n"


def test_a_fifo_or_a_huge_file_is_refused(box, work):
    os.mkfifo(work / "fifo")
    assert "not a regular file" in box("runbook plan", work / "fifo", status=1).stderr
    huge = box.brig.write(work / "huge.yaml", "#" * 200_000)
    assert str(huge) in box("runbook plan", huge, status=1).stderr
