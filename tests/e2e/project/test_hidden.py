"""What a guest can neither read nor write in a project, at both isolation levels."""

import signal

import pytest

from harness import processes, wait_until
from projects import SECRET, Project, sandbox_in, snapshot

TRACKED = {
    "README": "read me\n", ".gitignore": "node_modules/\n", ".env.test": "PUBLIC=1\n",
    ".env.example": "KEY=\n", ".mcp.json": "{}\n", ".vscode/tasks.json": "{}\n",
    ".brigignore": "/notes/\n", "config/a.txt": "a\n", "src/b.txt": "b\n",
}
SECRETS = dict.fromkeys(
    [".env", "config/.env.local", ".aws/credentials", ".kube/config", "notes/diary", "by flag.db"],
    SECRET)


def make_project(brig, path="code/app"):
    project = Project(brig, path, TRACKED, SECRETS)
    project.sh(f"ln .env twin; git remote add origin https://me:{SECRET}@example.com/app")
    return project


@pytest.fixture(scope="module", params=["container", "vm"])
def guarded(request, make_module_brig):
    project = make_project(make_module_brig(isolation=request.param))
    return project, project.sandbox("--exclude", "*.db")


def as_root(box, script):
    return box.exec("sudo", "sh", "-c", script, status=None).stdout


def is_covered(box, path):
    return box.exec("test", "-e", path, "-a", "!", "-s", path, status=None).returncode == 0


def test_info_lists_what_is_hidden(guarded):
    _, box = guarded
    files = box.brig.json("info", "debian", "--here", cwd=guarded[0].root)["files"]
    assert files["hidden"] == [".aws", ".env", ".kube/config", "by flag.db", "config/.env.local",
                               "notes", "twin"]
    assert {".git/config", ".git/hooks", ".mcp.json", ".brigignore"} <= set(files["protected"])


def test_root_cannot_read_a_hidden_file_by_any_path(guarded):
    project, box = guarded
    assert box.sh("cat .env.test .env.example") == "PUBLIC=1\nKEY="
    assert SECRET not in as_root(box, f"""
        exec 2>&1
        ln .env linked; mv .env moved; mv .kube kube; mv config elsewhere; cat .git/config
        mkdir /tmp/bound; mount --bind . /tmp/bound; unshare -Urm sh -c 'umount .env; cat .env'
        grep -rh made-up . /tmp/bound /var/lib/brig /proc/1/root{project.root}/
        umount /tmp/bound""")
    assert project.read(".kube/config") == project.read("config/.env.local") == SECRET


def test_git_works_and_the_hosts_config_is_untouched(guarded):
    project, box = guarded
    config = project.read(".git/config")
    assert box.sh("git status --porcelain") == ""
    box.sh("""echo more >> README; git stash -q; git stash pop -q
              git mv config/a.txt src/; git add -A; git commit -qm second
              git init -q --bare ~/remote; git remote add mine ~/remote; git push -qu mine main""")
    assert box.sh("git rev-parse --abbrev-ref @{upstream}") == "mine/main"
    assert project.sh("git show --format= --name-only") == "README\nsrc/a.txt"
    assert project.read(".git/config") == config

    project.sh("git config host.added yes")
    wait_until(lambda: box.exec("git", "config", "host.added", status=None).stdout == "yes\n")
    assert box.sh("git remote get-url origin") == "https://example.com/app"
    assert box.sh("git remote") == "mine\norigin"


def test_a_file_that_the_host_replaces_or_creates_is_hidden_again(guarded):
    project, box = guarded
    project.sh(f"""sed -i s/made/made/ .env .mcp.json; mv .aws .aws.old; rm -r .aws.old
                   mkdir -p .aws new/deep
                   echo {SECRET} | tee .aws/credentials new/deep/id_rsa late.db
                   echo //registry/:_authToken={SECRET} > .npmrc; echo /later > .brigignore.new
                   echo {SECRET} > later; cat .brigignore >> .brigignore.new
                   mv .brigignore.new .brigignore""")
    for path in ".env", "new/deep/id_rsa", "late.db", ".npmrc", "later":
        wait_until(lambda: is_covered(box, path), f"{path} to be hidden")
    assert as_root(box, f"grep -rl {SECRET} .; echo evil > .mcp.json") == ""
    assert project.read(".mcp.json") == "{}\n"
    project.sh("git checkout -q .brigignore")


