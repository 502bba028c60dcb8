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


def test_sandboxes_that_share_a_home_do_not_mix_their_files(brig):
    shell_profile(brig, "pair", volumes=[
        {"kind": "tmpfs", "path": ".agent", "size": "64m"},
        *({"kind": "hostmount", "path": f".agent/{name}", "file": True} for name in "ab")])
    boxes = {name: brig.sandbox("pair", "--home", "shared", env={"BRIG_HERE": "1"},
                                cwd=brig.mkdir(name)) for name in "ab"}
    [home] = {box.workspace for box in boxes.values()}
    for size in range(3_000_000, 3_000_020):
        writers = [box.spawn("sh", "-c", f"cd ~/.agent; yes {name} | head -c {size} >new; echo;"
                             f"cat; mv new {name}") for name, box in boxes.items()]
        assert all(writer.stdout.readline() for writer in writers)
        for writer in writers:
            writer.stdin.close()
        assert [writer.wait() for writer in writers] == [0, 0]
        saved = [(home / ".agent" / name).read_text() for name in boxes]
        assert [(text[0], len(text)) for text in saved] == [("a", size), ("b", size)]


def test_a_change_that_cannot_be_saved_is_named_at_the_stop(box):
    box.sh("echo old >.agent/settings.json")
    box.sh("truncate -s 513M .agent/settings.json")
    assert "settings.json: it is larger than 512 MiB" in box("stop").stderr
    assert box.exec("cat", ".agent/settings.json").stdout == "old\n"
    assert "settings.json" not in box("stop").stderr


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
