"""The real agents under `brig run`, offline, against the scripted model API."""

import re

import pytest

from harness import AGENTS, REPOSITORY, model as script


def assert_agent_wrote_proof(brig, profile):
    proof = brig.home / "brig" / profile / "proof"
    assert proof.read_text() == "made by the agent\n"
    assert proof.stat().st_uid == brig.user.uid


@pytest.mark.parametrize("profile", AGENTS)
def test_an_agent_runs_a_shell_command(brig, model, profile):
    assert script.FINAL_WORDS in model.run(brig, profile).stdout
    assert_agent_wrote_proof(brig, profile)


@pytest.mark.parametrize("how", [{"user": "root"}, {"isolation": "vm"}], ids=["of-root", "vm"])
def test_claude_runs_a_shell_command_in_other_sandboxes(make_brig, model, how):
    brig = make_brig(**how)
    assert script.FINAL_WORDS in model.run(brig, "claude-code").stdout
    assert_agent_wrote_proof(brig, "claude-code")


def test_claudes_tui_starts_at_its_prompt(brig, model):
    brig.prepare("claude-code")
    terminal = brig.terminal("run", "claude", *model.flags, "--danger",
                             env=model.env("claude-code"), size=(40, 120))
    terminal.wait_for_screen("bypass permissions on")
    terminal.send(script.PROMPT)
    terminal.wait_for_screen(script.PROMPT)
    terminal.send("\r")
    terminal.wait_for_screen(script.FINAL_WORDS)
    assert_agent_wrote_proof(brig, "claude-code")

    terminal.send("/exit")
    terminal.wait_for_screen("/exit")
    terminal.send("\r")
    assert terminal.finish() == 0


def test_bootstrap_prints_claudes_version_and_nothing_else(make_brig):
    brig = make_brig(user="current")
    brig.prepare("claude-code")
    result = brig.host(REPOSITORY / "bootstrap", "run", "claude", "--offline", "--", "--version")
    assert re.fullmatch(r"\d+\.\d+\.\d+ \(Claude Code\)\n", result.stdout)
    assert "brig-claude-code" in result.stderr
