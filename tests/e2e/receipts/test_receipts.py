"""Receipts: what they say, what verification notices, and what they survive."""

import json
import shutil

import pytest

from harness import Network, wait_until
from ledger import Ledger, chain, compact, log, of_kind, verdict

TOKEN = "marker-token-5f1c9a"
PROMPT = "marker-prompt-77b2e0"
RUNBOOK = f"steps:\n  - run: echo hello; true {PROMPT}\n"


@pytest.fixture(scope="module")
def history(make_module_brig):
    """The signed ledger of one sandbox's whole life, with its daemon stopped."""
    brig = make_module_brig(env={"GH_TOKEN": TOKEN})
    brig("receipts", "keygen")
    box = brig.sandbox("debian", "--offline")
    box.exec("sh", "-c", "exit 3", PROMPT, status=3)
    box("runbook run", brig.write("book.yaml", RUNBOOK), "--approved")
    box("stop")
    box("rm")
    brig("daemon", "stop")
    return Ledger(brig)


@pytest.fixture
def ledger(brig, history):
    """A copy of it, whose daemon has not started yet."""
    copy = Ledger(brig)
    copy.copy_from(history)
    return copy


def edit_middle(receipts):
    next(one for one in receipts if one["kind"] == "detach")["details"]["status"] = 0
    return receipts


def unsigned(receipts):
    return [{name: value for name, value in one.items() if name not in ("key", "mac")}
            for one in receipts]


def test_a_sandboxs_life_is_recorded(brig, ledger):
    receipts = log(brig, "debian")
    kinds = iter(receipt["kind"] for receipt in receipts)
    assert all(kind in kinds for kind in (
        "boot", "exec", "attach", "detach", "runbook.start", "runbook.step", "runbook.end", "stop",
        "remove"))

    boot, = of_kind(receipts, "boot")
    assert boot["outcome"] == "started"
    assert boot["image"]["digest"].startswith("sha256:")
    assert boot["plan"]["network"]["mode"] == "offline"
    assert "GH_TOKEN" in of_kind(receipts, "exec")[0]["variables"]
    assert of_kind(receipts, "detach")[0]["status"] == 3

    timeline = brig("log").stdout
    assert "network offline" in timeline and "ended with status 3" in timeline
    assert log(brig, "debian", "--name", "other") == []
    assert log(brig, "--tail", "2") == ledger.read()[-2:]


def test_no_secret_or_prompt_is_recorded(history):
    text = b"".join(path.read_bytes() for path in history.dir.iterdir()).decode()
    assert "GH_TOKEN" in text
    assert TOKEN not in text and PROMPT not in text and history.secret not in text


def test_the_format_is_as_documented(brig, ledger):
    handover, *signed = ledger.read()
    assert list(chain([handover])) == [handover]
    assert list(chain(signed, ledger.secret, handover["hash"])) == signed
    assert verdict(brig) == "SIGNED-OK"


def forge_rotation(receipts):
    return chain({**one, "key": "f" * 16} if "key" in one else one for one in edit_middle(receipts))


TAMPERING = {
    "edit a field": (edit_middle, "DIGEST-MISMATCH", "has been edited"),
    "delete one": (lambda rs: rs[:3] + rs[4:], "DIGEST-MISMATCH", "receipt 4 is missing"),
    "delete the first": (lambda rs: rs[2:], "DIGEST-MISMATCH", "receipts 1 to 2 are missing"),
    "delete all": (lambda rs: [], "DIGEST-MISMATCH", "receipt 1 is missing"),
    "reorder two": (lambda rs: [*rs[:3], rs[4], rs[3], *rs[5:]], "DIGEST-MISMATCH",
                    "receipt 4 comes after receipt 5"),
    "insert rubbish": (lambda rs: [*rs[:3], "x", *rs[3:]], "DIGEST-MISMATCH", "line 4 of"),
    "re-chain": (lambda rs: chain(edit_middle(rs)), "SIGNATURE-MISMATCH", "wrong signature"),
    "re-chain as another key": (forge_rotation, "SIGNATURE-MISMATCH", "signed by another key"),
    "strip the macs": (lambda rs: [{k: v for k, v in one.items() if k != "mac"} for one in rs],
                       "SIGNATURE-MISMATCH", "lost part of its signature"),
    "strip and re-chain": (lambda rs: chain(unsigned(rs)), "SIGNATURE-MISMATCH", "is unsigned"),
    "edit before the key": (lambda rs: chain([{**rs[0], "time": 1}]), "SIGNATURE-MISMATCH",
                            "not the one that the key was made after"),
}


@pytest.mark.parametrize("how", TAMPERING)
def test_tampering_is_noticed(brig, ledger, how):
    change, expected, problem = TAMPERING[how]
    ledger.write(change(ledger.read()))
    assert verdict(brig) == expected
    report = brig.json("receipts", "verify", status=1)
    assert report["verdict"] == expected
    assert problem in "\n".join(report["problems"])


