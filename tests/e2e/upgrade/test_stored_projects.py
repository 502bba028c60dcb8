"""The release's projects: reviews with work that was not applied, live ones, and trust."""

import json
from types import SimpleNamespace

import pytest

from projects import SECRET, Project, files_of
from release import add_base_image, create, stop_and_upgrade, user_of_release

FILES = {"edited": "one\n", "deleted": "gone\n", "script": "true\n", "old-name": "moved\n" * 9}
WORK = r"""echo committed >committed; git add committed; git commit -qm 'By the agent'
           echo two >>edited; rm deleted; chmod +x script; mv old-name new-name
           mkdir new; printf 'a\0b' >new/binary; ln -s edited link"""
CHANGES = {"committed": "added", "edited": "modified", "deleted": "deleted", "script": "modified",
           "new-name": "renamed", "new/binary": "added", "link": "added"}


def start(brig, name, *flags):
    project = Project(brig, f"code/{name}", FILES, untracked={".env": SECRET, "data": SECRET})
    box = create(brig, "debian", "--offline", *flags, cwd=project.root, env={"BRIG_HERE": "1"})
    return SimpleNamespace(project=project, box=box)


def reviewed(brig, name):
    review = start(brig, name, "--review")
    review.box.sh(WORK)
    review.head = review.box.sh("git rev-parse HEAD")
    return review


def contested(brig):
    """Since the last diff, the host has changed one of the files and the guest another."""
    review = reviewed(brig, "contested")
    review.box("diff")
    review.project.write({"edited": "the host's\n"})
    review.box.sh("echo unseen >>committed")
    return review


def live(brig):
    work = start(brig, "live", "--exclude", "data", "--home", "hybrid")
    work.box.sh("""echo live >made; git add made; git commit -qm 'In place'
                   git remote add own https://forge.test/own.git; git add --force .env
                   echo home >~/note; mkdir -p ~/.npm; echo cached >~/.npm/package""")
    return work


def with_settings(brig, name):
    return Project(brig, f"code/{name}", {".brig.yaml": "mount: [../../library]\n"})


@pytest.fixture(scope="module")
def world(installation):
    with user_of_release(installation) as brig:
        add_base_image(brig)
        brig.write("library/book", "lent\n")
        world = SimpleNamespace(
            brig=brig, waiting=reviewed(brig, "waiting"), ready=reviewed(brig, "ready"),
            contested=contested(brig), live=live(brig),
            **{name: with_settings(brig, name) for name in ("trusted", "edited", "untrusted")})
        world.trusted("trust", "--yes")
        world.edited("trust", "--yes")
        world.edited.write({".brig.yaml": "mount: [../../library]\n# changed\n"})
        stop_and_upgrade(brig)
        yield world


def test_unapplied_work_is_not_dropped(world):
    assert "--force" in world.waiting.box("rm", status=1).stderr


def test_a_diff_shows_the_work(world):
    report = json.loads(world.waiting.box("diff", "--json").stdout)
    assert {change["path"]: change["status"] for change in report["changes"]} == CHANGES
    assert len(report["commits"]) == 1
    assert " one\n+two\n" in world.waiting.box("diff", "edited").stdout


def test_the_guest_goes_on_in_its_copy(world):
    review = world.waiting
    assert review.box.sh("git rev-parse HEAD; cat link; test ! -s .env").split() == [
        review.head, "one", "two"]
    review.box.sh("echo three >>committed")
    assert "+committed\n+three\n" in review.box("diff", "committed").stdout
    assert review.project.sh("git status --porcelain --untracked-files=no; test ! -e link") == ""


def test_apply_brings_the_files_and_the_commit(world):
    review = world.ready
    review.box("apply")
    assert files_of(review.project.root) == {
        ".env": ("100644", SECRET.encode()), "data": ("100644", SECRET.encode()),
        "committed": ("100644", b"committed\n"), "edited": ("100644", b"one\ntwo\n"),
        "script": ("100755", b"true\n"), "new-name": ("100644", b"moved\n" * 9),
        "new/binary": ("100644", b"a\0b"), "link": ("120000", b"edited")}
    assert review.project.sh(f"git fsck; git rev-parse brig/{review.box.name}") == review.head
    review.box("rm")


def test_apply_still_refuses_a_conflict_and_what_was_not_shown(world):
    review = world.contested
    report = json.loads(review.box("apply", "--json", status=1).stdout)
    assert {change["path"]: change["refusal"] for change in report["refused"]} == {
        "edited": "conflict", "committed": "not_shown"}
    assert review.project.read("edited") == "the host's\n"
    assert review.project.read("new-name") == FILES["old-name"]


def test_a_live_project_is_still_live(world):
    assert world.live.box.sh("git log -1 --format=%s; echo again >>made") == "In place"
    assert world.live.project.read("made") == "live\nagain\n"


def test_its_home_caches_and_git_configuration_are_kept(world):
    assert world.live.box.sh("cat ~/note ~/.npm/package; git remote").split() == [
        "home", "cached", "own"]
    assert world.live.project.sh("git remote") == ""


def test_what_was_hidden_stays_hidden(world):
    """Although the guest has made git track one of the two."""
    assert world.live.project.sh("git ls-files .env") == ".env"
    assert world.live.box.sh("cat .env data || true") == ""


def test_the_projects_are_listed(world):
    states = {entry["root"]: entry["state"] for entry in world.brig.json("projects")["projects"]}
    assert [states[str(project.root)] for project in (
        world.live.project, world.trusted, world.edited)] == ["ok", "ok", "mismatched"]


@pytest.mark.parametrize("name, withheld", [
    ("trusted", []), ("edited", ["mount"]), ("untrusted", ["mount"])])
def test_trust_is_neither_lost_nor_gained(world, name, withheld):
    report = world.brig.json("info", "debian", cwd=getattr(world, name).root)
    assert report["files"].get("withheld", []) == withheld
    assert (str(world.brig.home / "library") in json.dumps(report["plan"])) == (not withheld)
