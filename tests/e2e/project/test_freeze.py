"""A guest is frozen for exactly as long as an apply lasts."""

import subprocess

import pytest

from harness import processes, wait_until
from projects import Project, daemon_killed_during_apply


@pytest.mark.parametrize("isolation", ["container", "vm"])
def test_a_freeze_outlasts_an_attach_and_ends_with_a_killed_daemon(make_brig, isolation):
    brig = make_brig(isolation=isolation)
    project = Project(brig)
    box = project.sandbox("--review")
    box.sh("echo changed >README")
    agent = box.spawn("cat")
    wait_until(lambda: box.session["attached"] == 1, "the agent")

    # A command that a plugin was handed before the apply began.
    handed = brig.request("ensure", agent="debian", attach=True, mode="exec", args=["echo", "ran"],
                          cwd=str(project.root), options={"here": True},
                          env={name: str(value) for name, value in brig.environment().items()})

    with daemon_killed_during_apply(brig, box):
        late = brig.host_spawn(*handed["argv"], env=handed["env"], stdout=subprocess.PIPE)
        wait_until(lambda: processes.read(late.pid, "stat").split()[1:3] == ["(brig-attach)", "S"],
                   "the command to wait")
        with pytest.raises(subprocess.TimeoutExpired):
            late.wait(0.5)

    assert late.communicate()[0] == b"ran\n"
    assert agent.communicate(b"thawed")[0] == b"thawed"
    assert project.read("README") == "read me\n"
