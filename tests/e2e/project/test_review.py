"""--review, diff, apply and discard."""

import json
import os
import pathlib
import struct

import pytest

from harness import ModelApi, Network
from projects import SECRET, Project, files_of, sandbox_in, snapshot

POEM = "".join(f"line {number}\n" for number in range(20))
FILES = {".gitignore": "node_modules/\n", "a.txt": "a\n", "b.txt": "b\n", "c.txt": "c\n",
         "lib/poem.txt": POEM, ".mcp.json": "{}\n"}


@pytest.fixture
def project(module_brig, request):
    return Project(module_brig, f"code/{request.node.name}", FILES,
                   {".env": SECRET, "node_modules/old/index.js": "old\n"})


@pytest.fixture
def box(project):
    box = project.sandbox("--review")
    yield box
    box("rm", "--force", status=None)


def changes(box):
    reply = json.loads(box("diff", "--json").stdout)
    return {change["path"]: change for change in reply["changes"]}


def refusals(box, *paths, **how):
    reply = json.loads(box("apply", *paths, "--json", status=1, **how).stdout)
    return {change["path"]: change["refusal"] for change in reply["refused"]}


def test_claude_code_works_under_review(project):
    project.write({"package.json": '{"name": "app", "version": "1.0.0"}\n',
                   "../package/package.json": '{"name": "local", "version": "1.0.0"}\n'})
    project.sh("tar czf local.tgz -C .. package; git add package.json local.tgz")
    project.sh("git commit -qm npm")
    before = snapshot(project.root)
    script = ("echo edited >> a.txt && git mv lib source && npm install --no-audit ./local.tgz"
              " && git add -A && git commit -qm 'By the agent'")
    with ModelApi(script) as model:
        model.run(project.brig, "claude-code", "--here", "--review", cwd=project.root)
    assert snapshot(project.root) == before

    def guest(script):
        return project("exec", "claude", "--here", "--", "sh", "-ec", script).stdout
    digests = "git ls-files -z | xargs -0 sha256sum"
    assert guest("ls node_modules/local; git status --porcelain") == "package.json\n"
    sums, head = guest(digests), guest("git rev-parse HEAD").strip()

    assert "rename from lib/poem.txt\nrename to source/poem.txt" in project("diff", "claude").stdout
    branch = project.brig.json("apply", "claude", cwd=project.root)["commits"][0]["branch"]
    project.brig.host("sha256sum", "--check", input=sums, cwd=project.root)
    assert project.read("a.txt") == "a\nedited\n" and not (project.root / "lib").exists()
    assert "package-lock.json" in sums and branch.startswith("brig/brig-claude-code-")
    assert project.sh(f"git fsck; git log -1 --format='%H %s' {branch}") == f"{head} By the agent"
    assert project.sh("git branch --show-current; ls node_modules") == "main\nold"
    project("rm", "claude", "--here")


def test_a_diff_has_every_kind_of_change(project, box):
    box.sh("""echo more >> a.txt; chmod +x b.txt; rm c.txt; mv lib/poem.txt verse; echo end >> verse
              ln -s a.txt link; printf 'x\\0y' > binary; printf bare > new; touch empty; rmdir lib
              echo ignored > node_modules/new""")
    assert {path: change["status"] for path, change in changes(box).items()} == {
        "a.txt": "modified", "b.txt": "modified", "c.txt": "deleted", "verse": "renamed",
        "link": "added", "binary": "added", "new": "added", "empty": "added"}
    assert "Binary files /dev/null and b/binary differ" in box("diff").stdout
    assert "8 files changed, +4 -1" in box("diff", "--stat").stdout
    terminal = project.brig.terminal("diff", "debian", "a.txt", cwd=project.root)
    assert terminal.finish() == 0 and "\x1b[32m+more" in terminal.transcript

    # What is shown is a patch that git accepts, and that gives what apply does.
    box.sh("rm binary")
    project.sh("cp -a . ../patched")
    project.sh("cd ../patched; git apply", input=box("diff").stdout)
    box("apply")
    assert files_of(project.root) == files_of(project.root.with_name("patched"))
    assert changes(box) == {}


def test_the_copy_never_has_a_hidden_file(project, box):
    project.write({".env.later": SECRET, "later.txt": "later"})
    box.sh("test ! -e .env -a ! -e .env.later -a ! -e later.txt; grep -q old node_modules/old/*")
    assert box.sh("git status --porcelain; git log --format=%s") == "first"

    box.sh("echo guest > .env")
    assert SECRET not in box("diff").stdout
    box("discard", ".env")
    box.sh("test ! -e .env")


