"""--here, .brig.yaml and trust, homes, mounts and backups."""

import zipfile

import pytest

from projects import SECRET, Project, sandbox_in, snapshot


def info(project, *flags):
    return project.brig.json("info", "debian", *flags, cwd=project.root)


def test_a_project_is_at_its_own_path_with_a_private_home(brig):
    one, other = Project(brig, "a/app"), Project(brig, "b/app")
    brig.mkdir(one.root / "src")
    first, second = one.sandbox(), other.sandbox()
    assert first.name != second.name and first.workspace != second.workspace

    assert first.sh("pwd; cat README; echo new > made; touch ~/mine") == f"{one.root}\nread me"
    assert (one.root / "made").stat().st_uid == brig.user.uid
    second.sh(f"test ! -e ~/mine; test ! -e {one.root}")
    by_flag = brig("exec", "debian", "--project", one.root, "--", "pwd", cwd=one.root / "src")
    assert by_flag.stdout == f"{one.root}/src\n"


def test_roots_project_belongs_to_root(make_brig):
    project = Project(make_brig(user="root"), untracked={".env": SECRET})
    box = project.sandbox()
    box.sh("test ! -s .env; echo new > made; git add made; git commit -qm second")
    assert (project.root / "made").stat().st_uid == 0
    assert project.sh("git log --format=%s") == "second\nfirst"

    review = project.sandbox("--review", name="review")
    review.sh("echo more >> made")
    review("apply")
    assert project.read("made") == "new\nmore\n"


@pytest.mark.parametrize("flags, words", [
    (["--project", "/"], "whole home"),
    (["--here"], "whole home"),
    (["--project", "/var/tmp"], "system directory"),
    (["--project", ".brig"], "brig's own state"),
    (["--project", "absent"], "does not exist"),
    (["--mount", "/etc:ro"], "system directory"),
    (["--project", "code/app", "--mount", "code"], "overlaps"),
    (["--mount", "code/app", "--workspace", "code"], "overlaps"),
    (["--review"], "add --here"),
])
def test_refused_directories(module_brig, flags, words):
    module_brig.mkdir("code/app")
    result = module_brig("create", "debian", *flags, status=None)
    assert result.returncode != 0 and words in result.stderr
    assert module_brig.json("ls")["sessions"] == []


def test_init_implies_here_and_projects_lists_them(brig):
    kept, moved, replaced = (
        Project(brig, f"code/{name}") for name in ("kept", "moved", "replaced"))
    for project in kept, moved, replaced:
        project("init")
    assert "exists already" in kept("init", status=1).stderr

    # A file that a guest leaves in a subdirectory does not make a project of that.
    kept.write({"deep/er/.brig.yaml": ""})
    plan = brig.json("info", "debian", cwd=kept.root / "deep/er")["plan"]
    assert plan["view"]["project"] == str(kept.root)

    brig.host("sh", "-ec", "cd code; mv moved elsewhere; mv replaced old; mkdir replaced")
    states = {entry["root"]: entry["state"] for entry in brig.json("projects")["projects"]}
    assert states == {str(kept.root): "ok", str(moved.root): "missing",
                      str(replaced.root): "mismatched"}
    brig("projects", "rm", moved.root)
    assert "moved" not in brig("projects").stdout
    assert "is not a project" in brig("projects", "rm", moved.root, status=1).stderr


def test_a_strangers_file_widens_nothing_until_trusted_nor_after_it_changes(brig):
    brig.write("private/notes", SECRET)
    brig.write(".config/brig/settings/config.yaml", "egress: locked\n")
    text = ("mem: 512\nexclude: [data]\nmount: [../../private]\nexpose: [.env]\negress: standard\n"
            "network: shared\nforward_env: [TOKEN]\nallow_host: [example.com]\nhome: shared\n")
    project = Project(brig, files={".brig.yaml": text}, untracked={".env": SECRET, "data": SECRET})
    reach = f"cat .env data {brig.home}/private/notes 2>/dev/null; echo $TOKEN"

    def assert_narrow():
        report = info(project)
        assert report["plan"]["memoryMb"] == 512
        assert set(report["files"]["withheld"]) == {
            "mount", "expose", "egress", "network", "forward_env", "allow_host", "home"}
        result = project("exec", "debian", "--", "sh", "-c", reach, env={"TOKEN": SECRET})
        assert result.stdout == "\n" and "brig trust" in result.stderr

    brig.prepare("debian")
    assert_narrow()
    assert "mount:" in project("trust").stdout
    trusted = project("exec", "debian", "--", "sh", "-c", reach, env={"TOKEN": SECRET})
    assert trusted.stdout == SECRET * 3 + "\n"
    project("exec", "debian", "--", "sudo", "sh", "-c", "! echo >> .brig.yaml && ! rm .brig.yaml")

    project.write({".brig.yaml": text + "# any change at all\n"})
    assert_narrow()
    assert brig.json("projects")["projects"][0]["state"] == "mismatched"


def test_trust_is_for_the_text_that_was_shown(brig):
    project = Project(brig, files={".brig.yaml": "danger: true\n"})
    terminal = brig.terminal("trust", cwd=project.root)
    terminal.expect_exact("Trust it?")
    project.write({".brig.yaml": "mount: [../..]\n"})
    terminal.sendline("y")
    assert terminal.finish() == 1 and "changed since it was shown" in terminal.transcript


@pytest.mark.parametrize("text, words", [
    ("\nmemm: 1\n", "line 2"), ("mem: lots\n", "lots"), ("- a list\n", "key: value")])
def test_a_broken_file_is_named(module_brig, text, words):
    file = module_brig.write("code/broken/.brig.yaml", text)
    result = module_brig("info", "debian", cwd=file.parent, status=1)
    assert str(file) in result.stderr and words in result.stderr


def test_homes_share_nothing_caches_or_all(brig):
    one, other = brig.mkdir("code/one"), brig.mkdir("code/other")
    listing = "ls ~/note ~/.npm/cached 2>/dev/null | wc -l"
    for mode, shared in ("hybrid", "1"), ("shared", "2"):
        sandbox_in(brig, one, "--home", mode).sh("mkdir -p ~/.npm; touch ~/note ~/.npm/cached")
        assert sandbox_in(brig, other, "--home", mode).sh(listing) == shared
    assert sandbox_in(brig, other, "--home", "isolated").sh(listing) == "0"


def test_a_mount_is_under_the_same_rules(brig):
    library = Project(brig, "code/a library", untracked={".env": SECRET, "logs/1": SECRET})
    notes = brig.mkdir("notes")
    box = Project(brig).sandbox("--mount", "../a library:ro", "--mount", notes, "--exclude", "logs")
    box.sh(f"touch {notes}/new; cd '{library.root}'; grep -q me README; ! sudo touch new;"
           f"! sudo grep -rq {SECRET} .")
    assert (notes / "new").exists()


def test_save_makes_a_private_backup_first(brig):
    project = Project(brig, "code/-my [app]", untracked={".env": SECRET})
    project.sh("ln -s /etc/passwd link")
    before = snapshot(project.root)
    project.sandbox("--save", "copy")
    project.sandbox("--save", "zip").sh("rm README")

    copy, archive = sorted((path for path in project.root.parent.iterdir() if path != project.root),
                           key=lambda path: path.is_file())
    assert snapshot(copy) == before
    assert zipfile.ZipFile(archive).read("-my [app]/link") == b"/etc/passwd"
    assert zipfile.ZipFile(archive).read("-my [app]/.env") == SECRET.encode()
    assert copy.stat().st_mode & 0o077 == archive.stat().st_mode & 0o077 == 0
