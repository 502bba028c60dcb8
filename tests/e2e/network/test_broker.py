"""Credentials that stay on the host, against the tests' own internet."""

import base64
import hashlib
import os
import signal
import subprocess
import threading

import pytest

from harness import Brig, ModelApi, processes, wait_until
from internet import MODEL, PROXY_LOGIN, PROXY_PORT, isolation_env, reached, write_profile

TOKEN = "made-up-token-4c7e91d2"
BOUND_HOSTS = ["web.test", "forged.test", "far.test"]
BEARER = 'curl -sS -H "Authorization: Bearer $API_TOKEN"'


@pytest.fixture(scope="module")
def brig(installation, internet):
    env = {**internet.env, "BRIG_SECRET_STORE": "file"}
    with Brig(installation, network=internet.host, env=env) as brig:
        write_profile(brig, "agent", secrets=["api-token"], env=[
            {"name": "API_TOKEN", "ref": "secrets.api-token", "hosts": BOUND_HOSTS}])
        brig("secret", "create", "api-token", input=TOKEN)
        yield brig


@pytest.fixture(scope="module")
def box(brig):
    return brig.sandbox("agent")


def last_authorization(internet):
    return internet.visits[-1].headers["authorization"]


def git_backend(root):
    """git's own server, for the user who has TOKEN."""
    def route(web):
        login = base64.b64decode(web.headers.get("Authorization", "Basic ")[6:]).decode()
        path, _, query = web.path.partition("?")
        body = web.body()
        if not login.endswith(f":{TOKEN}"):
            return web.reply(b"", 401, {"WWW-Authenticate": 'Basic realm="git"'})
        output = subprocess.check_output(["git", "http-backend"], input=body, env={
            "PATH": os.defpath, "GIT_PROJECT_ROOT": root, "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "me", "REQUEST_METHOD": web.command, "PATH_INFO": path,
            "QUERY_STRING": query, "CONTENT_TYPE": web.headers.get("Content-Type", "")})
        head, _, content = output.partition(b"\r\n\r\n")
        web.reply(content, headers=dict(line.split(": ") for line in head.decode().split("\r\n")))
    return route


def test_git_pushes_with_a_token_that_it_never_has(brig, internet, tmp_path):
    git = ["git", "--git-dir", tmp_path / "project.git"]
    subprocess.run([*git, "init", "--bare", "--quiet"], check=True, env={"PATH": os.defpath})
    internet.routes["project.git"] = git_backend(tmp_path)
    box = brig.sandbox("debian", "--egress", "standard",
                       env={"GH_TOKEN": TOKEN, "BRIG_GIT_CONFIG": "1"})
    commit = box.sh("""
        git init -q project && cd project && head -c 100K /dev/urandom > large && git add large
        git -c user.name=Me -c user.email=me@web.test commit -qm Large
        git -c http.postBuffer=65536 push -q https://github.com/project.git HEAD:refs/heads/pushed
        git rev-parse HEAD""")
    assert subprocess.check_output([*git, "rev-parse", "pushed"], text=True).strip() == commit
    assert TOKEN not in box.sh("env")
    box("rm")


def test_the_value_is_nowhere_in_the_guest_or_on_disk(box, brig, internet):
    box.sh(f"{BEARER} https://web.test/")
    assert last_authorization(internet) == f"Bearer {TOKEN}"
    everything = box.exec("sudo", "-E", "sh", "-c", """
        env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline
        find / -path /proc -prune -o -path /sys -prune -o -type f -cmin -60 \\
            ! -path '/usr/*' ! -path '/var/lib/*' -exec cat {} +""", status=None).stdout
    assert "API_TOKEN=brig-placeholder-" in everything
    assert TOKEN not in everything and "PRIVATE KEY" not in everything
    holders = brig.host("grep", "-rlF", TOKEN, brig.scratch, status=None).stdout.splitlines()
    assert all("secret" in path for path in holders)


