"""The fixtures and rules that the end-to-end tests and the benchmark share."""

import contextlib
import os
from pathlib import Path

import pytest

# So that a failed assertion in a module of helpers shows its values, as one in a test does.
pytest.register_assert_rewrite("harness", *(
    path.stem for path in Path(__file__).parent.glob("e2e/**/*.py")
    if path.parent.name != "harness" and path.stem != "conftest"))

import harness  # noqa: E402 (it must be imported after the call above)

DEADLINE_SECONDS = 300


def pytest_configure():
    # The test user must be able to read what the tests make.
    os.umask(0o022)


@pytest.fixture(scope="session")
def installation():
    """The built programs, copied to where every user can run them."""
    with harness.Installation() as copy:
        copy.copy_build()
        yield copy


def brig_factory(installation):
    """Makes a Brig from that class's keyword arguments, and tears all of them down."""
    with contextlib.ExitStack() as stack:
        yield lambda **how: stack.enter_context(harness.Brig(installation, **how))


make_brig = pytest.fixture(brig_factory, name="make_brig")
make_module_brig = pytest.fixture(brig_factory, name="make_module_brig", scope="module")


@pytest.fixture
def brig(make_brig):
    """An ordinary user who has never run brig."""
    return make_brig()


@pytest.fixture(scope="module")
def module_brig(make_module_brig):
    """The same, shared by the tests of one file."""
    return make_module_brig()


@pytest.fixture
def model():
    """The scripted model API, on the host's loopback."""
    with harness.ModelApi() as api:
        yield api


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item):
    marker = item.get_closest_marker("deadline")
    with harness.deadline(marker.args[0] if marker else DEADLINE_SECONDS):
        yield


pytest_runtest_setup = pytest_runtest_teardown = pytest_runtest_call


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    """CI has everything that the tests need, so a skip there means that it has lost a test."""
    report = (yield).get_result()
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"no test may be skipped in CI: {report.longrepr}"


pytest_make_collect_report = pytest_runtest_makereport
