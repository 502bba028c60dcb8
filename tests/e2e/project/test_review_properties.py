"""What holds for every apply: with random edits on both sides, and with brigd killed part-way."""

import hashlib
import itertools
import json
import os
import random
import shlex

import pytest

from harness import need_program, need_root
from projects import Project, files_of, snapshot

SEEDS = range(int(os.environ.get("BRIG_TEST_SEEDS", "3")))
ROUNDS = 8
# Few enough that the two sides keep meeting, and that a file and a directory want the same name.
PATHS = [*"abc", *map("/".join, itertools.product("abc", repeat=2)),
         "a/b/c", "c/a/b", "odd \n\x1b*"]


def random_edits(rng, side, count, outside):
    """A script that never writes through a link. An edit that makes no sense there simply fails."""
    lines = ['at() { case $1 in */*) [ ! -L "${1%/*}" ] && at "${1%/*}"; esac; }']
    for _ in range(count):
        path, other = map(shlex.quote, rng.sample(PATHS, 2))
        text, make_way = f"{side} {rng.random()}", f'mkdir -p "$(dirname {path})"'
        target = rng.choice([other, "..", "../..", outside, f"{other}/.."])
        edit = rng.choice([
            *[f"{make_way} && rm -rf {path} && seq 9 > {path} && echo {text} >> {path}"] * 3,
            *[f"test ! -L {path} && echo {text} >> {path}"] * 2,
            f"test ! -L {path} -a -f {path} && printf '\\0{text}' > {path}",
            f"test ! -L {path} -a -f {path} && chmod {rng.choice(['+x', '-x', 'u+sx'])} {path}",
            f"rm -rf {path}",
            f"{make_way} && at {other} && mv -T {other} {path}",
            f"{make_way} && rm -rf {path} && ln -s {target} {path}",
        ])
        lines.append(f"at {path} && {edit}")
    return "exec 2>/dev/null; set +e\n" + "\n".join(lines) + "\ntrue"


def digests(root):
    return {path: (mode, hashlib.sha256(content).hexdigest())
            for path, (mode, content) in files_of(root).items()}


def promises(changes):
    """For each path, what the diff said that the host has and would get."""
    def side(change, key):
        return (change[key]["mode"], change[key]["sha256"]) if key in change else None
    promised = {}
    for change in changes:
        if "from" in change:
            promised[change["from"]] = (side(change, "old"), None)
        promised[change["path"]] = (None if "from" in change else side(change, "old"),
                                    side(change, "new"))
    return promised


@pytest.mark.parametrize("seed", SEEDS)
def test_random_edits_on_both_sides(module_brig, seed):
    rng = random.Random(seed)
    outside = module_brig.write(f"{seed}/outside/a", "outside").parent
    files = dict.fromkeys(["a/a", "a/b/c", "b", "c/c"], "old\n")
    project = Project(module_brig, f"{seed}/app", files)
    box = project.sandbox("--review")
    copy, = module_brig.state_dir.glob(f"**/{box.name}/review/copy")
    common, written = digests(project.root), 0

    def edit(side, count):
        (box.sh if side == "guest" else project.sh)(random_edits(rng, side, count, outside))

    def note_agreements():
        host, guest = digests(project.root), digests(copy)
        for path in {*common, *host}:
            if host.get(path) == guest.get(path):
                common[path] = host.get(path)

    for _ in range(ROUNDS):
        edit("guest", 8)
        edit("host", 2)
        note_agreements()
        shown = json.loads(box("diff", "--json").stdout)["changes"]
        promised = promises(change for change in shown if "refusal" not in change)
        edit("guest", rng.randrange(2))
        edit("host", rng.randrange(2))
        note_agreements()

        before, around = digests(project.root), snapshot(project.root.parent, skip=["app"])
        reply = json.loads(box("apply", "--json", status=None).stdout)
        after = digests(project.root)
        assert snapshot(project.root.parent, skip=["app"]) == around
        for path in {*before, *after}:
            if before.get(path) != after.get(path):
                assert before.get(path) == common.get(path), f"the host's {path} was lost"
                assert (before.get(path), after.get(path)) == promised[path]
                assert os.path.realpath(project.root / path).startswith(str(project.root))
                written += 1
        assert all(after.get(path) == new for path, (_, new) in promises(reply["applied"]).items())
        note_agreements()

        # Whatever the guest still has to itself was refused by name, and not passed over.
        waiting = {path for path in {*common, *digests(copy)}
                   if digests(copy).get(path) != common.get(path)}
        assert waiting == set(promises(reply["refused"]))
        if rng.randrange(2):
            box("discard")
            box.sh("true")
            common = digests(project.root)
    assert written > 0
    box("rm", "--force")


@pytest.mark.parametrize("call", ["write", "fsync", "linkat", "renameat", "unlinkat"])
def test_an_apply_that_is_killed_can_be_run_again(module_brig, call):
    """strace kills brigd as it enters each of its system calls in the project, in turn."""
    need_root()
    project = Project(module_brig, f"killed/{call}",
                      {"edited": "old\n", "gone": "gone\n", "swapped/file": "inner\n"})
    original = files_of(project.root)
    script = "seq 9 > edited; rm -r gone swapped; echo file > swapped; echo new > new"

    for count in itertools.count(1):
        box = project.sandbox("--review")
        box.sh(script)
        copy, = module_brig.state_dir.glob(f"**/{box.name}/review/copy")
        wanted, draft = files_of(copy), f".{box.name}.draft"
        watched = [project.root, project.root / "swapped", project.root / draft]
        tracer = module_brig.host_spawn(
            need_program("strace"), "-f", "-o", os.devnull, "-p", module_brig.daemon_pid(),
            *(f"-P{path}" for path in watched), f"-einject=/^{call}2?$:signal=KILL:when={count}")
        assert b"attached" in tracer.stderr.readline()
        was_killed = box("apply", status=None).returncode != 0
        tracer.kill()  # asked politely, it can wait for ever on a tracee that it has killed
        tracer.wait()

        found = files_of(project.root)
        for path in {*original, *wanted, *found} - {draft}:
            assert found.get(path) in (original.get(path), wanted.get(path))
        box("apply")
        assert files_of(project.root) == wanted
        box.sh("true")  # it is not left frozen
        box("rm")
        project.sh("git reset -q --hard; git clean -qfd")
        if not was_killed:
            break
    assert count > 1