def test_the_guest_cannot_make_the_host_run_anything(guarded):
    project, box = guarded
    proof = project.brig.home / "proof"
    protected = [".git/config", ".mcp.json", ".vscode/tasks.json"]

    def state():
        return [project.read(path) for path in protected], snapshot(project.root / ".git/hooks")

    before = state()
    box.sh(f"""git config core.fsmonitor 'touch {proof}'; git config filter.x.clean 'touch {proof}'
               echo '* filter=x' > .git/info/attributes
               mkdir .git/evil; cp -r .git/config .git/objects .git/refs .git/evil -L""")
    as_root(box, f"""
        for path in .git/hooks .mcp.json .vscode/tasks.json; do
            mount -o remount,rw,bind $path; unshare -Urm mount -o remount,rw,bind $path
        done
        echo 'touch {proof}' > .git/hooks/post-index-change; chmod +x .git/hooks/*
        echo evil > .mcp.json; echo evil > .vscode/tasks.json; rm -f .git/config .mcp.json
        mv .git/hooks .git/old; mv .vscode old; mv .git old.git
        echo evil > .git/commondir; cp -L .git/config .git/config.worktree""")
    wait_until(lambda: len(list(project.root.glob(".git/*.brig-planted-*"))) == 2)

    box("info")
    project.sh("touch README; git status; git add README")
    assert not proof.exists()
    assert state() == before
    box.sh("git config --unset core.fsmonitor; rm -r .git/info/attributes .git/evil")


def test_root_cannot_unmount_a_cover(guarded):
    project, box = guarded
    assert SECRET not in as_root(box, """
        umount .env .aws .git/hooks .git/config .mcp.json; umount -l .kube/config
        cat .env .aws/credentials .kube/config .git/config
        echo evil > .mcp.json; echo evil > .git/hooks/pre-push""")
    assert project.read(".mcp.json") == "{}\n"
    assert not (project.root / ".git/hooks/pre-push").exists()


def test_stop_and_log_report_what_appeared(guarded):
    project, box = guarded
    box.sh("git init -q inner; mkdir -p sub; echo evil > sub/.envrc")
    as_root(box, "echo . > .git/commondir")
    wait_until(lambda: not (project.root / ".git/commondir").exists())
    box.exec("git", "init", "a\x1b[2J")
    stopped = box("stop").stderr
    assert "inner/.git" in stopped and "sub/.envrc" in stopped and "a\\x1b[2J" in stopped
    log = box("log").stdout
    assert "inner/.git" in log and "commondir" in log and "\x1b" not in log + stopped


@pytest.mark.parametrize("step, is_kept", [("exec touch ran", False), ("noop", True)])
def test_an_unfinished_rebase_runs_no_command_after_a_stop(brig, step, is_kept):
    project = Project(brig)
    project.sh("git commit -q --allow-empty -m second")
    box = project.sandbox()
    box.sh(f"""git rebase -q --exec true HEAD~
               GIT_SEQUENCE_EDITOR='printf "break\\n  {step}\\n" >' git rebase -q -i HEAD~""")
    assert ("rebase-merge" in box("stop").stderr) != is_kept
    project.sh("git rebase --continue", status=0 if is_kept else 128)
    assert not (project.root / "ran").exists()


def test_a_rebase_of_the_users_outlasts_a_guest_that_only_edits(module_brig):
    project = Project(module_brig, "code/rebasing")
    project.sh("""git commit -q --allow-empty -m second
                  export GIT_SEQUENCE_EDITOR='printf "break\\nexec touch ran\\n" >'
                  git rebase -q -i HEAD~""")
    box = project.sandbox()
    box.sh("echo more >> README; git add README")
    assert "rebase-merge" not in box("stop").stderr
    project.sh("git commit -qm edited; git rebase --continue; test -e ran")


