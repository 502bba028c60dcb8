"""Timing things side by side, and the table of results."""

import dataclasses
import os
import shutil
import statistics
import time
from typing import Callable

UNITS = {"s": [(1, "s"), (1e-3, "ms"), (1e-6, "us")], "bytes": [(2**20, "MiB"), (2**10, "KiB")]}
VERDICTS = {True: "met", False: "MISSED"}


def nothing():
    pass


@dataclasses.dataclass(frozen=True)
class Trial:
    """`run` is timed; `before` and `after` surround each run and are not."""
    run: Callable
    before: Callable = nothing
    after: Callable = nothing

    def seconds(self):
        self.before()
        start = time.perf_counter()
        self.run()
        elapsed = time.perf_counter() - start
        self.after()
        return elapsed


def command(brig, *argv, cwd=None, env=None):
    """A function that runs a program in brig's environment with next to no overhead, and drops its
    standard output. `brig` is the "current" user, on the host's own network."""
    assert brig.user.uid == os.geteuid() and not brig.network
    environment = brig.environment(env)
    words = [str(word) for word in argv]
    program = shutil.which(words[0], path=environment["PATH"])
    silence = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in (0, 1)]

    def run():
        os.chdir(brig.home / (cwd or ""))
        pid = os.posix_spawn(program, words, environment, file_actions=silence)
        assert os.waitpid(pid, 0)[1] == 0, f"{words} failed"
    return run


def medians(*trials, runs):
    """Each one's median in seconds, after a run to warm up. They take turns, so that a change in
    the machine's load falls on all alike. A bare function will do for a Trial."""
    trials = [trial if isinstance(trial, Trial) else Trial(trial) for trial in trials]
    rounds = [[trial.seconds() for trial in trials] for _ in range(1 + runs)]
    return [statistics.median(samples) for samples in zip(*rounds[1:])]


def _quantity(value, unit):
    scales = UNITS[unit]
    size, name = next((scale for scale in scales if value >= scale[0]), scales[-1])
    return f"{value / size:.3g} {name}"


def _markdown(headings, rows):
    widths = [max(map(len, column)) for column in zip(headings, *rows)]
    rule = ["-" * width for width in widths]
    return ["| " + " | ".join(map(str.ljust, row, widths)) + " |"
            for row in (headings, rule, *rows)]


class Table:
    HEADINGS = ("What", "brig", "Baseline", "Result", "Target", "Verdict")

    def __init__(self):
        self.rows = []

    def _add_times(self, what, seconds, baseline, baseline_seconds, *judgement):
        self.rows.append((what, _quantity(seconds, "s"),
                          f"{baseline}: {_quantity(baseline_seconds, 's')}", *judgement))

    def faster(self, what, seconds, baseline, baseline_seconds, times):
        """brig should be at least `times` as fast as the baseline."""
        ratio = baseline_seconds / seconds
        self._add_times(what, seconds, baseline, baseline_seconds,
                        f"{ratio:.2f}x as fast", f"at least {times}x", VERDICTS[ratio >= times])

    def within(self, what, seconds, baseline, baseline_seconds, times):
        """brig should take at most `times` as long as the baseline."""
        ratio = seconds / baseline_seconds
        self._add_times(what, seconds, baseline, baseline_seconds,
                        f"{ratio:.2f}x as long", f"at most {times}x", VERDICTS[ratio <= times])

    def note(self, what, seconds, baseline, baseline_seconds, result=""):
        """A figure that has no target."""
        self._add_times(what, seconds, baseline, baseline_seconds, result, "none", "")

    def adds(self, what, seconds, baseline, baseline_seconds):
        """How much longer brig takes than the baseline, with no target."""
        self.note(what, seconds, baseline, baseline_seconds,
                  f"adds {_quantity(seconds - baseline_seconds, 's')}")

    def under(self, what, size_bytes, limit_bytes):
        target = f"under {_quantity(limit_bytes, 'bytes')}"
        self.rows.append((what, _quantity(size_bytes, "bytes"), "", "", target,
                          VERDICTS[size_bytes < limit_bytes]))

    def lines(self):
        return _markdown(self.HEADINGS, self.rows)


class VerbTable:
    """A column for each condition. A cell holds the command's time and then the request's."""

    def __init__(self):
        self.columns = {}

    def add(self, heading, by_command, by_request):
        self.columns[heading] = {
            verb: " / ".join(f"{seconds * 1000:.{1 if seconds < 0.1 else 0}f}"
                             for seconds in (by_command[verb], by_request.get(verb)) if seconds)
            for verb in by_command}

    def lines(self):
        columns = self.columns.values()
        verbs = dict.fromkeys(verb for column in columns for verb in column)
        return _markdown(("Verb", *self.columns),
                         [(f"`{verb}`", *(column.get(verb, "") for column in columns))
                          for verb in verbs])
