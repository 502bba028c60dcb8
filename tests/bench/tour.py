"""A round of brig's verbs that leaves everything as it found it, so that it can be repeated."""

import dataclasses
import hashlib
import json

import images
from harness import free_port
from harness.keyring import claude_login
from projects import Project

AGENT = "bench"


@dataclasses.dataclass(frozen=True)
class Size:
    """`stored` profiles, secrets, projects and images exist, and a verb is given `items` hosts,
    ports or steps, a secret of `value_bytes`, and `files` to copy or compare."""
    stored: int
    items: int
    files: int
    value_bytes: int


@dataclasses.dataclass
class Step:
    """A verb and its arguments, and the request that asks for the same."""
    verb: str
    args: list
    op: str = None
    fields: dict = dataclasses.field(default_factory=dict)
    cwd: str = ""


def on_sandbox(verb, op, *args, cwd="", **fields):
    return Step(verb, [AGENT, *args], op, {"agent": AGENT, **fields}, cwd)


def write_image(brig, name):
    # `ssh-config` only looks for sshd.
    base = images.busybox(images.entry("usr/sbin/sshd", mode=0o755))
    image = images.Image(base, images.layer(images.entry("name", name)))
    image.write_layout(brig, f"images/{name}", "1")
    return f"oci:{brig.home}/images/{name}:1"


def profile_text(name, image):
    return json.dumps({
        "name": name, "binary": "true", "image": image, "guestHome": "/home/agent",
        "mem": 256, "cpus": 1, "hostConfigDir": "~/.agent", "configPaths": ["skills"],
        "secrets": [{"name": "login", "required": False,
                     "sources": [{"from": "file", "path": "~/.agent/login"}]}],
        "files": [{"ref": "secrets.login", "path": ".login/file"}],
        "volumes": [{"kind": "tmpfs", "path": ".login"}]})


