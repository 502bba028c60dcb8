"""`./bootstrap install`. The slower checks, in a Debian of their own, are in tests/packaging."""

import subprocess

from harness import REPOSITORY, Brig, Installation
from installed import assert_is_complete, assert_runs_claude


def test_bootstrap_installs_under_any_prefix(model):
    with Installation() as empty:
        subprocess.run([REPOSITORY / "bootstrap", "install", empty.prefix], check=True)
        assert_is_complete(empty.prefix, empty.prefix)
        with Brig(empty) as brig:
            assert_runs_claude(brig, model)
