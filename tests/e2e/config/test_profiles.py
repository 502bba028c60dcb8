"""`brig profiles` and `brig profile`."""

import json

import jsonschema
import yaml

from harness import REPOSITORY

BUILT_INS = {"antigravity", "ccr", "claude-code", "claude-desktop", "codex", "cursor", "debian",
             "gemini", "grok", "opencode", "ubuntu"}
MINE = "# Mine\nname: mine\nkind: shell\nbuild: debian\nguestHome: /home/me\nmem: 512\ncpus: 1\n"
DIR = ".config/brig"


def sources(brig):
    return {profile["name"]: profile["source"] for profile in brig.json("profiles")["profiles"]}


def test_every_built_in_exports_as_yaml_and_json_that_fit_the_schema(brig):
    schema = json.loads(brig("profile", "schema").stdout)
    published = json.loads((REPOSITORY / "proto/profile.schema.json").read_text())
    assert schema == published, "write `brig profile schema` to proto/profile.schema.json"

    assert set(sources(brig)) >= BUILT_INS
    for name in sources(brig):
        document = yaml.safe_load(brig("export", name).stdout)
        assert document == brig.json("profile", "export", name)
        jsonschema.validate(document, schema)
    assert not jsonschema.Draft7Validator(schema).is_valid({**document, "forwad": []})


def test_the_manual_names_every_field():
    schema = json.loads((REPOSITORY / "proto/profile.schema.json").read_text())
    manual = (REPOSITORY / "docs/profiles.md").read_text()
    assert [field for field in schema["properties"] if f"`{field}`" not in manual] == []


def test_export_saves_a_copy_and_overwrites_only_by_force(brig):
    brig("export", "claude", "work")
    path = brig.home / DIR / "work.yaml"
    assert "\nname: work\n" in path.read_text() and "# The login stays" in path.read_text()
    assert brig.json("export", "claude")["name"] == "claude-code"

    assert "--force" in brig("export", "debian", "work", status=1).stderr
    assert "binary: claude" in path.read_text()
    brig("export", "debian", "work", "--force")
    assert "kind: shell" in path.read_text()
    assert "redirect" in brig("export", "debian", "./out.yaml", status=2).stderr


def test_import_stores_the_bytes_and_keeps_what_it_replaces(brig):
    as_saved = ("\ufeff" + MINE.replace("\n", "\r\n")).encode()
    brig("profile", "import", brig.write("download.txt", as_saved))
    path = brig.home / DIR / "mine.yaml"
    assert path.read_bytes() == as_saved

    refused = brig("profile", "import", "-", input=MINE + "forwad: [A]\n", status=1).stderr
    assert "line 8" in refused and 'did you mean "forward"' in refused
    assert path.read_bytes() == as_saved

    brig("profile", "import", "-", input=MINE)
    assert path.read_text() == MINE
    assert path.with_suffix(".yaml.bak").read_bytes() == as_saved


def test_import_never_writes_over_another_profile(brig):
    other = brig.write(f"{DIR}/mine.yaml", MINE.replace("name: mine", "name: b\naliases: [mine]"))
    assert "another name" in brig("profile", "import", "-", input=MINE, status=1).stderr
    assert "name: b" in other.read_text()


def test_a_file_overrides_a_built_in_until_it_is_removed(brig):
    brig.write(f"{DIR}/anything.yml", MINE.replace("mine", "claude-code"))
    assert "anything.yml (overrides built-in)" in brig("profiles").stdout
    assert brig.json("export", "claude")["guestHome"] == "/home/me"

    brig("profile", "rm", "claude")
    assert sources(brig)["claude-code"] == "built-in"
    assert "built in" in brig("profile", "rm", "claude", status=1).stderr


def test_a_broken_file_stops_only_its_own_profile_and_can_be_edited(brig):
    real = brig.write("dotfiles/mine.yaml", MINE.replace("512", "lots"))
    link = brig.mkdir(DIR) / "mine.yaml"
    link.symlink_to(real)
    listing = brig("profile", "ls")
    assert "mine.yaml: line 6" in listing.stderr and "debian" in listing.stdout
    assert "mine.yaml: line 6" in brig("info", "mine", status=1).stderr
    brig("info", "debian")

    brig("profile", "edit", "mine", env={"EDITOR": "sed -i s/lots/512/"})
    assert link.is_symlink() and real.read_text() == MINE


def test_edit_saves_only_a_valid_change(brig):
    brig.env["TMPDIR"] = drafts = brig.mkdir("drafts with a space")
    assert "nothing changed" in brig("profile", "edit", "debian", env={"EDITOR": "true"}).stdout
    spoil = {"VISUAL": "sed -i s/^cpus:/cpu:/", "EDITOR": "false"}
    refused = brig("profile", "edit", "debian", env=spoil, status=1).stderr
    [draft] = drafts.iterdir()
    assert str(draft) in refused and "\ncpu: 2" in draft.read_text()
    assert sources(brig)["debian"] == "built-in"

    # The first round spoils the file, and the second mends it.
    twice = {"EDITOR": "sed -i -e 's/^cpu: 2/cpus: 1/;t' -e s/^cpus:/cpu:/"}
    terminal = brig.terminal("profile", "edit", "debian", env=twice)
    terminal.expect("Edit it again")
    terminal.sendline("y")
    assert terminal.finish() == 0
    assert brig.json("export", "debian")["cpus"] == 1