def test_anywhere_else_the_placeholder_stays_one(box, internet):
    placeholder = box.sh("echo $API_TOKEN")
    for url in "https://other.test/", "http://web.test/":
        box.sh(f"{BEARER} {url}")
        assert last_authorization(internet) == f"Bearer {placeholder}"

    sent = box.sh("""curl -sS -H "X-Version: $API_TOKEN" -d "$API_TOKEN" \\
                     "https://web.test/?token=$API_TOKEN" """)
    assert sent == hashlib.sha256(placeholder.encode()).hexdigest()
    assert TOKEN not in repr(internet.visits[-1])


def test_no_other_tls_is_intercepted(box):
    issuers = box.sh("curl -sv https://web.test/ https://other.test/ 2>&1 | grep issuer:")
    assert ["brig" in line for line in issuers.splitlines()] == [True, False]


def test_nothing_goes_to_a_server_that_is_not_verified_or_not_named(box, internet):
    internet.visits.clear()
    assert "hostname mismatch" in box.sh(f"{BEARER} https://forged.test/")
    assert "another host" in box.sh(f"{BEARER} -H 'Host: other.test' https://web.test/")
    assert internet.visits == []


def test_node_and_python_trust_the_broker(box, internet):
    for command in (
            ["node", "-e", "fetch('https://web.test/', {headers: "
                           "{authorization: process.env.API_TOKEN}})"],
            ["python3", "-c", "import os, urllib.request as web; web.urlopen(web.Request("
             "'https://web.test/', headers={'Authorization': os.environ['API_TOKEN']}))"]):
        internet.visits.clear()
        box.exec(*command)
        assert last_authorization(internet) == TOKEN


def test_each_request_on_a_kept_connection_gets_the_value(box, internet):
    internet.visits.clear()
    box.sh('curl -sS -u "me:$API_TOKEN" https://web.test/1 https://web.test/2 https://web.test/3')
    login = base64.b64encode(f"me:{TOKEN}".encode()).decode()
    assert [visit.headers["authorization"] for visit in internet.visits] == [f"Basic {login}"] * 3
    assert len({visit.client_port for visit in internet.visits}) == 1


def test_large_bodies_pass_unchanged_both_ways(box, internet):
    content = os.urandom(48 * 2**20)
    internet.routes["large"] = lambda web: web.reply(content)
    digests = box.sh(f"""
        {BEARER} -o /tmp/large https://web.test/large
        {BEARER} -T /tmp/large https://web.test/sized
        {BEARER} -T - https://web.test/chunked < /tmp/large && rm /tmp/large""")
    assert digests.split() == [hashlib.sha256(content).hexdigest()] * 2


