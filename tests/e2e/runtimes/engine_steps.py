"""Steps that the tests of real engines and of fake runtimes share."""

import json
import subprocess

from harness import need_program, wait_until

SECRETS = {"login": "made-up-login-1c9e", "token": "made-up-token-77b0"}
AMBIENT = "made-up-ambient-52aa"


def small(brig, *flags, **how):
    return brig.sandbox("small", "--offline", *flags, **how)


def store_secrets(brig):
    for name, value in SECRETS.items():
        brig("secret", "create", name, input=value)


def check_volumes_and_credentials(box):
    """Leaves the sandbox stopped."""
    assert box.sh('echo $STORED $AMBIENT $(cat .agent/login)', env={"AMBIENT": AMBIENT}) == (
        f"{SECRETS['token']} {AMBIENT} {SECRETS['login']}")
    assert box.sh("echo x${AMBIENT}x${BRIG_ENV}x; stat -c %a .agent/login") == "xxx\n600"
    box.sh("cd .agent; echo a >deep/history/kept; echo b >settings; touch deep/lost")
    box.sh("echo new >.agent/login")
    assert box.sh("cat .agent/login") == "new"
    box("secret save", "-y")
    assert box.brig("secret", "read", "login").stdout.strip() == "new"

    volume = box.workspace / ".agent"
    box("stop")
    files = {str(path.relative_to(volume)): path for path in volume.rglob("*")}
    assert sorted(files) == ["deep", "deep/history", "deep/history/kept", "settings"]
    assert {path.stat().st_uid for path in files.values()} == {box.brig.user.uid}
    assert files["settings"].read_text() == "b\n"


def serve_registry(brig, port):
    address = f"127.0.0.1:{port}"
    settings = brig.write("registry.yaml", json.dumps(
        {"version": "0.1", "http": {"addr": address}, "storage": {"inmemory": {}}}))
    brig.host_spawn(need_program("docker-registry"), "serve", settings,
                    stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    wait_until(lambda: brig.host("curl", "-s", address, status=None).returncode == 0, "a registry")


def make_project(brig, name="project"):
    project = brig.mkdir(name)
    brig.host("git", "init", "-q", project)
    for file in ".env", ".ssh/key", "source":
        brig.write(project / file, "of the host\n")
    return project


def check_project(box, project):
    assert box.sh("pwd; cat .env source; ls -A .ssh") == f"{project}\nof the host"
    box.sh("echo made >new")
    assert (project / "new").stat().st_uid == box.brig.user.uid
    for script in "echo x >.env", "touch .git/hooks/pre-commit", "mv .git other":
        assert box.exec("sh", "-c", script, status=None).returncode != 0, script
    assert (project / ".env").read_text() == "of the host\n"
