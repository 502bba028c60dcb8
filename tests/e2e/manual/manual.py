"""The manual's examples, and a stage with all that they take for granted."""

import contextlib
import dataclasses
import json
import re
import shlex
import signal
import ssl
import subprocess

import yaml

from harness import REPOSITORY, ModelApi, Network, need_program
from harness.keyring import claude_login
from harness.model import KEY, PROMPT
from projects import Project

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]

HOST, PROVIDER = "192.0.2.1", "192.0.2.10"
PROVIDER_NAME = "api.anthropic.com"
AGENTS_WORK = "sed -i s/Helo/Hello/ greet.py"

PROJECT_FILES = {
    "greet.py": 'print("Helo")\n',
    "package.json": '{"name": "app", "scripts": {"test": "true"}}',
    "notes": "".join(f"line {number}\n" for number in range(20)),
    "package-lock.json": '{"name": "app", "lockfileVersion": 3, "packages": {"": {}}}',
}
PROFILE_BASICS = {"name": "example", "binary": "true", "build": "debian", "mem": 1024, "cpus": 1,
                  "guestHome": "/home/example",
                  "secrets": [{"name": "gh-token", "required": False}]}
PROFILE_FIELDS = json.loads((REPOSITORY / "proto/profile.schema.json").read_text())["properties"]

COMMAND = r"(?:(?:\\|&&|\|)\n|.)+"

# These run until Ctrl-C.
ENDLESS = re.compile(r"--follow|--watch")
# These would change the image store that all the tests share.
CHANGES_IMAGES = re.compile(r"--image|image (build|rm|prune)")

# What differs from one host or day to the next.
VARYING = [r"\b[0-9a-f]{10,}\b", r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d", r"\b\d+\.\d+\.\d+\b",
           r"\d+ CPUs?"]


@dataclasses.dataclass(frozen=True)
class Example:
    """A command with the output that the page shows for it, or the text of a file."""
    language: str
    text: str
    output: str = ""


def examples(page):
    for language, text in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.M | re.S):
        if language == "sh":
            for command in re.findall(rf"^(?!#){COMMAND}", text, re.M):
                yield Example("sh", command)
        elif language == "console":
            for command, output in re.findall(rf"^\$ ({COMMAND})\n((?:(?!\$ ).*\n)*)", text, re.M):
                yield Example("sh", command, output)
        else:
            yield Example(language, text)


def comparable(output):
    for pattern in VARYING:
        output = re.sub(pattern, "…", output)
    return [" ".join(line.split()) for line in output.splitlines()
            if not line.startswith("NOT ENFORCED")]


def has_shape_of(example, real):
    """Whether each member of the example is in the real value, with the same type."""
    if isinstance(example, dict):
        return isinstance(real, dict) and all(
            key in real and has_shape_of(value, real[key]) for key, value in example.items())
    if isinstance(example, list):
        return isinstance(real, list) and all(
            any(has_shape_of(item, other) for other in real) for item in example)
    return type(example) is type(real)


class Provider(contextlib.ExitStack):
    """A host whose only neighbour is the scripted model API, under the name of Claude's own."""

    def __init__(self, directory):
        super().__init__()
        self.host, outside = self.enter_context(Network()), self.enter_context(Network())
        self.host.link(outside, f"{HOST}/24", f"{PROVIDER}/24")
        self.host.replace_file("/etc/hosts", f"127.0.0.1 localhost\n{PROVIDER} {PROVIDER_NAME}\n")

        self.certificate, key = directory / "provider.pem", directory / "provider.key"
        subprocess.run([need_program("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt",
                        "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=test provider",
                        "-addext", f"subjectAltName=DNS:{PROVIDER_NAME}",
                        "-keyout", key, "-out", self.certificate], check=True, capture_output=True)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self.certificate, key)
        self.model = self.enter_context(
            ModelApi(AGENTS_WORK, address=PROVIDER, port=443, network=outside, tls=tls))


