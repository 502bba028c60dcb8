"""The manual's examples and links. Every example runs, unless NOT_RUN says why it cannot."""

import json
import os
import re

import pytest

from engines import SMALL_IMAGE, Docker, Podman
from harness import deadline, wait_until
from harness.brig import BUILD_VARIABLES, IMAGE_BUILD_SECONDS
from harness.host import cache_lock
from harness.model import KEY
from images import Image, Registry, busybox, cosign, entry, sign
from manual import AGENTS_WORK, PAGES, Provider, Reader, examples

# By a part of the command.
NOT_RUN = {
    "./bootstrap test": "it is this suite",
    ".ci/run": "it runs this suite",
    "./bootstrap bench": "it needs a quiet machine",
    "-max_total_time=600": "it takes ten minutes; `.ci/run fuzzers` is the same, but short",
    "systemctl --user": "it needs a user's own systemd",
    "/etc/apparmor.d/brig": "it changes the host's security policy",
    "cosign verify-blob": "it needs a published release, and Sigstore",
}
# Blocks in these languages are neither commands nor files.
NOT_EXAMPLES = ["", "text", "python"]


def runnable(page):
    return [example for example in examples(page) if example.language not in NOT_EXAMPLES
            and not any(part in example.text for part in NOT_RUN)]


@pytest.fixture(scope="module")
def provider(installation):
    with Provider(installation.root) as provider:
        yield provider


@pytest.fixture
def reader(make_brig, provider, page):
    # ./bootstrap writes in the checkout.
    builds = any("./bootstrap" in example.text for example in runnable(page))
    reader = Reader(make_brig(network=provider.host, user="current" if builds else "ordinary"))
    reader.log_in(provider)
    return reader


# What a page assumes beyond that is in a fixture with the page's name.

@pytest.fixture
def readme(reader):
    reader.words[r" install\b"] = " install ~/.local"
    reader.brig("secret", "create", "gh-token", input=KEY)


@pytest.fixture
def bridges(reader):
    socket = reader.brig.env["SSH_AUTH_SOCK"] = reader.brig.scratch / "agent"
    reader.brig.host_spawn("ssh-agent", "-Da", socket)
    wait_until(socket.exists, "the SSH agent")
    reader.brig("secret", "create", "tracker-token", input=KEY)
    reader.stand_in("npx", "exit 1")


@pytest.fixture
def images(reader, provider):
    brig = reader.brig
    with Registry(provider.host) as registry:
        image = Image(busybox(entry("bin/claude", "#!/bin/sh\n", mode=0o755)))
        registry.push("team/claude:stable", image)
        cosign(brig, "generate-key-pair", "--output-key-prefix=team")
        sign(brig, "team.key", f"{registry.host}/team/claude@{image.digest}")
        reader.words[r"example\.com/"] = f"{registry.host}/"
        yield


@pytest.fixture
def network(reader):
    reader.before["net log"] = lambda: reader.brig(
        "exec", "claude", "--", "curl", "docs.example.com", status=6)


@pytest.fixture
def projects(reader):
    def work():
        reader.project("shell", "claude", "--here", f"{AGENTS_WORK}; git commit -qam Fix")

    def rename():
        reader.project("shell", "claude", "mv notes moved; echo >> moved")
        reader.real += json.loads(reader.project("diff", "claude", "--json").stdout)["changes"]

    reader.brig.mkdir("code/library")
    reader.before = {"brig diff": work, '"hunks"': rename}
    plan = reader.brig.json("info", "claude", "--project", reader.project.root)["plan"]
    reader.words["brig-claude-code-app-[0-9a-f]+"] = plan["sandbox"]


@pytest.fixture
def protocol(reader):
    def provoke_a_question():
        box = reader.brig.sandbox("debian")
        box.spawn("sh", "-c", "echo && exec cat").stdout.readline()
        reader.real.append(reader.brig.request("ensure", agent="debian", options={"mem": 999}))

    reader.real.append(reader.brig.request("net.log", agent="codex"))
    reader.before['"question"'] = provoke_a_question


@pytest.fixture
def receipts(reader):
    def replace_key():
        key = reader.brig.json("receipts", "verify")["keyFile"]
        reader.project.sh(f"cp -p '{key}' old.key")
        reader.brig("receipts", "keygen", "--force")

    def stop():
        box("stop")
        for segment in (reader.brig.state_dir / "receipts").glob("*.jsonl"):
            reader.real += map(json.loads, segment.read_text().splitlines())

    box = reader.brig.sandbox("claude-code")
    reader.before = {"old.key": replace_key, '"seq"': stop}