def test_apply_refuses_what_is_unsafe_and_writes_the_rest(project, box):
    outside = project.brig.mkdir("outside")
    box.sh("""echo guest | tee a.txt b.txt .env .mcp.json .brig.yaml .git/hooks/pre-push
              git config core.fsmonitor evil; echo key=made-up-token > leak
              ln -s /etc/passwd absolute; ln -s ../.. lib/up; ln -s lib .vscode
              mkdir -p .GIT bare/refs swapped; touch .GIT/config bare/HEAD swapped/file
              ln -s made-up-token pointer; touch named-made-up-token
              cp /bin/true program; chmod 6755 program""")
    project.write({"b.txt": "host\n"})
    project.sh(f"ln -s {outside} swapped")
    git_dir = snapshot(project.root / ".git")

    assert refusals(box, env={"GH_TOKEN": "made-up-token"}) == {
        "b.txt": "conflict", ".env": "hidden", ".mcp.json": "protected", ".brig.yaml": "protected",
        "leak": "secret", "absolute": "link", "lib/up": "link", ".vscode": "protected",
        ".GIT/config": "git", "bare/HEAD": "git", "swapped/file": "blocked",
        "pointer": "secret", "named-made-up-token": "secret"}
    assert list(map(project.read, ["a.txt", "b.txt", ".env"])) == ["guest\n", "host\n", SECRET]
    assert (project.root / "program").stat().st_mode & 0o7777 == 0o755
    assert snapshot(project.root / ".git") == git_dir and not any(outside.iterdir())


def test_apply_writes_only_what_was_shown(project, box):
    box.sh("echo shown | tee a.txt b.txt")
    box("diff")
    box.sh("echo slipped in | tee b.txt new")
    assert refusals(box) == {"b.txt": "not_shown", "new": "not_shown"}
    assert (project.read("a.txt"), project.read("b.txt")) == ("shown\n", "b\n")

    box("diff", "new")
    project("apply", "debian", "../new", cwd=project.root / "lib")
    assert project.read("new") == "slipped in\n"
    assert "no change" in box("apply", "typo", status=1).stderr


def test_many_files_are_applied_and_discarded_together(project, box):
    box.sh("""mkdir -p many/deep; for n in $(seq 100); do echo $n > many/deep/$n; done
              ln -s 1 many/deep/link; chmod +x many/deep/2; echo guest | tee a.txt b.txt""")
    project.write({"b.txt": "host\n", f".{box.name}.drafts/0": "left by a crash"})
    assert refusals(box) == {"b.txt": "conflict"}
    copy, = project.brig.state_dir.glob(f"**/{box.name}/review/copy")
    assert files_of(project.root / "many") == files_of(copy / "many")
    assert project.sh("cat a.txt b.txt; git status --porcelain").split() == [
        "guest", "host", "M", "a.txt", "M", "b.txt", "??", ".env", "??", "many/"]

    box.sh("sed -i s/$/edited/ many/deep/[0-9]*")
    box("discard", "many")
    assert files_of(project.root / "many") == files_of(copy / "many")


@pytest.mark.parametrize("place", [".", "shared"])
def test_a_large_apply_gives_each_file_the_acl_of_its_own_directory(project, box, place):
    project.sh("mkdir shared")
    # The owner, user 1, the group, the mask and others.
    entries = [(1, 7, -1), (2, 7, 1), (4, 5, -1), (16, 7, -1), (32, 5, -1)]
    os.setxattr(project.root / place, "system.posix_acl_default",
                struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries))
    box.sh("mkdir shared; cd shared; touch $(seq 100)")
    box("apply")
    has_acl = "system.posix_acl_access" in os.listxattr(project.root / "shared/1")
    assert has_acl == (place == "shared")


def test_work_is_kept_until_it_is_applied_or_discarded(project, box):
    box.sh("echo guest | tee a.txt b.txt; sudo mkdir -m 700 roots; sudo touch roots/file")
    assert changes(box)["roots"]["refusal"] == "unreadable"
    assert "not applied" in box("rm", status=1).stderr
    assert "not applied" in project.brig("reset", status=1).stderr

    box("discard", "a.txt")
    box("stop")
    project.write({"c.txt": "host\n"})
    assert box.sh("cat a.txt b.txt c.txt") == "a\nguest\nc"
    box.sh("git commit -qam second")
    box("discard")
    assert box.sh("cat b.txt c.txt; git log --format=%s") == "b\nhost\nfirst"

    # Commits are work too, even where they leave no file changed.
    box.sh("git checkout -qb side; git commit -qm aside --allow-empty; git checkout -q main")
    assert "commits" in box("rm", status=1).stderr
    box("apply")
    assert project.sh(f"git log -1 --format=%s brig/{box.name}-side") == "aside"
    box("rm")


