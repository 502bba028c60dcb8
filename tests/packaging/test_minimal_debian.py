"""Each way of installing brig, on a Debian that has nothing else."""

import contextlib
import shutil

import pytest

from harness import BUILD_DIR, REPOSITORY, wait_until
from installed import assert_is_complete, assert_runs_claude
from minimal import Debian, make_root, output

pytestmark = pytest.mark.deadline(900)


@pytest.fixture(scope="module")
def original(installation):
    make_root(installation.root / "debian")
    return installation.root / "debian"


@pytest.fixture
def make_debian(original, installation, module_brig):
    module_brig.prepare("debian", "claude-code")
    with contextlib.ExitStack() as stack:
        def make(prefix):
            debian = stack.enter_context(Debian(original, module_brig.user, prefix))
            debian.prepared_images = installation.prepared_images
            return debian
        yield make


def assert_is_found_by_the_system(debian, brig):
    """The shells, man, systemd and AppArmor come last, so that they cannot hide a dependency."""
    assert_is_complete(debian.files / debian.prefix.relative_to("/"), debian.prefix)
    debian.install("apparmor", "bash-completion", "fish", "man-db", "systemd", "zsh")

    for page in "brig", "brigd":
        assert "sandbox" in brig.host("man", page).stdout
    brig.host("bash", "-c", ". /usr/share/bash-completion/bash_completion; "
                            "_comp_load brig && complete -p brig")
    brig.host("zsh", "-fc", "autoload compinit; compinit -D; [[ -n $_comps[brig] ]]")
    offers = brig.host("fish", "-c", "complete --do-complete 'brig run cl'",
                       env={"XDG_DATA_DIRS": "/usr/local/share:/usr/share"})
    assert "claude-code" in offers.stdout

    verdict = brig.host("systemd-analyze", "--user", "verify", "brigd.service",
                        env={"XDG_RUNTIME_DIR": brig.mkdir("run")})
    assert verdict.stdout + verdict.stderr == ""
    # This compiles the profile, and does not load it.
    brig.host("apparmor_parser", "--skip-kernel-load", "--skip-cache", "--Werror",
              "--kernel-features=/etc/apparmor.d/abi/4.0",
              debian.prefix / "share/brig/apparmor/brig")


def test_the_package_is_installed_upgraded_and_removed(make_debian, package, model):
    debian = make_debian("/usr")
    output("cpack", "--config", BUILD_DIR / "CPackConfig.cmake", "-B", debian.root,
           "-D", "CPACK_DEBIAN_PACKAGE_VERSION=0.0.0")
    debian.install(*debian.root.glob("brig_0.0.0_*.deb"))
    profile = debian.files / "etc/apparmor.d/brig"

    with debian.brig() as brig:
        assert_runs_claude(brig, model)
        assert_is_found_by_the_system(debian, brig)
        assert not profile.is_symlink(), "there was no AppArmor when it was installed"

        box = brig.sandbox("debian", "--offline")
        session = box.spawn("sh", "-c", "echo started && cat")
        assert session.stdout.readline() == b"started\n"
        old_daemon = brig.daemon_pid()
        debian.install(shutil.copy(package, debian.root))
        assert_runs_claude(brig, model)
        wait_until(lambda: old_daemon not in brig.processes("brigd"), "the old daemon to end")
        assert session.communicate(b"still here\n")[0] == b"still here\n"
        assert profile.is_symlink()

    debian.run("apt-get", "remove", "--yes", "brig")
    assert [path for top in ("etc", "usr") for path in (debian.files / top).rglob("*brig*")
            if "bright" not in path.name] == []


def test_a_clone_runs_and_installs_and_is_then_not_needed(make_debian, model):
    """It is the last commit that is cloned."""
    debian = make_debian("/usr/local")
    debian.install("git", "sudo")
    with debian.brig() as brig:
        (debian.files / "etc/sudoers.d/tests").write_text(
            f'{brig.user.name} ALL=NOPASSWD: ALL\nDefaults env_keep += "*_proxy *_PROXY"\n')
        origin = brig.home / "origin.git"
        output("git", "clone", "--quiet", "--bare", "--depth=1", REPOSITORY.as_uri(), origin)
        brig.user.own(origin)
        brig.host("git", "clone", origin.as_uri(), "clone")

        run = brig.host("clone/bootstrap", "run", "claude", "--offline", "--", "--version")
        assert run.stdout.endswith("(Claude Code)\n") and "warning:" not in run.stderr
        brig.host("clone/bootstrap", "reset")
        brig.host("clone/bootstrap", "install")
        brig.host("rm", "-rf", "clone")

        assert_runs_claude(brig, model)
        assert_is_found_by_the_system(debian, brig)