@pytest.fixture
def secrets(reader):
    reader.stand_in("gh", f"echo {KEY}")
    reader.stand_in("op", f"echo {KEY}")
    reader.project.write({"id_ed25519": KEY})
    reader.brig.env["ANTHROPIC_API_KEY"] = KEY
    reader.before = {"secret save": lambda: reader.brig("create", "claude"),
                     "--from-command": lambda: reader.brig("secret", "delete", "gh-token", "-y")}


SCENES = {"readme", "bridges", "images", "network", "projects", "protocol", "receipts", "secrets"}
# These have a test of their own, on another host.
ELSEWHERE = {"containers", "runtimes"}


@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)
                                  and page.stem not in ELSEWHERE], ids=lambda page: page.name)
def test_the_examples_work(request, reader, page):
    if page.stem.lower() in SCENES:
        request.getfixturevalue(page.stem.lower())
    for example in runnable(page):
        reader.follow(example)
    assert not reader.before, "no example needs these any more"


def page_named(name):
    return next(page for page in PAGES if page.name == name)


@pytest.mark.parametrize("kind", [Podman, Docker], ids=lambda kind: kind.name)
def test_the_examples_of_runtimes_work(installation, kind):
    """Each runs beside the engine that it names, with an image that loads in a moment."""
    with kind(installation) as engine:
        engine.brig.env.update(BRIG_RUNTIME=None, BRIG_RUNTIME_BIN=None, BRIG_NETWORK="offline")
        reader = Reader(engine.brig)
        reader.add_profile(name="claude-code", build=None, image=SMALL_IMAGE)
        reader.words["/opt/docker/bin/docker"] = engine.program
        for example in runnable(page_named("runtimes.md")):
            if ("docker" in example.text) == (kind is Docker):
                reader.follow(example)
        assert len(engine.containers()) == 1


@pytest.mark.deadline(900)
def test_the_examples_of_containers_work(make_brig, provider):
    """Claude takes a minute to start in an emulated VM, so `true` on Debian stands in for it."""
    builder = make_brig(env={name: os.environ.get(name) for name in BUILD_VARIABLES})
    with deadline(IMAGE_BUILD_SECONDS), cache_lock(f"{builder.user.name}-docker"):
        builder("image", "pull", "debian", env={"BRIG_DOCKER": "on"})
    brig = make_brig(network=provider.host, isolation="vm")
    reader = Reader(brig)
    reader.add_profile(name="claude-code")
    reader.project.write({"base.tar": busybox(),
                          "compose.yaml": "services: {web: {image: web, command: 'true'}}"})
    reader.before["docker compose"] = lambda: reader.project(
        "exec", "claude", "--here", "--", "docker", "import", "base.tar", "web")
    Image(busybox()).write_layout(brig, "app", "app")
    reader.stand_in("docker",
                    "skopeo copy --insecure-policy -q oci:$HOME/app docker-archive:/dev/stdout")
    reader.words["^docker run (.*) IMAGE"] = r"brig shell claude --here 'docker run \1 web true'"
    for example in runnable(page_named("containers.md")):
        reader.follow(example)


def test_nothing_is_left_out_for_an_example_that_has_gone():
    texts = [example.text for page in PAGES for example in examples(page)]
    assert [part for part in NOT_RUN if not any(part in text for text in texts)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_example_escapes_in_another_kind_of_block(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)
    indented = re.findall(r"\n\n((?: {4}.*\n)+)", prose)
    unrun = [example.text for example in examples(page) if example.language in NOT_EXAMPLES]
    command = re.compile(r"^ *(\$ )?(sudo|brig|\./bootstrap) [a-z-]+\s", re.M)
    assert list(filter(command.search, indented + unrun)) == [], "fence these as sh or console"


def test_every_flag_that_the_prose_gives_a_command_is_real(module_brig):
    spans = {span for page in PAGES if page.name not in ("reference.md", "CHANGELOG.md")
             for span in re.findall(r"`brig ([a-z][^`\n]*)`", page.read_text())}
    assert len(spans) > 50
    for span in spans:
        own = span.partition(" -- ")[0]
        usage = module_brig("help", "--", *re.match(r"[a-z-]+(?: [a-z]+)?", own)[0].split()).stdout
        flags = re.findall(r"(?<!\w)--[a-z-]+", own)
        assert [flag for flag in flags if flag not in usage + "--help"] == [], span


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text(), "not in the README"
    prose = re.sub(r"`[^`]*`", "", page.read_text())
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists() and (not anchor or anchor in anchors(path)), f"{target}#{anchor}"
