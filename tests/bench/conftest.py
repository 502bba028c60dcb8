"""The benchmark. Each row_* function of a *_rows.py file adds to a table, printed at the end."""

import pytest

from measure import Table, VerbTable
from podman import Podman

TABLE, VERB_TABLE = pytest.StashKey(), pytest.StashKey()
TITLES = {TABLE: "medians, side by side", VERB_TABLE: "milliseconds: command / request"}


@pytest.fixture
def table(pytestconfig):
    return pytestconfig.stash.setdefault(TABLE, Table())


@pytest.fixture
def verb_table(pytestconfig):
    return pytestconfig.stash.setdefault(VERB_TABLE, VerbTable())


@pytest.fixture
def brig(make_brig, monkeypatch):
    """Whoever runs the benchmark, so that no change of user is timed."""
    brig = make_brig(user="current")
    brig.prepare("debian")
    monkeypatch.chdir(brig.home)
    return brig


@pytest.fixture
def podman(brig):
    with Podman(brig) as engine:
        yield engine


def pytest_terminal_summary(terminalreporter, config):
    for key, title in TITLES.items():
        if key in config.stash:
            terminalreporter.section(title)
            terminalreporter.line("\n".join(config.stash[key].lines()))