class Tour:
    def __init__(self, brig):
        self.brig = brig
        self.image = write_image(brig, AGENT)
        self.project = Project(brig, "project")
        brig("profile", "import", "-", input=profile_text(AGENT, self.image))
        brig.write(".agent/login", claude_login("made-up"))

    def steps(self, size):
        """Each is a Step, or a function that prepares the next."""
        self._store(size.stored)
        return [*self._lifecycle(), *self._review(size), *self._projects(), *self._network(size),
                *self._profiles(size), *self._secrets(size), *self._images(), *self._audit(size),
                *self._others(), self._prepare("rm", AGENT)]

    def _prepare(self, verb, *args, cwd=""):
        return lambda: self.brig(*verb.split(), *args, cwd=cwd)

    def _store(self, count):
        for name in (f"stored{number}" for number in range(count)):
            self.brig("profile", "import", "-", input=profile_text(name, self.image))
            self.brig("secret", "create", name, input="made-up")
            self.brig("init", self.brig.mkdir(f"projects/{name}"))
            self.brig("create", AGENT, "--name", name, "--image", write_image(self.brig, name))
            self.brig("stop", AGENT, "--name", name)

    def _lifecycle(self):
        attach = {"attach": True, "args": ["true"]}
        return [on_sandbox("create", "ensure"), on_sandbox("stop", "stop"), on_sandbox("rm", "rm"),
                self._prepare("create", AGENT),
                on_sandbox("run", "ensure", attach=True),
                on_sandbox("shell", "ensure", "true", mode="shell", **attach),
                on_sandbox("exec", "ensure", "--", "true", mode="exec", **attach),
                on_sandbox("info", "info"), Step("ls", [], "status")]

    def _review(self, size):
        def edit(text):
            script = f"i=0; while [ $((i += 1)) -le {size.files} ]; do echo {text} >>$i; done"
            return self._prepare("exec", AGENT, "--here", "--review", "--", "sh", "-c", script,
                                 cwd="project")

        def here(verb, *args, **fields):
            return on_sandbox(verb, f"review.{verb}", "--here", *args, cwd="project",
                              options={"here": True}, **fields)

        return [edit("kept"), here("diff"), here("apply"),
                edit("dropped"), here("discard", "--yes", confirm=["discard"])]

    def _projects(self):
        settings = "egress: open\n"
        self.brig.write("wide/.brig.yaml", settings)
        digest = hashlib.sha256(settings.encode()).hexdigest()
        return [Step("init", [], "project.init", cwd="new"),
                (self.brig.mkdir("new") / ".brig.yaml").unlink,
                Step("trust", ["--yes"], "project.trust", {"digest": digest}, cwd="wide"),
                Step("projects", [], "project.ls"),
                Step("projects rm", [], "project.rm", cwd="wide")]

    def _network(self, size):
        hosts = [f"host{number}.test" for number in range(size.items)]
        ports = [f"{port}:80" for port in {free_port() for _ in range(size.items // 8 + 1)}]
        return [on_sandbox("net allow", "net.allow", *hosts, hosts=hosts),
                on_sandbox("net deny", "net.deny", *hosts, hosts=hosts),
                on_sandbox("net log", "net.log"),
                on_sandbox("ports add", "ports.add", *ports, ports=ports),
                on_sandbox("ports", "ports.ls"),
                on_sandbox("ports rm", "ports.rm", *ports, ports=ports)]

    def _profiles(self, size):
        text = profile_text("extra", self.image)
        for number in range(size.files):
            self.brig.write(f".agent/skills/{number // 20}/{number}.md", "A skill.\n" * 100)
        return [Step("profiles", [], "profile.ls"), on_sandbox("profile export", "profile.export"),
                Step("profile import", [self.brig.write("extra.yaml", text)], "profile.import",
                     {"text": text}),
                Step("profile edit", ["extra"], "profile.write", {"agent": "extra", "text": text}),
                Step("profile rm", ["extra"], "profile.rm", {"agent": "extra"}),
                Step("profile schema", [], "profile.schema"),
                on_sandbox("config push", "config.push")]

    def _secrets(self, size):
        value = "x" * size.value_bytes
        given = ["one", "--file", self.brig.write("value", value)]
        return [Step("secret create", given, "secret.create", {"secret": "one", "value": value}),
                Step("secret read", ["one"], "secret.read", {"secret": "one"}),
                Step("secret update", given, "secret.update", {"secret": "one", "value": value}),
                Step("secret ls", [], "secret.ls"),
                Step("secret delete", ["one", "--yes"], "secret.delete",
                     {"secret": "one", "confirm": ["delete"]}),
                on_sandbox("secret import", "secret.import"),
                self._prepare("exec", AGENT, "--", "sh", "-c", "echo renewed >.login/file"),
                on_sandbox("secret save", "secret.save"),
                self._prepare("secret delete", "login", "--yes")]

    def _images(self):
        image = write_image(self.brig, "extra")
        return [Step("image pull", [image], "image.pull", {"image": image}),
                Step("image ls", [], "image.ls"),
                Step("image rm", [image], "image.rm", {"images": [image]}),
                self._prepare("image pull", image), Step("image prune", [], "image.prune")]

    def _audit(self, size):
        text = json.dumps({"steps": [{"run": "true"}] * size.items})
        file = str(self.brig.write("runbook.yaml", text))
        approved = {"file": file, "text": text, "approved": True}
        return [on_sandbox("runbook plan", "runbook.plan", file, file=file, text=text),
                on_sandbox("runbook pin", "runbook.pin", file, "--approved", **approved),
                on_sandbox("runbook run", "runbook.run", file, "--approved", **approved),
                Step("log", [], "log"), Step("receipts verify", [], "receipts.verify"),
                Step("receipts keygen", ["--force"], "receipts.keygen", {"force": True})]

    def _others(self):
        return [Step("approve", ["--list"], "approval.ls"), on_sandbox("ssh-config", "ssh.config"),
                Step("doctor", [AGENT], "doctor", {"agent": AGENT}),
                Step("daemon status", [], "version"), Step("completion", ["bash"]),
                Step("version", []), Step("help", [])]