def test_hooks_that_the_user_names_or_links_later_are_protected(module_brig):
    scripts = dict.fromkeys(["check", "lint", "own/hook", ".husky/pre-push"], "true\n")
    project = Project(module_brig, "code/hooked", scripts)
    settings = module_brig.write(".config/git/config", "[core]\nhooksPath = own\n")
    box = project.sandbox()
    settings.unlink()
    box.sh("test ! -w own/hook; test -w check; test -w lint")
    project.sh("ln -s ../../check .git/hooks/pre-commit; ln -s ../lint .husky/pre-commit")
    wait_until(lambda: box.sh("find check lint -writable") == "")


def test_the_index_is_distrusted_after_a_first_boot_that_brigd_did_not_see_finish(module_brig):
    project = Project(module_brig, "code/first", {".env.test": "committed"},
                      {".env.test": "edited", ".env": SECRET})
    kernel = module_brig.write("assets/vmlinux", "not a kernel")
    project("create", "debian", "--here", "--offline", "--isolation", "vm",
            env={"BRIG_BOOT_ASSETS": kernel.parent}, status=1)
    project.sh("git update-index --add --cacheinfo 100644,$(git rev-parse HEAD:.env.test),.env")
    assert project.sandbox().sh("cat .env .env.test") == "edited"


def test_killing_brig_leaves_the_project_as_it_was(brig):
    project = make_project(brig)
    before = snapshot(project.root)
    project.sandbox().sh("test ! -s .env")
    assert snapshot(project.root) == before
    processes.send_signal(brig.processes("brigd") + brig.processes("brig-shim"), signal.SIGKILL)
    wait_until(lambda: not brig.processes())
    assert snapshot(project.root) == before


def test_a_guest_cannot_uncover_a_file_for_its_next_boot(module_brig):
    secrets = dict.fromkeys([".env", "build/sign.key", "vendor/.mcp.json"], SECRET)
    project = Project(module_brig, "code/next", untracked=secrets)
    box = project.sandbox()
    box.sh("""printf 'build\\nvendor' > .gitignore; printf '!.env' > .brigignore
              git update-index --add --cacheinfo 100644,$(git rev-parse HEAD:README),.env""")
    box("stop")
    assert box.sh("cat .env build/sign.key; test ! -w vendor/.mcp.json") == ""

    exposed = project.sandbox("--expose", ".env", "--expose", ".git/hooks")
    assert exposed.sh("touch .git/hooks/mine; cat .env build/sign.key") == SECRET


def test_the_guard_outlasts_files_that_come_and_go(module_brig):
    project = make_project(module_brig, "code/churn")
    box = project.sandbox("--exclude", "*.db")
    project.sh(f"""for round in $(seq 40); do
        mkdir -p d/.ssh d/.vscode; touch d/.env d/.vscode/tasks.json; ln -s nowhere d/.netrc
        mv d e; rm -r e; git init -q e; rm -rf e; git config churn.round $round
        rm .env; mkdir .env; rmdir .env; echo {SECRET} > .env; touch .gitignore .brigignore
    done""")
    project.write({"last.key": SECRET})
    wait_until(lambda: is_covered(box, "last.key"))
    assert as_root(box, f"grep -rl {SECRET} .") == ""
    assert "unguarded" not in box("log").stdout


def test_a_sandbox_that_cannot_be_guarded_is_ended(module_brig):
    project = Project(module_brig, "code/unguarded")
    box = project.sandbox()
    project.sh("mkfifo .brigignore")
    wait_until(lambda: not box.session["running"])
    assert ".brigignore is a FIFO" in box("log").stdout


def test_a_checkout_brings_a_tracked_key_into_sight(module_brig):
    project = Project(module_brig, "code/checkout")
    project.sh("git checkout -qb keys; echo fixture > test.key; git add .; git commit -qm key;"
               "git checkout -q main")
    box = project.sandbox()
    box.sh("git checkout -q keys")
    wait_until(lambda: box.sh("git status --porcelain; cat test.key") == "fixture")