def test_later_receipts_do_not_make_tampering_good(brig, ledger):
    ledger.write(chain(unsigned(edit_middle(ledger.read()))))
    brig.sandbox("debian", "--offline")
    assert "mac" in ledger.read()[-1]
    assert verdict(brig) == "SIGNATURE-MISMATCH"


def test_a_changed_or_missing_log_is_noticed(brig, ledger):
    path, = ledger.dir.glob("*.log")
    assert path.read_text() == "hello\n"
    path.write_text("hullo\n")
    assert verdict(brig) == "DIGEST-MISMATCH"
    path.unlink()
    assert f"{path.name}, is missing" in brig("receipts", "verify", status=1).stdout


def test_a_cut_end_is_noticed_by_the_daemon_or_a_kept_head(brig, ledger):
    head = brig.json("receipts", "verify")["head"]
    assert verdict(brig, "--head", head) == "SIGNED-OK"
    ledger.write(ledger.read()[:-1])
    assert verdict(brig) == "DIGEST-MISMATCH"

    brig("daemon", "stop")
    assert verdict(brig) == "SIGNED-OK"  # a limit that the manual states
    assert verdict(brig, "--head", head) == "DIGEST-MISMATCH"


def test_without_the_key_only_the_chain_is_checked(brig, ledger):
    ledger.key_file.unlink()
    assert verdict(brig) == "UNVERIFIABLE-SIGNATURE"

    brig("daemon", "stop")
    ledger.write(chain(unsigned(edit_middle(ledger.read()))))
    assert verdict(brig) == "OK"  # a limit that the manual states


def test_a_forged_ledger_cannot_bring_a_key_of_its_own(brig, ledger, make_brig):
    forger = make_brig()
    forger("receipts", "keygen")
    forged = Ledger(forger)
    shutil.rmtree(ledger.dir)
    ledger.write(forged.read())
    key = brig.write(ledger.dir / "forged.key", forged.key_file.read_text())
    brig.write(ledger.dir / "signer.json", json.dumps({"version": 1, "keyFile": str(key)}))
    assert verdict(brig).endswith("MISMATCH")


def test_rotating_the_key(brig, ledger):
    old = brig.write("old.key", ledger.key_file.read_text())
    assert "--force" in brig("receipts", "keygen", status=1).stderr
    assert verdict(brig) == "SIGNED-OK"

    brig("receipts", "keygen", "--force")
    assert ledger.key_file.stat().st_mode & 0o777 == 0o600
    assert verdict(brig) == "UNVERIFIABLE-SIGNATURE"
    with_old = brig.json("receipts", "verify", env={"BRIG_RECEIPT_KEY_FILE": old})
    assert (with_old["intact"], with_old["unverifiable"]) == (True, 1)

    brig("daemon", "stop")
    ledger.write(chain(edit_middle(ledger.read())))
    assert verdict(brig) == "SIGNATURE-MISMATCH"


def test_a_key_kept_elsewhere_signs_for_every_caller_and_enters_no_sandbox(brig):
    assert verdict(brig) == "OK"
    key = brig.home / "keys/receipts"
    brig("receipts", "keygen", env={"BRIG_RECEIPT_KEY_FILE": key})
    brig("daemon", "stop")

    refusal = brig("create", "debian", "--workspace", key.parent, status=1).stderr
    assert "would see the key" in refusal
    box = brig.sandbox("debian", "--offline")
    exposed = {"BRIG_RECEIPT_KEY_FILE": box.workspace / "key"}
    assert "would see the key" in brig("receipts", "keygen", env=exposed, status=1).stderr
    hidden = f"! test -e {key} && ! test -e {brig.state_dir}"
    box.sh(f"{hidden} && sudo sh -c '{hidden}'")
    found = box.sh("sudo find / \\( -path /proc -o -path /usr -o -path /sys \\) -prune -o "
                   "\\( -name 'receipts*' -o -name '*.jsonl' \\) -print")
    assert found == ""
    assert verdict(brig) == "SIGNED-OK"


def test_a_write_that_a_kill_cut_short_is_dropped(brig, ledger):
    with ledger.segment().open("a") as file:
        file.write(compact(ledger.read()[-1])[:100])
    assert verdict(brig) == "SIGNED-OK"
    brig.sandbox("debian", "--offline")
    assert of_kind(log(brig), "ledger.gap") == [{"unwritten": 1}]
    assert verdict(brig) == "SIGNED-OK"


