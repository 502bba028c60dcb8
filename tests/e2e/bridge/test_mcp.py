"""--mcp, with the protocol's reference server on the host."""

import http.server
import json
import re
import socket
import subprocess

import pytest

from harness import Network, Server, need_program, processes, wait_until
from harness.host import CACHE_DIR, cache_lock
from harness.model import ENDPOINTS
from profiles import shell_profile

PACKAGE = "@modelcontextprotocol/server-everything"
VERSION = "2026.8.31"
SLOW_TOOL = "trigger-long-running-operation"
TOKEN = "a-made-up-token"
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {"roots": {}},
         "clientInfo": {"name": "test", "version": "1"}}


@pytest.fixture(scope="module")
def reference():
    """The command that starts it."""
    prefix = CACHE_DIR / f"mcp-reference-{VERSION}"
    script = prefix / "node_modules" / PACKAGE / "dist/index.js"
    with cache_lock("mcp-reference"):
        if not script.exists():
            subprocess.run([need_program("npm"), "install", "--ignore-scripts", "--no-audit",
                            "--prefix", prefix, f"{PACKAGE}@{VERSION}"], check=True, umask=0o022)
    # Debian 12's Node has no global `crypto` without this.
    return [need_program("node"), "--experimental-global-webcrypto", str(script)]


def define(brig, *servers):
    return brig.write(".config/brig/settings/mcp.yaml", json.dumps({"servers": servers}, indent=1))