class Reader:
    """Follows a page from top to bottom, in one shell that starts in ~/code/app.

    words:  patterns for what a reader would replace in a command, and what this one writes there
    before: functions to call first, by a part of the example that needs them
    real:   JSON values that brig has made, to compare the page's with
    """

    def __init__(self, brig):
        self.brig = brig
        self.project = Project(brig, files=PROJECT_FILES, untracked={".env": f"TOKEN={KEY}\n"})
        self.words = {"…": KEY, "/home/me": str(brig.home),
                      r"\./bootstrap": shlex.quote(str(REPOSITORY / "bootstrap"))}
        self.before = {}
        self.real = []
        self._shell = {"PWD": self.project.root}
        brig.env["BRIG_SECRET_STORE"] = "file"
        brig.env["PATH"] = f"{brig.mkdir('bin')}:{brig.env['PATH']}"
        self.stand_in("sudo", "echo 'an example may not change the host of the tests'; exit 1")

    def log_in(self, provider):
        self.brig.prepare("claude-code")
        self.brig.env["SSL_CERT_FILE"] = provider.certificate
        self.brig.write(".claude/.credentials.json", claude_login(KEY))
        self.brig("secret", "import", "claude")

    def stand_in(self, program, script):
        """For a program of someone else's that a test cannot use."""
        self.brig.write(f"bin/{program}", f"#!/bin/sh\n{script}\n", 0o755)

    def add_profile(self, **fields):
        self.brig("profile", "import", "-", input=json.dumps({**PROFILE_BASICS, **fields}))

    def follow(self, example):
        for part in [part for part in self.before if part in example.text]:
            self.before.pop(part)()
        {"sh": self._run, "yaml": self._load, "json": self._compare}[example.language](example)

    def _run(self, example):
        command = example.text
        for pattern, replacement in self.words.items():
            command = re.sub(pattern, replacement, command)
        if CHANGES_IMAGES.search(command):
            self.brig("daemon", "stop")
            self.brig.env["BRIG_IMAGE_STORE"] = self._shell["BRIG_IMAGE_STORE"] = None
        how = {"env": self._shell, "cwd": self._shell["PWD"]}
        if ENDLESS.search(command):
            terminal = self.brig.host_terminal("bash", "-c", command, **how)
            terminal.expect("\n")
            terminal.sendintr()
            assert terminal.finish() == 128 + signal.SIGINT, terminal.transcript
            return

        # The input is the agent's prompt, or a secret's value. -e alone would forgive `false && x`.
        state = self.brig.scratch / "shell"
        script = f"exec 2>&1\n{command}\ntest $? = 0\nenv -0 > {shlex.quote(str(state))}"
        output = self.brig.host("bash", "-eo", "pipefail", "-c", script, input=PROMPT, **how).stdout
        self._shell = dict(entry.split("=", 1) for entry in state.read_text().split("\0")[:-1])
        if example.output:
            output = output.replace(str(self.brig.home), "/home/me")
            assert comparable(output) == comparable(example.output), f"$ {command}\n{output}"

    def _load(self, example):
        """Puts it where its keys say that it belongs, and has brig read it there."""
        fields = yaml.safe_load(example.text)
        if "steps" in fields:
            self.project.write({"check.yaml": example.text})
            self.project("runbook", "plan", "debian", "check.yaml")
        elif "servers" in fields:
            self.brig.write(".config/brig/settings/mcp.yaml", example.text)
            self.brig("create", "debian", "--mcp", fields["servers"][0]["name"])
        elif "name" in fields:
            self.project.write({f"{fields['name']}.yaml": example.text})
            self.project("profile", "import", f"{fields['name']}.yaml")
        elif fields.keys() <= PROFILE_FIELDS.keys():
            self.add_profile(**fields)
        else:
            self._load_settings(example.text, fields)

    def _load_settings(self, text, fields):
        path = self.project.root / ".brig.yaml"
        if text.startswith("# ~/"):
            path = text.split()[1].removeprefix("~/")
        path = self.brig.write(path, text)
        if path.name == ".brig.yaml":
            self.project("trust", "--yes")
        settings = json.loads(self.project("info", "debian", "--json").stdout)["settings"]
        assert fields.keys() <= {row["key"] for row in settings if path.name in row["source"]}

    def _compare(self, example):
        """A request is sent. Anything else must look like one of the values in `real`."""
        for text in re.split(r"\n(?=\{)", example.text):
            value = json.loads(text)
            if "op" in value:
                env = {**self.brig.environment(), **value.get("env", {})}
                reply = self.brig.request(**{**value, "env": env})
                assert reply["ok"], reply
                self.real.append(reply)
            else:
                assert any(has_shape_of(value, real) for real in self.real), self.real
