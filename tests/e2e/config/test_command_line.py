"""Words, flags and settings, none of which needs a boot."""

import json
import subprocess

import pytest

from harness import REPOSITORY

CONFIG = ".config/brig/settings/config.yaml"
REFERENCE = REPOSITORY / "docs" / "reference.md"

MISTAKES = [
    ("stpo debian", 2, 'did you mean "stop"'),
    ("env", 2, 'did you mean "info"'),
    ("template", 2, 'did you mean "profile"'),
    ("secret craete x", 2, 'did you mean "create"'),
    ("stop", 2, "AGENT is missing"),
    ("ls extra", 2, "too many arguments"),
    ("info debian --ofline", 2, "did you mean --offline"),
    ("info debian --name", 2, "a value is missing"),
    ("info debian --name --offline", 2, "a value is missing"),
    ("rm debian --name=", 2, "--name is empty"),
    ("info debian -m lots", 2, '--memory: "lots" is not a whole number'),
    ("info debian --network none", 2, "shared, isolated, offline"),
    ("info cladue", 1, "claude"),
    ("info debian -w ~", 1, "home"),
    ("info debian -w /etc", 1, "/etc"),
    ("run cladue", 125, "claude"),
    ("exec debian", 125, "needs a command"),
    ("exec debian --ofline true", 125, "did you mean --offline"),
]


@pytest.mark.parametrize("line, status, words", MISTAKES)
def test_a_mistake_names_its_cause(module_brig, line, status, words):
    result = module_brig(*line.split(), status=status)
    assert words in result.stderr and result.stdout == ""


def test_an_agent_gets_every_word_from_the_first_that_is_not_brigs(brig):
    brig.write(".config/brig/echo.yaml", "{name: echo, binary: printf, args: ['[%s]'], "
               "build: debian, guestHome: /home/e, mem: 256, cpus: 1}")
    brig.prepare("debian")

    def received(*words):
        return brig("run", "--offline", "echo", *words).stdout

    assert received("-m", "256", "-p", "a b", "--name", "x", "--") == "[-p][a b][--name][x][--]"
    assert received("--cpus=1", "--", "--offline", "", "\udcff") == "[--offline][][\udcff]"
    assert received("--help") == "[--help]"


def test_a_flag_of_brigs_that_goes_to_the_agent_is_pointed_out(module_brig):
    def warnings(*words):
        return module_brig("run", "absent", *words, status=125).stderr.count("goes to the agent")

    assert warnings("--ofline") == warnings("-p", "hi", "--egress=locked") == 1
    assert warnings("--help", "--model", "--mcp-config") == warnings("--", "--offline") == 0


def memory_setting(brig, *flags, **how):
    settings = brig.json("info", "claude", *flags, **how)["settings"]
    return next((row["value"], row["source"]) for row in settings if row["key"] == "mem")


def test_each_source_beats_those_after_it(brig):
    assert memory_setting(brig) == (4096, "profile")
    brig.write(CONFIG, "mem: 600\n")
    assert memory_setting(brig) == (600, "config.yaml")
    project = {"cwd": brig.write("app/.brig.yaml", "mem: 500\n").parent}
    assert memory_setting(brig, **project) == (500, ".brig.yaml")
    brig.sandbox("claude-code", "-m", "400", "--offline", **project)
    assert memory_setting(brig, **project) == (400, "remembered")
    env = {"BRIG_MEM": 300}
    assert memory_setting(brig, env=env, **project) == (300, "variable")
    env["BRIG_CLAUDE_CODE_MEM"] = 200
    assert memory_setting(brig, env=env, **project) == (200, "profile variable")
    assert memory_setting(brig, "-m", "100", env=env, **project) == (100, "flag")
    shown = brig("info", "claude", "--settings").stdout
    assert ["mem", "config.yaml", "600"] in [line.split() for line in shown.splitlines()]


def test_the_settings_file_is_read_as_people_save_it(brig):
    brig.write(CONFIG, b"\xef\xbb\xbf# mine\r\n\r\nNetwork: Offline  \r\nallow-host:\r\n")
    assert brig.json("info", "debian")["plan"]["network"]["mode"] == "offline"
    brig.write(CONFIG, "mem: 100\nnetwrok: offline\n")
    assert f'{CONFIG}: line 2: unknown setting "netwrok"' in brig("info", "debian", status=1).stderr


@pytest.mark.parametrize("word", ["never", "n", "none", "disabled"])
def test_a_switch_takes_no_word_that_only_looks_like_off(brig, word):
    brig.write(".config/brig/settings/config.yaml", f"danger: {word}\n")
    assert f'line 1: danger: "{word}" is neither on nor off' in brig(
        "info", "claude", status=1).stderr


def test_a_path_in_an_error_cannot_start_a_line(module_brig):
    errors = module_brig("info", "debian", "-w", "/etc/a\nbrig: forged", status=1).stderr
    assert "forged" in errors and "\nbrig:" not in errors


def test_a_retired_variable_names_its_replacement(module_brig):
    result = module_brig("info", "debian", env={"BRIG_CREDENTIALS_CMD": "true"}, status=1)
    assert "--from-command" in result.stderr


def test_name_and_workspace_take_the_slug(module_brig):
    env = {"BRIG_NAME": "brig-mine", "BRIG_WORKSPACE": "~/work"}
    plan = module_brig.json("info", "debian", "-n", "Two", env=env)["plan"]
    assert plan["sandbox"] == "brig-mine-two"
    assert plan["workspace"] == str(module_brig.home / "work-two")
    assert "brig-" in module_brig("info", "debian", env={"BRIG_NAME": "x"}, status=1).stderr


