"""What brig writes into a workspace: seeds, trust and skills."""

import json
import os

import pytest

from profiles import shell_profile


def install_profile(brig):
    return shell_profile(
        brig, "seeded", hostConfigDir="~/.agent", projectPaths=["skills", "NOTES.md", "absent"],
        volumes=[{"kind": "tmpfs", "path": ".tool"},
                 {"kind": "hostmount", "path": ".tool/config.toml", "file": True}],
        onboarding=[
            {"file": ".agent.json", "seed": {"onboarded": True},
             "trustKey": ["projects", "trusted"]},
            {"file": ".agent/settings", "seed": "quiet\n"},
            {"file": ".tool/config.toml", "seed": "a = 1\n", "trustText": "[projects.{dir}]\n"}])


@pytest.fixture(scope="module")
def box(module_brig):
    install_profile(module_brig)
    return module_brig.sandbox("seeded", "--offline")


@pytest.fixture
def config(box):
    """The agent's JSON file, absent at the start of each test."""
    path = box.workspace / ".agent.json"
    path.unlink(missing_ok=True)
    return path


def trusted(config):
    return [name for name, entry in json.loads(config.read_text())["projects"].items()
            if entry["trusted"]]


def test_a_seed_is_written_only_where_there_is_no_file(brig):
    workspace = install_profile(brig)
    brig.write(workspace / ".agent/settings", "mine\n")
    box = brig.sandbox("seeded", "--offline", env={"BRIG_TRUST_WORKSPACE": "off"})
    assert json.loads(box.sh("cat .agent.json")) == {"onboarded": True}
    assert box.sh("cat .agent/settings .tool/config.toml") == "mine\na = 1"


def test_the_git_root_of_the_starting_directory_is_trusted(box, config):
    box.brig.mkdir(box.workspace / "repo/.git")
    box.exec("true", cwd=box.brig.mkdir(box.workspace / "repo/src/deep"))
    box.exec("true", cwd=box.brig.mkdir(box.workspace / "plain/dir"))
    assert trusted(config) == ["/home/agent/repo", "/home/agent/plain/dir"]
    assert json.loads(config.read_text())["onboarded"]
    assert '[projects."/home/agent/repo"]' in box.sh("cat .tool/config.toml")


def test_a_project_is_trusted_by_its_own_path(brig):
    install_profile(brig)
    brig.host("git", "init", "-q", "code")
    start = brig.mkdir("code/src")
    text = brig("exec", "seeded", "--offline", "--project", "..", "--", "sh", "-c",
                "cat ~/.agent.json", cwd=start).stdout
    assert list(json.loads(text)["projects"]) == [str(brig.home / "code")]


def test_the_rest_of_the_file_keeps_its_values_and_is_written_once(box, config):
    box.brig.write(config, '{"price": 1.50, "id": 12345678901234567890123, "é": "\\u0000"}', 0o640)
    box.exec("true")
    assert trusted(config) == ["/home/agent"]
    assert "1.50" in config.read_text() and "12345678901234567890123" in config.read_text()
    assert json.loads(config.read_text())["é"] == "\0"

    before = config.stat()
    assert before.st_mode & 0o777 == 0o640
    box.exec("true")
    assert (config.stat().st_ino, config.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)

    box.sh("echo {} > .agent.json")
    box.exec("true")
    assert trusted(config) == ["/home/agent"]


def test_invalid_json_is_left_alone_with_a_warning(box, config):
    box.brig.write(config, '{"unfinished": ')
    assert ".agent.json is left alone" in box.exec("true").stderr
    assert config.read_text() == '{"unfinished": '


def test_a_link_or_fifo_planted_for_the_trust_file_is_refused(box, config):
    outside = box.brig.write("outside.json", "{}")
    box.sh(f"ln -sf {outside} .agent.json")
    assert ".agent.json is a symbolic link" in box.exec("true", status=125).stderr
    assert outside.read_text() == "{}"

    config.unlink()
    os.mkfifo(config)
    assert ".agent.json is not a regular file" in box.exec("true", status=125).stderr
    config.unlink()


def test_no_seed_or_skill_is_written_through_a_linked_directory(brig):
    workspace = brig.mkdir(install_profile(brig))
    outside = brig.mkdir("outside")
    (workspace / ".agent").symlink_to(outside)
    assert ".agent is a symbolic link" in brig("create", "seeded", status=1).stderr

    (workspace / ".agent").unlink()
    (brig.mkdir(workspace / ".agent") / "skills").symlink_to(outside)
    brig.write(".agent/skills/one/SKILL.md", "one")
    refusal = brig("create", "seeded", "--offline", "--skills", status=1).stderr
    assert ".agent/skills is a symbolic link" in refusal
    assert list(outside.iterdir()) == []


def test_skills_are_copied_and_the_guests_own_win(box, config):
    brig = box.brig
    brig.write(".agent/NOTES.md", "notes\n")
    brig.write(".agent/skills/new/bin/run", "#!/bin/sh\necho new\n", 0o4755)
    brig.write(".agent/skills/both/SKILL.md", "host\n")
    brig.write(".agent/login.json", "not a project path")
    box.sh("test ! -e .agent/skills; mkdir -p .agent/skills/both; echo guest >.agent/skills/both/x")

    script = "cd .agent; skills/new/bin/run; cat NOTES.md skills/both/*; ls -A . skills | xargs"
    assert box("exec", "--skills", "--", "sh", "-c", script).stdout == (
        "new\nnotes\nguest\n.: NOTES.md settings skills skills: both new\n")
    assert (box.workspace / ".agent/skills/new/bin/run").stat().st_mode & 0o7777 == 0o755

    box("exec", "--skills", "--", "true")
    brig.write(".agent/skills/later", "later\n")
    assert box("exec", "--skills", "--", "cat", ".agent/skills/later").stdout == "later\n"


def test_skills_follow_the_users_link_and_no_other(brig):
    workspace = install_profile(brig)
    private = brig.write("private/key", "marker-private-key").parent
    skills = brig.mkdir(".agent/skills")
    linked = brig.write("dotfiles/linked/SKILL.md", "linked").parent
    (skills / "linked").symlink_to("../../dotfiles/linked")
    (linked / "leak").symlink_to(private / "key")
    os.mkfifo(linked / "fifo")
    (brig.mkdir(workspace) / "swapped").symlink_to(private)
    (skills / "swapped").symlink_to(workspace / "swapped")
    brig.write(skills / ("deep/" * 70) / "file", "")

    warnings = brig("create", "seeded", "--offline", "--skills").stderr
    assert "skills/swapped: it links to another link" in warnings
    assert "skills/deep: it is over 64 directories deep" in warnings
    copies = workspace / ".agent/skills"
    assert sorted(str(path.relative_to(copies)) for path in copies.rglob("*")) == [
        "linked", "linked/SKILL.md", "linked/leak"]
    assert (copies / "linked/leak").is_symlink() and not (copies / "linked").is_symlink()


def test_the_built_in_claude_profile_is_seeded_and_sees_its_skills(brig):
    brig.write(".claude/skills/review/SKILL.md", "review")
    box = brig.sandbox("claude-code", "--offline", "--skills")
    assert json.loads(box.sh("cat .claude.json")) == {
        "hasCompletedOnboarding": True,
        "projects": {"/home/claude": {"hasTrustDialogAccepted": True}}}
    assert json.loads(box.sh("cat .claude/settings.json"))["skipDangerousModePermissionPrompt"]
    assert box.sh("cat .claude/skills/review/SKILL.md") == "review"