def test_a_branch_with_other_work_on_it_is_never_moved(project, box):
    branch = f"brig/{box.name}"
    for subject in "one", "two":
        box.sh(f"git commit -qm {subject} --allow-empty")
        box("apply")
    box.sh("git commit -qm amended --allow-empty --amend; git gc -q")
    box("apply")
    assert project.sh(f"git log --format=%s {branch}") == "two\none\nfirst"
    assert project.sh(f"git log --format=%s {branch}-2") == "amended\none\nfirst"


def test_nothing_in_the_copy_runs_or_blocks_on_the_host(project, box):
    proof = project.brig.home / "proof"
    box.sh(f"""echo more >> a.txt; git commit -qam second
               echo '* diff=x filter=x' > .gitattributes
               for key in core.fsmonitor diff.x.textconv filter.x.clean core.pager; do
                   git config $key 'touch {proof}'
               done
               rm .gitignore b.txt
               mkfifo .gitignore b.txt .git/refs/heads/pipe .git/packed-refs""")
    box("diff")
    box("apply")
    assert not proof.exists() and project.sh(f"git log -1 --format=%s brig/{box.name}") == "second"


def test_names_and_contents_are_shown_as_text(project, box):
    name = "a\x1b]0;title\x07\n\udcff.txt"
    box.exec("sh", "-c", 'printf "\\033[2Jclear\\r\\n" > "$0"; git add .; git commit -m "$0"', name)
    assert list(changes(box)) == [name]
    for output in box("diff"), box("diff", "--stat"), box("apply"), box("log"):
        assert "title" in output.stdout and not set(output.stdout) & set("\x1b\x07\r")
    assert os.path.exists(project.root / name)


def test_the_changes_are_offered_when_the_agent_exits(project, box):
    terminal = project.brig.terminal("run", "debian", "--here", cwd=project.root)
    terminal.sendline("echo guest | tee a.txt b.txt c.txt; git commit -qm one a.txt; exit 7")
    for prompt, answer in ("(1/3)", "y"), ("(2/3)", "d"), ("(3/3)", "n"), ("bring them over", "y"):
        terminal.expect_exact(prompt)
        terminal.sendline(answer)
    assert terminal.finish() == 7
    assert [project.read(name) for name in ("a.txt", "b.txt", "c.txt")] == ["guest\n", "b\n", "c\n"]
    assert list(changes(box)) == ["c.txt"]
    assert project.sh(f"git log -1 --format=%s brig/{box.name}") == "one"


def test_a_linked_worktree_is_reviewed_with_its_git_directory(project):
    project.sh("git worktree add -q ../linked")
    linked = project.root.with_name("linked")
    box = sandbox_in(project.brig, linked, "--review")
    before = snapshot(project.root)
    box.sh("echo guest > a.txt; git commit -qam second")
    assert snapshot(project.root) == before
    box("apply")
    assert (linked / "a.txt").read_text() == "guest\n"
    assert project.sh(f"git log --format=%s brig/{box.name}") == "second\nfirst"


def test_a_vm_works_on_the_copy_too(make_brig):
    project = Project(make_brig(isolation="vm"), files=FILES,
                      untracked={".env": SECRET, "node_modules/old": "old\n"})
    box = project.sandbox("--review")
    box.sh("test ! -e .env; echo new >> node_modules/old; git mv lib source; git commit -qm moved")
    box("apply")
    assert (project.read("source/poem.txt"), project.read("node_modules/old")) == (POEM, "old\n")


def test_a_full_disk_loses_nothing(make_brig):
    with Network() as host, make_brig(network=host) as brig:
        disk = brig.mkdir("disk")
        host.run("mount", "-t", "tmpfs", "-o", f"size=1m,uid={brig.user.uid}", "small", disk)
        seen = pathlib.Path(f"/proc/{host.pid}/root{disk}/app")
        brig.host("sh", "-ec", "mkdir app; cd app; echo a > a; seq 1000 > big; seq 99 > moved",
                  cwd=disk)
        box = sandbox_in(brig, disk / "app", "--review")
        box.sh("echo guest > a; seq 200000 > big; mv moved renamed")
        before = files_of(seen)

        assert "No space left" in box("apply", status=1).stderr
        assert files_of(seen) == {**before, "a": ("100644", b"guest\n")}
        host.run("mount", "-o", "remount,size=8m", disk)
        box("apply")
        assert sorted(files_of(seen)) == ["a", "big", "renamed"] and changes(box) == {}

        before = snapshot(seen)
        box.sh("mkdir -p new/deep; head -c 9M /dev/zero > new/deep/huge")
        box("diff", "--stat")
        assert "No space left" in box("apply", status=1).stderr
        assert snapshot(seen) == before