def test_colour_is_for_terminals_without_no_color(module_brig):
    for no_color, is_coloured in (None, True), ("1", False):
        terminal = module_brig.terminal("info", "debian", env={"NO_COLOR": no_color})
        assert terminal.finish() == 0
        assert ("\x1b[" in terminal.transcript) == is_coloured


def test_output_that_cannot_be_written_is_a_failure(module_brig):
    with open("/dev/full", "wb") as full:
        assert "cannot write" in module_brig("help", stdout=full, status=1).stderr


def test_help_starts_no_daemon(brig):
    assert "--egress open|standard|locked" in brig("help", "run").stdout
    assert brig("run", "--help").stdout == brig("help", "run").stdout
    assert "brig secret create" in brig("secret", "--help").stdout
    assert not brig.state_dir.exists()


def test_help_fits_a_small_terminal(module_brig):
    for words, status in ([], 2), (["help", "run"], 0):
        terminal = module_brig.terminal(*words, size=(24, 80), env={"NO_COLOR": "1"})
        assert terminal.finish() == status
        lines = terminal.transcript.splitlines()
        assert max(map(len, lines)) <= 80 and (words or len(lines) < 24)
    assert lines[0] == "brig run AGENT [FLAGS] [ARGS...]"


def test_a_secret_is_not_asked_for_when_it_cannot_be_stored(module_brig):
    terminal = module_brig.terminal("secret", "create", "token")
    assert terminal.finish() == 1
    assert "no keyring" in terminal.transcript and "Value" not in terminal.transcript


def test_the_reference_is_made_from_the_tables(module_brig):
    assert module_brig("__reference", "markdown").stdout == REFERENCE.read_text(), \
        "run: build/bin/brig __reference markdown > docs/reference.md"
    page = subprocess.run(["groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=120n"], text=True,
                          input=module_brig("__reference", "man").stdout, capture_output=True,
                          check=True)
    assert page.stderr == "" and "--allow-host HOST" in page.stdout


COMPLETION_SET_UP = {
    "bash": (["bash", "--norc"], 'eval "$(brig completion bash)"'),
    "zsh": (["zsh", "-f"], 'autoload compinit; compinit -u -D; eval "$(brig completion zsh)"'),
    "fish": (["fish", "--no-config"], "brig completion fish | source"),
}


@pytest.fixture(scope="module")
def named_sandbox(module_brig):
    return module_brig.sandbox(name="feature")


@pytest.mark.parametrize("shell", COMPLETION_SET_UP)
def test_completion_knows_verbs_profiles_values_and_names(module_brig, named_sandbox, shell):
    argv, set_up = COMPLETION_SET_UP[shell]
    terminal = module_brig.host_terminal(*argv, size=(24, 300))
    terminal.sendline(set_up + "; expr 600 + 54")
    terminal.wait_for_screen("654")
    for typed, completed in [("brig inf", "brig info"), ("debi", "info debian"),
                             ("--egre", "debian --egress"), ("lo", "--egress locked"),
                             ("--name fea", "--name feature"),
                             ("--publish 80:80 --network=of", "--network=offline"),
                             ("--name=", "--name=feature"), ("--mount=/et", "--mount=/etc/")]:
        terminal.send(typed + "\t")
        terminal.wait_for_screen(completed)


def test_completion_knows_secrets_and_actions(brig):
    brig.env["BRIG_SECRET_STORE"] = "file"
    brig("secret", "create", "token", input="made-up")
    assert brig("__complete", "--", "secret", "read", "").stdout == "token\n"
    assert brig("__complete", "--", "ports", "debian", "").stdout == "add\nrm\n"


def test_ls_spares_columns_only_on_a_narrow_terminal(module_brig, named_sandbox):
    terminal = module_brig.terminal("ls", size=(24, 80), env={"NO_COLOR": "1"})
    assert terminal.finish() == 0
    assert max(map(len, terminal.transcript.splitlines())) <= 80
    assert "~/brig/debian-feature" in terminal.transcript
    piped = module_brig("ls").stdout
    assert "AGENT" in piped and f"{module_brig.home}/brig/debian-feature" in piped


def test_stop_names_the_sandbox(module_brig):
    assert module_brig.sandbox()("stop").stdout == "brig-debian is stopped\n"


@pytest.mark.parametrize("variable, right", [
    ("BRIG_OFFLINE", "BRIG_NETWORK=offline"),
    ("BRIG_CLAUDE_NETWORK", "BRIG_CLAUDE_CODE_NETWORK"),
])
def test_a_variable_that_only_looks_like_a_setting_is_pointed_out(module_brig, variable, right):
    assert f"use {right}" in module_brig("info", "claude", env={variable: "offline"}).stderr
    assert module_brig("info", "claude", env={"BRIG_CLAUDE_CODE_NETWORK": "offline"}).stderr == ""


def test_a_settings_file_that_went_astray_is_not_taken_for_none(brig):
    misnamed = brig.write(CONFIG.replace(".yaml", ".yml"), "network: offline")
    assert "rename it to config.yaml" in brig("info", "debian", status=1).stderr
    misnamed.unlink()
    (brig.home / CONFIG).symlink_to("moved")
    assert "config.yaml is a link to nothing" in brig("info", "debian", status=1).stderr


def test_an_environment_past_the_limit_is_refused(module_brig):
    crowd = {f"V{number}": "x" for number in range(5000)}
    assert "more than 4096 variables" in module_brig("ls", env=crowd, status=1).stderr


def test_json_output_cannot_drive_a_terminal(module_brig):
    name = "a\x9b2J\xa0"
    output = module_brig("info", "debian", "-w", name, "--json").stdout
    assert "\x9b" not in output and json.loads(output)["plan"]["workspace"].endswith(name)