def test_a_stream_is_passed_on_as_it_comes_until_its_host_is_denied(box, internet):
    go_on = threading.Semaphore(0)

    def stream(web):
        web.wfile.write(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
        while web.wfile.write(b"6\r\nevent\n\r\n") and go_on.acquire(timeout=60):
            pass
    internet.routes["stream"] = stream

    curl = box.spawn("curl", "-sN", "https://web.test/stream")
    for _ in range(3):
        assert curl.stdout.readline() == b"event\n"
        go_on.release()
    box("net deny", "web.test")
    assert curl.wait() != 0
    box("net allow", "web.test")


def test_a_websocket_gets_the_value_and_then_passes_as_it_is(box, internet):
    def upgrade(web):
        web.wfile.write(b"HTTP/1.1 101 Switching Protocols\r\n\r\n")
        web.wfile.write(web.rfile.readline().upper())
    internet.routes["socket"] = upgrade

    reply = box.exec("python3", "-c", r"""if True:
        import os, socket, ssl
        token = os.environ["API_TOKEN"]
        server = ssl.create_default_context().wrap_socket(
            socket.create_connection(("web.test", 443)), server_hostname="web.test")
        server.send(f"GET /socket HTTP/1.1\r\nHost: web.test\r\nAuthorization: {token}\r\n"
                    "Connection: Upgrade\r\nUpgrade: websocket\r\n\r\n".encode())
        server.recv()
        server.send(b"\x81\x00" + token.encode() + b"\n")
        print(server.recv())""").stdout
    assert last_authorization(internet) == TOKEN and "BRIG-PLACEHOLDER-" in reply


def test_a_running_program_uses_a_rotated_secret(box, brig, internet):
    process = box.spawn("sh", "-c", f"echo; read go; {BEARER} https://web.test/")
    assert process.stdout.readline()
    brig.kill_daemon()
    brig("secret", "update", "api-token", input="rotated")
    process.communicate(b"\n")
    brig("secret", "update", "api-token", input=TOKEN)
    assert last_authorization(internet) == "Bearer rotated"


def test_it_works_for_a_vm(brig, internet):
    box = brig.sandbox("agent", name="vm", env=isolation_env(brig, "vm"))
    internet.visits.clear()
    assert TOKEN not in box.sh(f"env; {BEARER} https://web.test/")
    box("rm")
    assert last_authorization(internet) == f"Bearer {TOKEN}"


def test_it_works_through_a_proxy(brig, internet):
    box = brig.sandbox("agent", name="proxied",
                       env={"https_proxy": f"{PROXY_LOGIN}@proxy.test:{PROXY_PORT}"})
    box.sh(f"{BEARER} https://far.test/")
    box("rm")
    assert last_authorization(internet) == f"Bearer {TOKEN}"
    assert internet.proxy_visits == ["CONNECT far.test:443"]


def test_a_real_agent_logs_in(brig, internet):
    brig.prepare("claude-code")
    write_profile(brig, "claude-key", kind="agent", binary="claude", build="claude-code", env=[
        {"name": "ANTHROPIC_API_KEY", "ref": "secrets.api-token", "hosts": ["model.test"]},
        {"name": "ANTHROPIC_BASE_URL", "value": "https://model.test:8443"},
        {"name": "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "value": "1"},
    ], secrets=["api-token"], egressHosts=["model.test"], mem=2048)
    with ModelApi("env > proof", address=MODEL, port=8443, network=internet.outside,
                  tls=internet.tls) as model:
        brig("run", "claude-key", "--egress", "locked", "--", "--dangerously-skip-permissions",
             *model.args("claude-code"))
    brig("rm", "claude-key")
    assert {request.headers["x-api-key"] for request in model.requests} == {TOKEN}
    assert TOKEN not in (brig.home / "brig/claude-key/proof").read_text()


class TestWithoutABroker:
    @pytest.fixture
    def newcomer(self, make_brig, internet):
        return make_brig(network=internet.host, env=internet.env)

    def test_none_runs_until_there_is_a_secret(self, newcomer):
        assert reached(newcomer.sandbox("debian"), "https://github.com/")
        shim, = newcomer.processes("brig-shim")
        assert newcomer.processes("brig-broker") == []
        assert "libcrypto" not in processes.read(shim, "maps")

    def test_a_value_that_no_header_can_hold_is_withheld(self, newcomer):
        result = newcomer.sandbox("debian").exec("env", env={"GH_TOKEN": f"{TOKEN}\r\nX-Other: 1"})
        assert "GH_TOKEN" not in result.stdout
        assert "GH_TOKEN" in result.stderr and TOKEN not in result.stderr

    def test_a_dead_one_leaves_the_placeholder(self, newcomer, internet):
        box = newcomer.sandbox("debian", env={"GH_TOKEN": TOKEN})
        process = box.spawn(
            "sh", "-c", 'echo; read go; curl -s -H "Authorization: $GH_TOKEN" https://github.com/')
        assert process.stdout.readline()
        broker, = newcomer.processes("brig-broker")
        os.kill(broker, signal.SIGKILL)
        wait_until(lambda: not processes.is_alive(broker), "the broker to die")
        process.communicate(b"\n")
        assert last_authorization(internet).startswith("brig-placeholder-")
        assert "withheld" in box("net log").stdout
