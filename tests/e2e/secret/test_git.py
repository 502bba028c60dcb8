"""What git in the guest gets from the host: the commit identity, and HTTPS with a token."""

import os

import pytest

from git_server import GitServer, make_certificate
from harness import Network, wait_until

FORGE, FORGE_ADDRESS = "git.example.test", "203.0.113.2"
TOKEN = "marker-git-token-8c41"
GITCONFIG = """\
[user]
    name = "Zoë \\"Z\\" O'Hara $(id)"
    email = zoe@example.test
[includeIf "gitdir:~/work/"]
    path = work.gitconfig
[includeIf "onbranch:release"]
    path = release.gitconfig
"""
NAME = "Zoë \"Z\" O'Hara $(id)"


@pytest.fixture(scope="module")
def box(module_brig):
    module_brig.write(".gitconfig", GITCONFIG)
    return module_brig.sandbox("debian", "--offline")


def identity(box, role="AUTHOR", **how):
    return box.sh(f"echo \"$GIT_{role}_NAME <$GIT_{role}_EMAIL>\"", **how)


def test_the_identity_is_the_one_that_git_resolves_there(box):
    brig = box.brig
    brig.host("git", "init", "-q", "work/app")
    inside = brig.mkdir("work/app/src")
    assert identity(box) == identity(box, cwd=inside) == f"{NAME} <zoe@example.test>"

    brig.write("work.gitconfig", "[user]\nemail = zoe@work.test\n")
    assert identity(box, cwd=inside) == f"{NAME} <zoe@work.test>"
    assert identity(box) == f"{NAME} <zoe@example.test>"

    brig.host("git", "config", "committer.name", "Robot", cwd=inside)
    assert identity(box, "COMMITTER", cwd=inside) == "Robot <zoe@work.test>"

    brig.write("release.gitconfig", "[user]\nname = Releaser\n")
    assert identity(box, cwd=inside) == f"{NAME} <zoe@work.test>"
    brig.host("git", "symbolic-ref", "HEAD", "refs/heads/release", cwd=inside)
    assert identity(box, cwd=inside) == "Releaser <zoe@work.test>"


def test_settings_and_the_callers_variables_come_first(box):
    assert identity(box, env={"GIT_AUTHOR_NAME": "Pair"}) == "Pair <zoe@example.test>"
    chosen = {"GIT_AUTHOR_NAME": "Pair", "BRIG_GIT_NAME": "Bot", "BRIG_GIT_EMAIL": "bot@x.test"}
    assert identity(box, env=chosen) == "Bot <bot@x.test>"
    assert identity(box, env={"BRIG_GIT_IDENTITY": "off"}) == " <>"

    assert box.sh("echo $GIT_TERMINAL_PROMPT $GIT_CONFIG_COUNT") == "0"
    assert box.sh("echo $GIT_TERMINAL_PROMPT", env={"GIT_TERMINAL_PROMPT": "1"}) == "1"


def test_a_warm_command_runs_no_git(box):
    """Git logs each of its runs where its configuration says."""
    trace = box.brig.write("trace", "")
    config = box.brig.write("traced.gitconfig", f"[trace2]\nnormalTarget = {trace}\n")
    box.brig.host("git", "init", "-q", "traced")

    def runs_after_exec(cwd):
        box.exec("true", cwd=box.brig.mkdir(cwd), env={"GIT_CONFIG_GLOBAL": config})
        return trace.read_text().count(" start ")

    wait_until(lambda: runs_after_exec("traced") == runs_after_exec("traced"), "a kept answer")
    runs = runs_after_exec("traced")
    assert runs > 0 and runs_after_exec("traced/sub") == runs


def test_a_guests_configuration_neither_runs_a_command_nor_hangs(box):
    proof = box.brig.home / "proof"
    box.sh("git init -q trap; cd trap; for key in core.fsmonitor core.pager pager.config "
           f"core.sshCommand alias.config; do git config $key 'touch {proof}'; done; "
           f"git config trace2.normalTarget {proof}; git config user.name Local")
    trap = box.workspace / "trap"
    box.brig.write(trap / "git", f"#!/bin/sh\ntouch {proof}\n", 0o755)
    path = f"{trap}:{box.brig.env['PATH']}"
    assert identity(box, cwd=trap, env={"PATH": path}) == "Local <zoe@example.test>"
    assert not proof.exists()

    os.mkfifo(trap / "fifo")
    box.sh("git -C trap config include.path ../fifo")
    result = box.exec("printenv", "GIT_AUTHOR_EMAIL", cwd=trap)
    assert result.stdout == "zoe@example.test\n"
    assert "cannot read git's configuration" in result.stderr


def test_the_user_name_for_https(box):
    def user(**env):
        return box.sh("git config credential.https://github.com.username",
                      env={"BRIG_GIT_CONFIG": "1", **env})

    assert user() == "x-access-token"
    box.brig.write(".config/gh/hosts.yml", "github.com:\n    user: from-gh\n    oauth_token: x\n")
    assert user() == "from-gh"
    box.brig.host("git", "config", "--global", "github.user", "from-git")
    assert user() == "from-git"
    assert user(BRIG_GIT_USER="chosen") == "chosen"


def test_a_bad_host_is_refused(brig):
    settings = {"BRIG_GIT_CONFIG": "1", "BRIG_GIT_HOSTS": "https://github.com"}
    brig.prepare("debian")
    refusal = brig("exec", "debian", "--offline", "--", "true", env=settings, status=125)
    assert "https://github.com" in refusal.stderr


@pytest.fixture
def forge(tmp_path):
    """The server, and a host from which it is the only thing in reach."""
    certificate, tls = make_certificate(tmp_path, FORGE)
    with Network() as host, Network() as remote:
        host.link(remote, "203.0.113.1/24", f"{FORGE_ADDRESS}/24")
        host.replace_file("/etc/hosts", f"127.0.0.1 localhost\n{FORGE_ADDRESS} {FORGE}\n")
        with GitServer(tmp_path, TOKEN, FORGE_ADDRESS, remote, tls) as server:
            yield server, host, certificate.read_text()


def test_a_guest_pushes_to_an_ssh_remote_over_https(forge, make_brig):
    server, host, certificate = forge
    brig = make_brig(network=host)
    brig.write(".gitconfig", GITCONFIG)
    box = brig.sandbox("debian", "--allow-host", FORGE, env={
        "SSL_CERT_FILE": brig.write("authority.pem", certificate), "GH_TOKEN": TOKEN,
        "BRIG_GIT_CONFIG": "1", "BRIG_GIT_HOSTS": FORGE, "BRIG_GIT_USER": "zoe"})
    box.sh("git config --global credential.helper store; git init -q -b main app; cd app; "
           f"git commit -q --allow-empty -m first; git remote add origin git@{FORGE}:team/app.git")

    refused = box.exec("git", "-C", "app", "push", "origin", "main", env={"GH_TOKEN": None},
                       status=128)
    assert "terminal prompts disabled" in refused.stderr

    box.sh(f"cd app; git push -q origin main; git ls-remote ssh://git@{FORGE}/team/app.git")
    assert server.git("log", "--format=%an <%ae> %cn", "main") == (
        f"{NAME} <zoe@example.test> {NAME}\n")
    assert server.users == {"zoe"}
    assert not (box.workspace / ".git-credentials").exists()
    assert TOKEN not in box.sh("git -C app config --list")
