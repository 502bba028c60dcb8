"""A host whose only neighbour is the tests' own internet, and sandboxes on it."""

import contextlib

import pytest

from harness import Brig
from internet import Internet, isolation_env, write_profile


@pytest.fixture(scope="module")
def internet():
    with Internet() as world:
        yield world


@pytest.fixture(scope="module")
def brig(installation, internet):
    with Brig(installation, network=internet.host, env=internet.env) as brig:
        write_profile(brig, "agent", egressHosts=["provider.test"], loginHosts=["login.test"])
        yield brig


@pytest.fixture
def boot(brig):
    """Boots sandboxes that last for one test."""
    with contextlib.ExitStack() as stack:
        def sandbox(*flags, name="test", **how):
            box = brig.sandbox("agent", *flags, name=name, **how)
            stack.callback(box, "rm")
            return box
        yield sandbox


@pytest.fixture(params=["container", "vm"])
def boot_each(request, boot, brig):
    """The same, once at each isolation level."""
    env = isolation_env(brig, request.param)
    return lambda *flags, **how: boot(*flags, env=env, **how)
