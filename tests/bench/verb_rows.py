"""Every verb, through the command line and the socket, as sandboxes and inputs grow."""

import collections
import re
import statistics

import pytest

from harness import REPOSITORY
from harness.keyring import Keyring
from measure import Trial, command
from tour import AGENT, Size, Tour

SMALL = Size(stored=0, items=1, files=1, value_bytes=40)
LARGE = Size(stored=200, items=250, files=2000, value_bytes=64 * 1024)
MANY = 100
ROUNDS = 3

# Their time is that of another program, or of a package mirror.
NOT_TIMED = {"image build", "code", "zed", "paste-image", "telemetry"}


def through_the_command_line(brig, step):
    # `ports` takes the sandbox before its action.
    verb = step.verb.split()
    words = [verb[0], step.args[0], *verb[1:], *step.args[1:]] if verb[0] == "ports" else [
        *verb, *step.args]
    return command(brig, "brig", *words, cwd=step.cwd)


def through_the_socket(brig, connection, step):
    request = {"op": step.op, "env": brig.environment(), "cwd": str(brig.home / step.cwd),
               **step.fields}

    def run():
        connection.send(request)
        reply = connection.receive_reply()
        assert reply["ok"], (step.verb, reply)
    return run


def time_tour(brig, steps):
    """Each verb's median through the command line, and through the socket."""
    by_command, by_request = collections.defaultdict(list), collections.defaultdict(list)
    with brig.connect() as connection:
        for samples in [by_command, by_request] * ROUNDS:
            for step in steps:
                if callable(step):
                    step()
                elif samples is by_command:
                    samples[step.verb].append(Trial(through_the_command_line(brig, step)).seconds())
                elif step.op:
                    trial = Trial(through_the_socket(brig, connection, step))
                    samples[step.verb].append(trial.seconds())
    return [{verb: statistics.median(seconds) for verb, seconds in samples.items()}
            for samples in (by_command, by_request)]


def time_endings(brig, columns, count):
    """These two end what the tour needs, so each is timed once."""
    def fill():
        for number in range(count):
            brig("create", AGENT, "--name", f"n{number}")

    for verb, op in ("daemon stop", "shutdown"), ("reset", "reset"):
        columns[0][verb] = Trial(command(brig, "brig", *verb.split()), before=fill).seconds()
        fill()
        with brig.connect() as connection:
            columns[1][verb] = Trial(lambda: connection.request(op)).seconds()
        brig("daemon", "stop")


@pytest.mark.deadline(900)
@pytest.mark.parametrize("heading, others, size", [
    ("one sandbox", 0, SMALL), (f"{MANY} running", MANY, SMALL), ("large inputs", 0, LARGE)])
def row_verbs(make_brig, verb_table, monkeypatch, heading, others, size):
    brig = make_brig(user="current", own_store=True, env={"EDITOR": "true", "BRIG_VERIFY": "off"})
    monkeypatch.chdir(brig.home)
    Keyring(brig)
    steps = Tour(brig).steps(size)
    for number in range(others):
        brig("create", AGENT, "--name", f"n{number}")

    columns = time_tour(brig, steps)
    if size is SMALL:
        brig("reset", "--force")
        time_endings(brig, columns, others or 1)
        reference = (REPOSITORY / "docs/reference.md").read_text()
        verbs = re.findall(r"^\| `brig ([a-z -]*[a-z])(?=[ `])", reference, re.M)
        assert set(verbs) - set(columns[0]) == NOT_TIMED
    verb_table.add(heading, *columns)