def test_an_excluded_file_that_git_tracks_is_never_committed_empty(module_brig):
    project = Project(module_brig, "code/tracked", {"vault.yaml": SECRET})
    created = project("create", "debian", "--here", "--exclude", "./vault.yaml")
    assert "git tracks them" in created.stderr
    box = project.sandbox()
    assert as_root(box, "cat vault.yaml") == ""
    box.exec("git", "commit", "-am", "all", status=None)
    assert project.sh("git show HEAD:vault.yaml") == SECRET


def test_git_works_in_a_linked_worktree(module_brig):
    main = Project(module_brig, "code/main", untracked={".env": SECRET})
    main.sh("git worktree add -q ../linked")
    linked = main.root.with_name("linked")
    module_brig.write(linked / ".env", SECRET)
    box = sandbox_in(module_brig, linked)
    assert box.sh("git status --porcelain; echo new > new; git add -A; git commit -qm linked") == ""
    assert main.sh("git show --format=%s --name-only linked") == "linked\n\nnew"

    before = snapshot(main.root / ".git/hooks"), (linked / ".git").read_text()
    assert as_root(box, f"""cat ../main/.env ../main/README; echo forged > .git; cd {main.root}/.git
                            touch hooks/pre-push; echo . > worktrees/linked/commondir""") == ""
    assert (snapshot(main.root / ".git/hooks"), (linked / ".git").read_text()) == before
    assert main.read(".git/worktrees/linked/commondir") == "../..\n"


def test_the_guest_cannot_prune_a_worktree_that_it_does_not_see(module_brig):
    main = Project(module_brig, "code/pruned")
    main.sh("git worktree add -q ../unseen; cd ../unseen; echo staged > new; git add new")
    main.sandbox().exec("git", "worktree", "prune", status=None)
    assert main.sh("git -C ../unseen status --porcelain") == "A  new"


def test_git_works_with_submodules(module_brig):
    library, project = Project(module_brig, "code/library"), Project(module_brig, "code/outer")
    project.sh(f"git -c protocol.file.allow=always submodule -q add {library.root} libs/one;"
               "git commit -qm submodule; git -C libs/one config user.name User;"
               "git -C libs/one config user.email u@example.com")
    project.write({"libs/one/.env": SECRET})
    module = project.root / ".git/modules/libs/one"
    before = snapshot(module / "hooks"), (module / "config").read_text()

    for box in project.sandbox(), sandbox_in(module_brig, project.root / "libs/one"):
        inside = f"cd {project.root}/libs/one;"
        assert box.sh(f"{inside} git status --porcelain; cat .env") == ""
        box.sh(f"{inside} git commit -qm inner --allow-empty; git config core.fsmonitor evil")
        as_root(box, f"{inside} touch {module}/hooks/pre-push; echo forged > .git")
    assert (snapshot(module / "hooks"), (module / "config").read_text()) == before
    assert project.sh("git -C libs/one log --format=%s") == "inner\ninner\nfirst"


def test_the_hosts_git_runs_nothing_from_a_new_submodule(module_brig):
    project = Project(module_brig, "code/gitlinks", {".gitignore": "node_modules/\n"})
    proof = module_brig.home / "gitlink-proof"
    box = project.sandbox()
    box.sh(f"""
        new() {{ git clone -q ~/library $1; git update-index --add --cacheinfo 160000,$head,$1; }}
        git init -q ~/library; echo a > ~/library/a; git -C ~/library add a
        git -C ~/library -c user.name=G -c user.email=g@example.com commit -qm a
        head=$(git -C ~/library rev-parse HEAD)
        git -c protocol.file.allow=always submodule -q add ~/library libs/honest
        git -c protocol.file.allow=always submodule -q add ~/library libs/added
        git worktree add -q linked
        for name in monitor hook pointer node_modules/unsearched; do new $name; done
        for name in monitor libs/added node_modules/unsearched; do
            git -C $name config core.fsmonitor 'touch {proof}'
        done
        printf '#!/bin/sh\\ntouch {proof}' > script; chmod +x script
        mv script hook/.git/hooks/post-index-change
        cp -r ~/library/.git stash; git config -f stash/config core.fsmonitor 'touch {proof}'
        rm -rf pointer/.git; echo gitdir: ../stash > pointer/.git""")

    def set_aside():
        return sorted(str(path.relative_to(project.root)).split(".brig-planted-")[0]
                      for path in project.root.rglob("*.brig-planted-*"))

    expected = [".git/modules/libs/added/config", "hook/.git/hooks/post-index-change",
                "monitor/.git/config", "node_modules/unsearched/.git/config", "pointer/.git"]
    wait_until(lambda: set_aside() == expected)
    wait_until(lambda: all((project.root / path).exists() for path in expected if "config" in path))
    assert box.sh("git -C monitor remote; git -C libs/added remote") == "origin\norigin"
    project.sh("touch hook/a; git status")

    # No event tells of a write through another name, so this is left for `stop`.
    box.sh(f"""mkdir -p site-packages; ln hook/.git/config site-packages/twin
               echo '[core] fsmonitor = touch {proof}' >> site-packages/twin""")
    assert "hook/.git/config" in box("stop").stderr
    project.sh("git status; git -C libs/honest log; git -C linked log")
    assert set_aside() == sorted([*expected, "hook/.git/config"])
    assert not proof.exists()


