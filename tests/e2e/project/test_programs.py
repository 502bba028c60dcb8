"""brig runs no program that a guest can write, or once could."""

import json
import shutil

import pytest

from images import Image, busybox, entry
from profiles import shell_profile
from projects import Project

PLANTED = ("skopeo", "git", "npm", "apt-config", "crun", "runc", "ssh-keygen", "podman", "cosign",
           "docker-credential-mine", "thv", "vi", "code", "server")


@pytest.fixture
def project(brig):
    """Its bin/ is first on the user's PATH, and a guest has filled it."""
    project = Project(brig)
    brig.env["PATH"] = f"{project.root}/bin:{brig.env['PATH']}"
    project.sandbox().sh(f"""mkdir bin; for name in {" ".join(PLANTED)}; do
        printf '#!/bin/sh\\necho "$0" >>{brig.home}/ran\\n' >bin/$name; chmod +x bin/$name; done""")
    yield project
    ran = brig.home / "ran"
    assert not ran.exists(), ran.read_text()


@pytest.mark.parametrize("sandbox", ["running", "removed", "moved"])
def test_the_system_s_programs_are_used_in_their_place(brig, project, sandbox):
    if sandbox == "removed":
        project("rm", "debian", "--here")
        brig("daemon", "stop")
    if sandbox == "moved":
        project.root = project.root.rename(brig.home / "moved")
        brig.env["PATH"] = f"{project.root}/bin:{brig.env['PATH']}"
    Image(busybox(entry("mark", sandbox))).write_layout(brig, "layout", "v1")
    assert brig.sandbox("debian", "--image", "oci:layout", name="b").sh("cat /mark") == sandbox
    brig.sandbox("debian", "--project", project.root, "--review", name="c")("ssh-config")
    brig("doctor", status=None)
    brig("secret", "import", "claude", "claude-credentials", "--from-command", "server",
         env={"BRIG_SECRET_STORE": "file"}, status=1)


def test_one_that_is_only_there_is_refused_by_any_name(brig, project):
    brig.host("ln", "-s", project.root / "bin/server", brig.mkdir("own") / "linked")
    for command in "server", project.root / "bin/server", "~/own/linked":
        brig.write(".config/brig/settings/mcp.yaml",
                   json.dumps({"servers": [{"name": "mine", "command": [str(command)],
                                            "tools": ["*"]}]}))
        assert "a guest has had" in brig("create", "debian", "--mcp", "mine", status=1).stderr
    assert "a guest has had" in brig("code", "debian", status=1).stderr
    assert "a guest has had" in brig(
        "create", "debian", env={"BRIG_RUNTIME_BIN": project.root / "bin/podman"}, status=1).stderr


def test_a_script_is_not_run_by_a_guest_s_interpreter(brig, project):
    own = brig.mkdir("own")
    brig.host("ln", "-s", project.root / "bin/server", own / "node")
    brig.write("own/npm", "#!/usr/bin/env node\n", 0o755)
    assert brig.sandbox("debian", env={"PATH": f"{own}:{brig.env['PATH']}"}).sh("echo up") == "up"

    script = brig.write("own/script", f"#!{project.root}/bin/server\n", 0o755)
    brig.write(".config/brig/settings/mcp.yaml", json.dumps(
        {"servers": [{"name": "mine", "command": [str(script)], "tools": ["*"]}]}))
    assert "its interpreter" in brig("create", "debian", "--mcp", "mine", status=1).stderr


def test_nor_is_it_the_editor(brig, project):
    shell_profile(brig, "mine")
    brig.host("ln", "-s", project.root / "bin/vi", brig.mkdir("own") / "linked")
    for editor in f"'{project.root}/bin/vi' -n", "./bin/vi", "linked":
        env = {"EDITOR": editor, "PATH": f"{brig.home}/own:{brig.env['PATH']}"}
        assert "a guest has had" in project("profile", "edit", "mine", env=env, status=1).stderr


def test_a_server_that_starts_later_does_not_find_them(brig):
    """Its PATH was given to the bridge before any guest had that directory."""
    later = Project(brig, "code/later")
    brig.write(".config/brig/settings/mcp.yaml", json.dumps({"servers": [{
        "name": "mine", "tools": ["*"],
        "command": ["sh", "-c", 'echo "$PATH" >path; mv path seen; server']}]}))
    box = brig.sandbox("debian", "--mcp", "mine",
                       env={"PATH": f"{later.root}/bin:{brig.env['PATH']}"})
    later.sandbox().sh(f"mkdir bin; printf '#!/bin/sh\\ntouch {brig.home}/ran' >bin/server;"
                       "chmod +x bin/server")
    box.sh("brig-guest mcp mine || :", input='{"jsonrpc":"2.0","id":1,"method":"ping"}\n')
    assert "/code/" not in (brig.home / "seen").read_text()
    assert not (brig.home / "ran").exists()


def test_no_guest_is_given_brig_s_own_programs(brig):
    checkout = Project(brig)
    shutil.copytree(brig.installation.prefix, checkout.root / "build", symlinks=True)
    own = checkout.root / "build/bin/brig"
    refusal = brig.host(own, "create", "debian", "--here", cwd=checkout.root, status=1)
    assert "could replace brig's own programs" in refusal.stderr
    brig.host(own, "daemon", "stop")


def test_nor_the_helpers_of_an_installation(brig):
    helpers = brig.mkdir("opt/libexec") / "brig"
    shutil.copytree(brig.installation.helper("brig-shim").parent, helpers)
    for name in "brig", "brigd":
        shutil.copy(brig.installation.helper(name), brig.mkdir("opt/bin"))
    own = brig.home / "opt/bin/brig"
    refusal = brig.host(own, "create", "debian", "--mount", helpers, status=1)
    assert "could replace brig's own programs" in refusal.stderr
    brig.host(own, "daemon", "stop")
