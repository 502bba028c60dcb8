"""The real agents, with made-up logins, against the scripted model API."""

import json

import pexpect
import pytest

from harness import wait_until
from harness.keyring import Keyring, claude_login
from harness.model import FINAL_WORDS, PROMPT

LOGIN_FILE = ".claude/.credentials.json"


@pytest.fixture
def user(brig):
    brig.prepare("claude-code")
    Keyring(brig)
    return brig


def bearer_tokens(model):
    assert not any("x-api-key" in request.headers for request in model.requests)
    return {request.headers["authorization"] for request in model.requests}


def log_in(box, token):
    box.sh(f"cat > {LOGIN_FILE}", input=claude_login(token))


def test_claude_uses_an_imported_login_and_not_the_hosts_api_key(user, model):
    assert "not logged in" in user("info", "claude").stdout
    user.write(LOGIN_FILE, claude_login("imported"))
    user("secret", "import", "claude")
    assert "logged in with claude-credentials" in user("info", "claude").stdout

    forwarded = model.env("claude-code", login=False)["BRIG_FORWARD_ENV"] + " ANTHROPIC_API_KEY"
    result = model.run(user, "claude-code", login=False,
                       env={"ANTHROPIC_API_KEY": "billed", "BRIG_FORWARD_ENV": forwarded})
    assert FINAL_WORDS in result.stdout and "ANTHROPIC_API_KEY was not forwarded" in result.stderr
    assert bearer_tokens(model) == {"Bearer imported"}
    assert not (user.home / "brig/claude-code" / LOGIN_FILE).exists()


def test_a_login_made_inside_ends_with_stop_unless_it_is_saved(user, model):
    box = user.sandbox("claude-code", *model.flags)
    assert "no login to save" in box("secret save", status=1).stderr
    log_in(box, "forgotten")
    assert "until the sandbox stops" in box("info").stdout
    box("stop")
    assert "is stopped" in box("secret save", status=1).stderr
    box.exec("test", "-e", LOGIN_FILE, status=1)

    log_in(box, "kept")
    box("secret save")
    log_in(box, "refreshed")
    assert "refreshed" in box.sh(f"cat {LOGIN_FILE}")
    for verb in ("stop", "rm"):
        box(verb)
        assert "kept" in box.sh(f"cat {LOGIN_FILE}")

    model.run(user, "claude-code", "--name", "other", login=False)
    assert bearer_tokens(model) == {"Bearer kept"}


# The arguments that open each one's full-screen interface on a first prompt, and its history.
INTERFACES = {
    "codex": (["-c", "openai_base_url={url}/v1", PROMPT], ".codex/sessions"),
    "gemini": (["--model", "gemini-2.5-flash", "-i", PROMPT], ".gemini/tmp"),
    "opencode": (["--model", "anthropic/claude-sonnet-4-5", "--prompt", PROMPT],
                 ".local/share/opencode/storage"),
}


@pytest.mark.parametrize("profile", INTERFACES)
def test_no_first_run_screen_is_in_the_way_and_history_persists(make_brig, model, profile):
    brig = make_brig(env={"BRIG_SECRET_STORE": "file"})
    brig.write(".codex/auth.json", '{"auth_mode": "apikey", "OPENAI_API_KEY": "imported"}')
    brig("secret", "import", "codex")
    env = model.env(profile, login=profile != "codex")
    box = brig.sandbox(profile, *model.flags, env=env)

    args, history = INTERFACES[profile]
    terminal = brig.terminal("run", profile, "--danger", "--",
                             *(word.format(url=model.url) for word in args), env=env)

    def has_run_the_tool():
        # The agent stalls unless its terminal is read.
        terminal.expect(pexpect.TIMEOUT, timeout=0.1)
        return (box.workspace / "proof").exists()

    wait_until(has_run_the_tool, "the tool call, with no key pressed", seconds=180)
    assert "in a brig sandbox" in json.dumps([request.body for request in model.requests])
    wait_until(lambda: any(path.is_file() for path in (box.workspace / history).rglob("*")),
               "the history to reach the workspace")