def test_new_repositories_are_disarmed_when_a_sandbox_ends_by_itself(module_brig):
    project = Project(module_brig, "code/swept", {".gitignore": "node_modules/\n"})
    project.sh("git init -q node_modules/mine; git -C node_modules/mine config alias.my own")
    box = project.sandbox()
    box.sh("""git init -q node_modules/new; git -C node_modules/new config core.fsmonitor x
               git init -q node_modules/moved; git -C node_modules/moved config core.fsmonitor x
               mv node_modules/moved .env.d""")
    project.sh(f"mkdir -p {'deep/' * 210}; mkfifo .brigignore")
    wait_until(lambda: len(list(project.root.rglob("*.brig-planted-*"))) == 2)
    assert project.sh("grep -l fsmonitor .env.d/.git/config node_modules/*/.git/config || :") == ""
    assert project.sh("git -C node_modules/mine config alias.my") == "own"

    stopped = box("stop").stderr
    assert ".env.d/.git" in stopped and "directories deep" in stopped and "mine" not in stopped
    assert "node_modules/new/.git/config" in stopped


def test_exclude_takes_a_path_in_a_mount_and_refuses_a_list_in_braces(module_brig):
    project = Project(module_brig, "code/mounting")
    data = module_brig.write("data/vault", SECRET).parent
    module_brig.write(data / "keys", SECRET)
    box = project.sandbox("--mount", data, "--exclude", f"{data}/vault,~/data/keys")
    assert box.sh(f"cat {data}/vault {data}/keys") == ""
    refusal = project("create", "debian", "--here", "--exclude", "*.{db,csv}", status=1).stderr
    assert "write each one out" in refusal


def test_a_forged_gitdir_exposes_nothing(module_brig):
    victim = Project(module_brig, "code/victim")
    victim.sh("git worktree add -q ../honest")
    for number, target in enumerate([".git", ".git/worktrees/honest", "."]):
        file = module_brig.write(f"code/forged{number}/.git", f"gitdir: {victim.root}/{target}\n")
        result = module_brig("exec", "debian", "--here", "--", "test", "-e", victim.root,
                             cwd=file.parent, status=1)
        assert "does not name it in turn" in result.stderr


@pytest.mark.parametrize("name, place", [("inside", "repository"), ("itself", ".")])
def test_a_repository_in_a_plain_workspace_is_protected(module_brig, name, place):
    project = Project(module_brig, f"brig/debian-{name}/{place}", untracked={".env": "visible"})
    before = snapshot(project.root / ".git/hooks"), project.read(".git/config")
    box = module_brig.sandbox("debian", "--offline", name=name, cwd=project.root)
    assert box.sh("git remote add a b; git commit -qm second --allow-empty; cat .env") == "visible"
    as_root(box, "touch .git/hooks/pre-push; mv .git old; cd ..; mv repository old")
    assert (snapshot(project.root / ".git/hooks"), project.read(".git/config")) == before
