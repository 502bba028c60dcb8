"""A profile's volumes: what stays in memory, and what persists below that."""

import pytest

from harness import wait_until
from profiles import shell_profile


def prepared(brig):
    shell_profile(brig, "volumes", volumes=[
        {"kind": "tmpfs", "path": ".agent", "size": "4m"},
        {"kind": "hostmount", "path": ".agent/settings.json", "file": True},
        {"kind": "hostmount", "path": ".agent/deep/history", "file": True},
        {"kind": "hostmount", "path": ".agent/sessions"}])
    return brig


@pytest.fixture(scope="module", params=[
    {"user": "ordinary"}, {"user": "root"}, {"isolation": "vm"}], ids=["user", "root", "vm"])
def box(request, make_module_brig):
    return prepared(make_module_brig(**request.param)).sandbox("volumes")


def test_an_absent_file_stays_absent(box):
    box.exec("test", "-e", ".agent/deep/history", status=1)
    assert not (box.workspace / ".agent/deep/history").exists()


@pytest.mark.parametrize("save, expected", [
    ("echo first > $F", "first\n"),
    ("echo first > $F; echo more >> $F", "first\nmore\n"),
    ("echo renamed > $F.new; mv $F.new $F", "renamed\n"),
    ("echo old > $F; mv $F $F~; echo editor > $F", "editor\n"),
    ("echo old > $F; sed -i s/old/sed/ $F", "sed\n")])
def test_a_persisted_file_can_be_saved_in_any_way(box, save, expected):
    box.sh(f"F=.agent/settings.json; {save}")
    saved = box.workspace / ".agent/settings.json"
    assert (saved.read_text(), saved.stat().st_uid) == (expected, box.brig.user.uid)
    assert not list(saved.parent.glob("settings.json?*"))


def test_changes_pass_both_ways_while_a_command_runs(box):
    process = box.spawn("sh", "-c", """
        F=.agent/settings.json; echo guest > $F; until grep -q host $F; do sleep 0.1; done""")
    saved = box.workspace / ".agent/settings.json"
    wait_until(lambda: saved.exists() and saved.read_text() == "guest\n", "the guest's change")
    box.brig.write(saved.with_name("draft"), "host\n").rename(saved)
    assert process.wait() == 0


def test_a_link_in_a_persisted_files_place_is_not_followed(box):
    box.sh("cd .agent; echo kept > settings.json; echo secret > login")
    box.sh("cd .agent; ln -s login link; mv link settings.json")
    saved = box.workspace / ".agent/settings.json"
    assert not saved.is_symlink() and saved.read_text() == "kept\n"
    box.sh("rm .agent/settings.json")
    assert not saved.exists()


def test_a_tmpfs_has_its_size(box):
    result = box.exec("sh", "-c", "head -c 5M /dev/zero > .agent/large; rm .agent/large")
    assert "No space left" in result.stderr


def test_only_what_is_named_outlasts_a_stop(box):
    box.sh("cd .agent; for name in login deep/history sessions/one; do echo $name > $name; done")
    assert not (box.workspace / ".agent/login").exists()
    box("stop")
    assert box.sh("cd .agent; test ! -e login; cat deep/history sessions/one").split() == [
        "deep/history", "sessions/one"]


@pytest.mark.parametrize("planted", [".agent", ".agent/sessions", ".agent/settings.json"])
def test_a_link_planted_for_a_volume_is_refused(brig, planted):
    outside = prepared(brig).write("outside/file", "private").parent
    link = brig.home / "brig/volumes" / planted
    brig.mkdir(link.parent)
    brig.host("ln", "-s", outside / "file" if link.suffix else outside, link)
    assert f"{link.name} is a symbolic link" in brig("create", "volumes", status=1).stderr
    assert [path.name for path in outside.iterdir()] == ["file"]
