"""What must be true of an installed brig, whichever way it got there."""

import re

SHIPPED = ["man/man1/brig.1*", "man/man1/brigd.1*", "bash-completion/completions/brig",
           "zsh/*/_brig", "fish/vendor_completions.d/brig.fish", "systemd/user/brigd.service",
           "brig/apparmor/brig", "doc/brig/README.md", "doc/brig/docs/installing.md"]


def assert_is_complete(files, prefix):
    """`files` is where the tests can read what was installed under `prefix`."""
    share = files / "share"
    for pattern in SHIPPED:
        assert [path for path in share.glob(pattern) if path.stat().st_size], pattern

    assert f'ExecStart="{prefix}/bin/brigd"' in (share / "systemd/user/brigd.service").read_text()
    profile = (share / "brig/apparmor/brig").read_text()
    helpers = re.search(rf'profile brig "{re.escape(str(prefix))}/(.*)\{{(.*)\}}"', profile)
    for name in helpers[2].split(","):
        assert (files / f"{helpers[1]}{name}").exists()


def assert_runs_claude(brig, model):
    proof = brig.home / "brig/claude-code/proof"
    proof.unlink(missing_ok=True)
    model.run(brig, "claude-code")
    assert proof.exists()
    assert brig.processes("brigd") and brig.processes("brig-shim")
