"""`brig config push`, and the note that tells an agent of its sandbox."""

import json
import os

import pytest

HOST_FILES = {
    "CLAUDE.md": "Always rhyme.",
    "commands/ship.md": "Ship it.",
    "projects/-work-app/memory/notes.md": "remembered",
    "settings.json": '{"enabledPlugins": {"a@b": true}, "env": {"KEY": "private"}}',
    ".credentials.json": "private",
    "history.jsonl": "private",
    "projects/-work-app/session.jsonl": "private",
    "skills/tool/.env": "private",
    "skills/tool/.git/config": "private",
    "skills/tool/signing.pem": "PRIVATE KEY private",
    "skills/tool/.env.example": "public",
}


@pytest.fixture
def home(brig):
    """The sandbox's ~/.claude, for a user who has one of their own."""
    for path, text in HOST_FILES.items():
        brig.write(f".claude/{path}", text)
    return brig.home / "brig/claude-code/.claude"


def test_configuration_is_copied_and_credentials_and_history_are_not(brig, home):
    brig.write(".claude/skills/tool/run.sh", "true", mode=0o4755)
    brig.write("dotfiles/linked/SKILL.md", "linked")
    (brig.home / ".claude/skills/linked").symlink_to("../../dotfiles/linked")
    (brig.home / ".claude/skills/tool/escape").symlink_to(brig.home / ".claude/.credentials.json")

    assert "add     .claude/CLAUDE.md" in brig("config", "push", "claude", "--dry-run").stdout
    assert not home.parent.exists()

    pushed = brig("config", "push", "claude")
    assert "skills/tool/.env: it looks like a credential" in pushed.stderr
    brig.host("grep", "-Rl", "private", home.parent, status=1)
    assert (home / "skills/linked/SKILL.md").read_text() == "linked"
    assert (home / "skills/tool/.env.example").exists() and not (home / "projects").exists()
    assert (home / "skills/tool/run.sh").stat().st_mode & 0o7777 == 0o755
    assert json.loads((home / "settings.json").read_text()) == {
        "skipDangerousModePermissionPrompt": True, "enabledPlugins": {"a@b": True}}

    brig.write(home / "commands/own.md", "the guest's")
    brig.write(".claude/commands/ship.md", "Ship it twice.")
    again = brig("config", "push", "claude", "--include-memory").stdout.splitlines()
    assert again[:-1] == ["replace .claude/commands/ship.md",
                          "add     .claude/projects/-work-app/memory/notes.md"]
    assert (home / "commands/own.md").exists()


def test_a_link_in_the_workspace_is_not_written_through(brig, home):
    outside = brig.mkdir("outside")
    (brig.mkdir(home) / "commands").symlink_to(outside)
    assert "commands" in brig("config", "push", "claude", status=1).stderr
    assert os.listdir(outside) == []


def test_claude_follows_what_was_pushed_and_knows_its_sandbox(brig, home, model):
    """The plugin is laid out as Claude Code installs one, with the host's paths in its records."""
    plugins = brig.home / ".claude/plugins"
    market, installed = plugins / "marketplaces/b", plugins / "cache/b/a/1.0.0"
    for plugin in (market / "a", installed):
        brig.write(plugin / ".claude-plugin/plugin.json", '{"name": "a", "version": "1.0.0"}')
        brig.write(plugin / "skills/polish/SKILL.md", "---\ndescription: Buffs widgets\n---\n")
    brig.write(market / ".claude-plugin/marketplace.json", json.dumps(
        {"name": "b", "owner": {"name": "c"}, "plugins": [{"name": "a", "source": "./a"}]}))
    brig.write(plugins / "known_marketplaces.json", json.dumps({"b": {
        "source": {"source": "github", "repo": "example/b"}, "installLocation": str(market),
        "lastUpdated": "2027-01-01T00:00:00.000Z"}}))
    brig.write(plugins / "installed_plugins.json", json.dumps({"version": 2, "plugins": {
        "a@b": [{"scope": "user", "installPath": str(installed), "version": "1.0.0"}]}}))

    box = brig.sandbox("claude-code", *model.flags)
    box("config push")
    box.sh("for i in $(seq 600); do grep -qs rhyme .claude/CLAUDE.md && "
           "grep -q a@b .claude/settings.json && exit; sleep 0.1; done; false")
    model.run(brig, "claude-code")
    prompts = json.dumps([request.body for request in model.requests])
    for expected in ("Always rhyme.", "Buffs widgets", "in a brig sandbox", "There is no network."):
        assert expected in prompts
