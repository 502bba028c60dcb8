"""The real Claude Code behind the real claude-code-router."""

import json

from harness.keyring import claude_login
from harness.model import FINAL_WORDS, PROMPT

CONFIG_FILE = ".claude-code-router/config.json"
CONFIG = """// As the host's own router reads it. It once used $COMMENTED_KEY.
{{
  "HOST": "192.0.2.1",
  "APIKEY": "$ROUTER_KEY",
  "Providers": [{{
    "name": "mock",
    "api_base_url": "http://localhost:{port}/v1/messages",
    "api_key": "{key}",
    "models": ["small"],
    "transformer": {{"use": ["Anthropic"]}},
  }}, {{
    "name": "spare", "api_base_url": "https://example.test/", "api_key": "$SPARE_KEY",
    "models": ["other"],
  }}],
  "Router": {{"default": "mock,small"}},
}}
"""


def keys_seen(model):
    return {request.headers["x-api-key"] for request in model.requests}


def test_a_tool_call_with_only_the_variables_that_the_config_refers_to(make_brig, model):
    brig = make_brig(env={"BRIG_SECRET_STORE": "file"})
    brig.prepare("ccr")
    brig("secret", "create", "claude-credentials", input=claude_login("subscription"))
    brig.write(CONFIG_FILE, CONFIG.format(port=model.port, key="${MOCK_KEY}"))
    project = brig.write("project/.env", "MOCK_KEY=from-dotenv\nDATABASE_KEY=private\n").parent
    names = ("MOCK_KEY", "SPARE_KEY", "ROUTER_KEY", "COMMENTED_KEY", "OTHER_KEY", "GH_TOKEN")
    how = {"cwd": project, "env": dict.fromkeys(names, "from-env")}
    run = ("run", "ccr", "--here", *model.flags, "--danger", "--", "-p", PROMPT)

    assert FINAL_WORDS in brig(*run, **how).stdout
    assert (project / "proof").exists()
    assert keys_seen(model) == {"from-dotenv"}

    script = "test ! -e ~/.claude/.credentials.json && env | grep -e _KEY= -e GH_TOKEN | sort"
    given = brig("exec", "ccr", "--here", "--", "sh", "-c", script, **how).stdout
    assert given.split() == ["MOCK_KEY=from-dotenv", "SPARE_KEY=from-env"]

    # A changed config takes effect at the next run, and a key written in it stays off the disk.
    model.requests.clear()
    brig.write(CONFIG_FILE, CONFIG.format(port=model.port, key="written-key"))
    brig(*run, **how)
    assert keys_seen(model) == {"written-key"}
    brig("stop", "ccr", "--here", **how)
    brig.host("grep", "-rl", "written-key", "brig", "project", status=1)


def test_a_starter_is_written_at_boot_and_not_by_info(brig):
    brig.prepare("ccr")
    assert "refers to OPENROUTER_API_KEY" in brig("info", "ccr").stderr
    assert not (brig.home / CONFIG_FILE).exists()

    box = brig.sandbox("ccr", "--offline", env={"OPENROUTER_API_KEY": "made-up"})
    starter = json.loads((brig.home / CONFIG_FILE).read_text())
    in_guest = json.loads(box.sh(f"cat {CONFIG_FILE}"))
    assert in_guest["Providers"] == starter["Providers"] and in_guest["HOST"] == "127.0.0.1"
    assert box.sh("echo $OPENROUTER_API_KEY") == "made-up"
