"""The shared suite on the built-in runtime, at both isolation levels, for both kinds of user."""

import contextlib
import os

import pytest

import suite
from harness import Brig, Network


@pytest.fixture(scope="class")
def box(installation, request):
    """With open egress, on a host that has no route out wherever we can make one."""
    with Network() if os.geteuid() == 0 else contextlib.nullcontext() as network, \
            Brig(installation, network=network, **request.cls.how) as brig:
        yield brig.sandbox()


class Everything(suite.Streams, suite.Commands, suite.Terminals, suite.RelayedTerminals,
                 suite.Boundary, suite.Workspace, suite.Persistence):
    pass


class TestContainer(Everything):
    how = {"user": "ordinary", "isolation": "container"}


class TestContainerOfRoot(Everything):
    how = {"user": "root", "isolation": "container"}


class TestVm(Everything):
    how = {"user": "ordinary", "isolation": "vm"}


class TestVmOfRoot(suite.Workspace):
    how = {"user": "root", "isolation": "vm"}