def test_killing_a_busy_daemon_leaves_a_ledger_that_verifies(brig):
    brig("receipts", "keygen")
    segment = Ledger(brig).segment()
    for attempt in range(5):
        size = segment.stat().st_size
        events = (compact({"seq": seq, "time": seq, "event": "attach"}) for seq in range(1, 1500))
        brig.write(brig.state_dir / f"journal/brig-busy{attempt}.jsonl", "\n".join(events) + "\n")
        wait_until(lambda: segment.stat().st_size > size or len(list(segment.parent.iterdir())) > 2)
        brig.kill_daemon()
        assert verdict(brig) == "SIGNED-OK"
    receipts = log(brig)
    assert len({(one["sandbox"], one["time"]) for one in receipts if "sandbox" in one}) == 5 * 1499


def test_a_full_disk_costs_receipts_but_not_the_ledger(make_brig):
    with Network() as host:
        brig = make_brig(network=host)
        brig.user.mkdir(brig.state_dir, 0o700)
        receipts = brig.mkdir(Ledger(brig).dir)
        host.run("mount", "-t", "tmpfs", "-o", f"size=64k,uid={brig.user.uid}", "tmpfs", receipts)
        brig("receipts", "keygen")
        box = brig.sandbox("debian", "--offline")

        brig.host("dd", "if=/dev/zero", f"of={receipts}/filler", status=1)
        wait_until(lambda: "has no receipt" in box.exec("true").stderr, "the last page to fill")
        book = brig.write("book.yaml", "steps: [{run: touch ran}]")
        assert "cannot leave a receipt" in box("runbook run", book, "--approved", status=1).stderr
        assert not (box.workspace / "ran").exists()
        assert verdict(brig) == "SIGNED-OK"

        brig.host("rm", receipts / "filler")
        assert box.exec("true").stderr == ""
        assert of_kind(log(brig), "ledger.gap")[-1]["unwritten"] > 0
        assert verdict(brig) == "SIGNED-OK"
        brig("reset", "--force")
        brig("daemon", "stop")
        shutil.rmtree(brig.state_dir)


def test_what_happens_while_the_daemon_is_down_is_recorded_once(brig):
    box = brig.sandbox("debian", "--egress", "locked")
    guest = box.spawn("sh", "-c", "echo ready; read go; curl -s http://denied.test/; exit 7")
    assert guest.stdout.readline() == b"ready\n"
    brig.kill_daemon()
    guest.communicate(b"go\n")

    receipts = wait_until(lambda: of_kind(found := log(brig), "detach") and found)
    assert [details["status"] for details in of_kind(receipts, "detach")] == [7]
    assert {(details["decision"], details["host"]) for details in of_kind(receipts, "egress")} == {
        ("deny", "denied.test")}
    brig("daemon", "stop")
    assert log(brig) == receipts


def test_following_shows_new_receipts_and_subscribers_get_events(brig):
    box = brig.sandbox("debian", "--offline")
    follower = brig.spawn("log", "debian", "--follow", "--json")
    assert json.loads(follower.stdout.readline())["kind"] == "boot"
    subscriber = brig.connect()
    assert subscriber.request("events")["ok"]

    box.exec("sh", "-c", "exit 9", status=9)
    receipts = map(json.loads, follower.stdout)
    assert next(one for one in receipts if one["kind"] == "detach")["details"]["status"] == 9
    event = next(one for one in iter(subscriber.receive, None) if one["event"] == "detach")
    assert (event["sandbox"], event["status"]) == (box.name, 9)
    brig("daemon", "stop")
    follower.wait()


def test_names_are_shown_as_text_and_a_flood_is_summed_up(brig):
    host = "evil\x1b[2J\n2027-01-01 forged"
    events = [{"seq": seq, "time": 1, "event": "egress", "decision": "deny", "host": host}
              for seq in range(4, 3004)]
    events.append({"seq": 3004, "time": 1, "event": "approval", "decision": "allow"})
    brig.user.mkdir(brig.state_dir, 0o700)
    brig.write(brig.state_dir / "journal/brig-debian.jsonl",
               "".join(compact(event) + "\n" for event in events))

    lines = brig("log").stdout.splitlines()
    assert len(lines) == 1002 and "\x1b" not in lines[0] and "forged" in lines[0]
    assert "ledger.gap" in lines[-2] and lines[-1].endswith("approval  allow")
    assert of_kind(log(brig), "ledger.gap") == [{"throttled": 2000, "overwritten": 3}]


def test_policy_changes_and_applied_files_are_recorded(brig):
    project = brig.write("app/README", "before\n").parent
    box = brig.sandbox("debian", "--here", "--review", cwd=project)
    box("net deny", "--here", "denied.test")
    box("exec", "--here", "--", "sh", "-c", "echo after > README")
    box("apply", "--here")

    receipts = log(brig)
    assert of_kind(receipts, "policy") == [{"action": "deny", "subject": "denied.test"}]
    assert of_kind(receipts, "apply")[0]["files"] == ["README"]
    assert f"project {project}, under review" in brig("log", "debian", "--here", cwd=project).stdout
