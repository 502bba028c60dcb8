"""A host behind a proxy. far.test is a name that the proxy alone can resolve."""

import pytest

from images import Image, busybox
from internet import OTHER_PUBLIC, PROXY_LOGIN, PROXY_PORT, PUBLIC, reached, write_profile
from network_steps import NEVER_URLS, PRIVATE_URLS, running

PROXY_ENV = {"HTTPS_PROXY": f"http://{PROXY_LOGIN}@proxy.test:{PROXY_PORT}",
             "NO_PROXY": "other.test"}

HOLD_TUNNEL = """
import socket, ssl, sys
server = socket.create_connection((sys.argv[1], 443))
secured = ssl.create_default_context().wrap_socket(server.dup(), server_hostname="web.test")
print(flush=True)
input()
server.send(bytes(1))
"""


def test_guests_use_it_without_knowing(boot, brig, internet):
    box = boot("--deny-host", "denied.test", env=PROXY_ENV)
    internet.proxy_visits.clear()
    good = ["https://far.test/", "http://far.test/path", "https://other.test/"]
    bad = ["http://denied.test/", "http://mixed.test/", *PRIVATE_URLS, *NEVER_URLS,
           f"http://proxy.test:{PROXY_PORT}/"]
    assert reached(box, *good, *bad, "https://far.test:8443/") == good
    assert set(internet.proxy_visits) == {
        "CONNECT far.test:443", "GET http://far.test/path", "CONNECT far.test:8443"}
    assert "the proxy answered 403" in box("net log").stdout
    assert "proxy.test" not in box.sh("env")
    assert not brig.host("grep", "-rlF", PROXY_LOGIN, brig.state_dir, status=None).stdout


@pytest.mark.parametrize("address", [PUBLIC, OTHER_PUBLIC])
def test_a_denial_of_any_address_of_a_name_cuts_its_tunnel(boot, address):
    box = boot(env=PROXY_ENV)
    with running(box, HOLD_TUNNEL, "twice.test") as client:
        box("net deny", address)
        assert b"ConnectionResetError" in client.communicate(b"\n")[1]


def test_builds_and_pulls_use_it(make_brig, internet):
    image = Image(busybox())

    def registry(web):
        blob = image.blobs.get(web.path.rpartition("/")[2], b"{}")
        if "/manifests/" in web.path:
            return web.reply(image.text, headers={"Content-Type": image.media_type})
        web.reply(blob)
    internet.routes["v2"] = registry

    brig = make_brig(network=internet.host, env={**internet.env, **PROXY_ENV}, own_store=True)
    write_profile(brig, "built", build={
        "image": "far.test/tiny:1", "run": "busybox wget -O /fetched http://far.test/build"})
    internet.proxy_visits.clear()
    assert brig.sandbox("built", "--offline").sh("cat /fetched")
    assert set(internet.proxy_visits) == {"CONNECT far.test:443", "GET http://far.test/build"}


def test_one_that_cannot_be_used_is_not_bypassed(brig):
    env = {"HTTPS_PROXY": f"socks5://{PROXY_LOGIN}@proxy.test:1080"}
    error = brig("create", "agent", "--name", "socks", env=env, status=1).stderr
    brig("rm", "agent", "--name", "socks", status=None)
    assert "HTTPS_PROXY" in error and PROXY_LOGIN not in error