class Client:
    """An MCP client in the guest."""

    def __init__(self, box, server="ref"):
        self.process = box.spawn("brig-guest", "mcp", server)
        self.greeting = self.ask("initialize", HELLO)
        self.send({"jsonrpc": "2.0", "method": "notifications/initialized"})

    def send(self, message):
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    def ask(self, method, params):
        self.send({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        return next(reply for reply in map(json.loads, self.process.stdout) if "id" in reply)

    def tools(self):
        return sorted(tool["name"] for tool in self.ask("tools/list", {})["result"]["tools"])

    def call(self, tool, **arguments):
        """The tool's text, or the error's."""
        reply = self.ask("tools/call", {"name": tool, "arguments": arguments})
        return reply["error"]["message"] if "error" in reply else (
            reply["result"]["content"][0]["text"])

    def close(self):
        """Ends its input, and gives what the server still had to say."""
        return self.process.communicate()[0]


@pytest.fixture(scope="module")
def box(module_brig, reference):
    define(module_brig, {"name": "ref", "command": reference, "tools": []})
    return module_brig.sandbox("debian", "--mcp", "ref", "--mcp", "ref", "--offline",
                               env={"BRIG_SECRET_STORE": "file"})


def test_claude_code_calls_an_allowed_tool_and_sees_no_other(brig, model, reference, monkeypatch):
    script = ENDPOINTS["/v1/messages"]

    def call_echo(body, command):
        events = script(body, command)
        if events[1]["content_block"]["type"] == "tool_use":
            events[1]["content_block"]["name"] = "mcp__ref__echo"
            events[2]["delta"]["partial_json"] = json.dumps({"message": "from the guest"})
        return events

    monkeypatch.setitem(ENDPOINTS, "/v1/messages", call_echo)
    define(brig, {"name": "ref", "command": reference, "tools": ["echo"]})
    assert "MCP: ref" in model.run(brig, "claude-code", "--mcp", "ref").stderr

    assert "Echo: from the guest" in json.dumps(model.requests[-1].body["messages"])
    shown = json.dumps([request.body for request in model.requests])
    assert set(re.findall(r"mcp__ref__[\w-]+", shown)) == {"mcp__ref__echo"}
    assert "allow ref echo" in brig("log", "claude-code").stdout


@pytest.mark.parametrize("profile, state", [
    ("codex", "enabled"), ("gemini", "- Connected"), ("opencode", "connected")])
def test_other_agents_are_configured(brig, model, reference, profile, state):
    define(brig, {"name": "ref", "command": reference, "tools": ["echo"]})
    brig.prepare(profile)
    listing = brig("run", profile, "--offline", "--mcp", "ref", "--", "mcp", "list",
                   env=model.env(profile))
    assert state in listing.stdout + listing.stderr


def test_a_root_profiles_configuration_is_roots(brig):
    define(brig, {"name": "ref", "command": ["true"], "tools": []})
    shell_profile(brig, "rooted", guestHome="/root/work", kind="agent", binary="true", mcpFile=True,
                  mcpEntry="{name}", mcpConfig="{entries}", mcpArgs=["{config}"])
    box = brig.sandbox("rooted", "--mcp", "ref", "--offline")
    assert box.sh("cd /run/brig; stat -c %u:%g . brig-mcp mcp-config.json | uniq") == "0:0"


def test_the_lists_are_enforced_and_a_change_applies_at_once(box, reference):
    define(box.brig, {"name": "ref", "command": reference, "tools": ["echo", "get-s*"]})
    client = Client(box)
    assert set(client.greeting["result"]["capabilities"]) == {"tools", "logging"}
    assert client.tools() == ["echo", "get-structured-content", "get-sum"]
    assert client.call("get-env") == "brig does not allow this tool"
    assert "error" in client.ask("resources/list", {})
    assert client.call("echo", message="x" * 500_000) == "Echo: " + "x" * 500_000
    assert "deny ref get-env" in box("log").stdout

    define(box.brig, {"name": "ref", "command": reference, "tools": ["get-sum"],
                      "also": ["resources"]})
    box.exec("true")
    box.brig.kill_daemon()
    assert client.call("echo", message="hello") == "brig does not allow this tool"
    assert client.ask("resources/list", {})["result"]["resources"]
    client.close()
    assert "no such server" in Client(box, "other").greeting["error"]["message"]


def test_credentials_stay_on_the_host(box, reference):
    box.brig("secret", "create", "token", input=TOKEN, env={"BRIG_SECRET_STORE": "file"})
    define(box.brig, {"name": "ref", "command": reference, "tools": ["*"], "env": [
        {"name": "TOKEN", "ref": "secrets.token"}, {"name": "MODE", "value": "plain text"}]})
    box.exec("true", env={"UNRELATED": "of the caller's"})
    client = Client(box)
    env = json.loads(client.call("get-env"))
    assert (env["TOKEN"], env["MODE"]) == ("[withheld]", "plain text") and "UNRELATED" not in env
    assert TOKEN not in box.sh("env") + box("info").stdout + box("log", "--json").stdout

    box.brig("secret", "delete", "token", "-y", env={"BRIG_SECRET_STORE": "file"})
    assert "the secret token is missing" in box.exec("true", status=125).stderr
    assert "no such server" in client.call("get-env")
    client.close()


@pytest.fixture
def network():
    """The reference server listens on every address, so it gets a host of its own."""
    with Network() as host:
        yield host


def serve_http(brig, reference, transport, port):
    def listens():
        with brig.network.entered(), socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    brig.host_spawn(*reference, transport, env={"PORT": port})
    wait_until(listens, "the server to listen")
    return f"http://127.0.0.1:{port}"


def test_a_toolhive_group_with_both_http_transports(network, make_brig, reference):
    """thv is not packaged, so a script prints what its source says that it prints."""
    brig = make_brig(network=network)
    listing = json.dumps([
        {"name": "new", "url": serve_http(brig, reference, "streamableHttp", 8001) + "/mcp"},
        {"name": "old", "url": serve_http(brig, reference, "sse", 8002) + "/sse#old"}])
    thv = brig.write("bin/thv", (
        f"#!/bin/sh\n[ \"$*\" = 'list --format json --group=team' ] && echo '{listing}'\n"), 0o755)
    define(brig, {"name": "ref", "toolhive": "team", "tools": ["echo", SLOW_TOOL]})
    box = brig.sandbox("debian", "--mcp", "ref", env={"PATH": f"{thv.parent}:{brig.env['PATH']}"})
    for name in "new", "old":
        client = Client(box, name)
        assert client.tools() == ["echo", SLOW_TOOL]
        assert client.call("echo", message=name) == f"Echo: {name}"
        client.send({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {
            "name": SLOW_TOOL, "arguments": {"duration": 0.2, "steps": 1}}})
        assert b"operation completed" in client.close()


def test_an_http_server_gets_its_headers_and_no_redirect_or_proxy_does(box):
    seen = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            seen.append((self.path, self.headers["Authorization"]))
            self.send_response(307)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with Server(Handler) as server:
        header = {"name": "Authorization", "prefix": "Bearer ", "ref": "env.TOKEN"}
        define(box.brig, {"name": "ref", "url": f"http://127.0.0.1:{server.port}/mcp",
                          "tools": ["*"], "headers": [header]})
        box.exec("true", env={"TOKEN": TOKEN, "http_proxy": f"http://127.0.0.1:{server.port}"})
        client = Client(box)
        client.close()
    assert "HTTP status 307" in client.greeting["error"]["message"]
    assert set(seen) == {("/mcp", f"Bearer {TOKEN}")}


def test_a_failed_server_leaves_its_words_on_the_host(box):
    define(box.brig, {"name": "ref", "command": ["sh", "-c", "echo no database >&2; exit 3"],
                      "tools": []})
    assert box.exec("brig-guest", "mcp", "ref").stdout == ""
    log = box("log").stdout.rpartition("failed ref; see ")[2].splitlines()[0]
    assert box.brig.host("cat", log).stdout == "no database\n"


def test_a_message_past_the_limit_ends_the_session(box, reference):
    define(box.brig, {"name": "ref", "command": reference, "tools": ["*"]})
    reply = box.sh("head -c 2000000 /dev/zero | tr '\\0' x | brig-guest mcp ref")
    assert "brig's limit" in json.loads(reply)["error"]["message"]


@pytest.mark.parametrize("server, words", [
    ({"name": "reff", "command": ["true"], "tools": []}, "did you mean"),
    ({"name": "ref", "command": ["true"]}, "line 3: ref needs tools"),
    ({"name": "ref", "command": ["true"], "tool": []}, "did you mean"),
    ({"name": "ref", "tools": []}, "one of command, url and toolhive"),
    ({"name": "ref", "command": ["no-such-program"], "tools": []}, "no-such-program"),
    ({"name": "ref", "command": ["true"], "tools": [], "env": [{"name": "A", "ref": "env.B"}]},
     "B is not set"),
])
def test_a_bad_definition_boots_nothing(brig, server, words):
    define(brig, server)
    assert words in brig("create", "debian", "--mcp", "ref", status=1).stderr
    assert brig.json("ls")["sessions"] == []


def test_a_vm_is_served_and_its_servers_end_with_it(make_brig, reference):
    brig = make_brig(isolation="vm")
    define(brig, {"name": "ref", "tools": ["echo"], "command": [
        "sh", "-c", 'sleep 3600 & echo $! > child; exec "$@"', "sh", *reference]})
    box = brig.sandbox("debian", "--mcp", "ref")
    assert Client(box).call("echo", message="hello") == "Echo: hello"
    box("stop")
    child = int((brig.home / "child").read_text())
    wait_until(lambda: not processes.is_alive(child), "the server's child to end")
