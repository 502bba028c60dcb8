"""Images from registries, files and recipes."""

import json
import subprocess

import pytest

import image_store
from harness import Brig, Network, need_program, wait_until
from image_store import MIB, Relay, mark_of, marked, names, stored, write_profile
from images import ARCHITECTURE, Image, Index, Registry, busybox, directory, entry
from internet import PROXY_LOGIN, PROXY_PORT, Internet

OTHER_ARCHITECTURE = "s390x"

network, registry, brig = image_store.network, image_store.registry, image_store.brig


class TestSources:
    def test_each_form_of_file_boots(self, brig):
        marked("layout").write_layout(brig, "a:b/layout", "v1")
        for form in "oci-archive", "docker-archive":
            brig.host("skopeo", "copy", "oci:layout:v1", f"{form}:{form}.tar", cwd="a:b")
        brig.write("a:b/root.tar.gz", subprocess.check_output(
            ["gzip"], input=busybox(entry("mark", "layout"))) + bytes(512))  # as bsdtar pads it
        for number, image in enumerate([
                "oci:layout", "oci:layout:v1", "oci-archive:oci-archive.tar",
                "docker-archive:docker-archive.tar", "rootfs:root.tar.gz"]):
            assert mark_of(brig, image, name=str(number), cwd="a:b") == "layout"
        assert len(stored(brig, "layers")) == 3

    @pytest.mark.parametrize("isolation", ["container", "vm"])
    def test_what_podman_exports_boots(self, make_brig, network, isolation):
        brig = make_brig(own_store=True, network=network, user="root", isolation=isolation)
        podman = [need_program("podman"), "--root", brig.home / "podman", "--runroot",
                  brig.home / "run", "--tmpdir", brig.home / "tmp", "--storage-driver=vfs",
                  "--events-backend=none", "--cgroup-manager=cgroupfs"]
        brig.host(*podman, "import", "--change=ENV FROM=podman", "-", "localhost/mine",
                  input=busybox())
        form = "docker-archive" if isolation == "container" else "oci-archive"
        brig.host(*podman, "save", f"--format={form}", "--output=saved.tar", "localhost/mine")
        box = brig.sandbox("debian", "--image", f"{form}:saved.tar")
        assert box.sh("echo $FROM") == "podman"

    def test_a_pull_shows_its_progress(self, brig, registry):
        terminal = brig.terminal("image", "pull", registry.push("shown:1", marked("")))
        terminal.expect(r"pulling 127.* of [0-9.]+ .iB, . of 2 layers")
        assert terminal.finish() == 0

    def test_a_changed_file_is_read_again(self, brig):
        for mark in "first", "second":
            brig.write("root.tar", busybox(entry("mark", mark)))
            assert mark_of(brig, "rootfs:root.tar", name=mark) == mark

    def test_an_index_gives_this_machines_image(self, brig, registry):
        index = Index(marked("foreign", architecture=OTHER_ARCHITECTURE), marked("ours"))
        assert mark_of(brig, registry.push("multi:1", index)) == "ours"
        assert mark_of(brig, f"{registry.host}/multi@{index.digest}", name="digest") == "ours"
        assert [image["digest"] for image in brig.json("image", "ls")["images"]] == [index.digest]

    def test_what_cannot_be_used_is_explained(self, brig, registry):
        foreign = registry.push("foreign:1", marked("", architecture=OTHER_ARCHITECTURE))
        brig.write("text", "not an archive\n" * 100)
        brig.write("cut.tar", busybox()[:MIB // 2])
        for image, reason in [
                (foreign, f"for {OTHER_ARCHITECTURE}, and this machine is {ARCHITECTURE}"),
                (f"{registry.host}/foreign:absent", "manifest unknown"),
                (f"{registry.host}/Upper", "only a-z"),
                ("debain", "debain:latest"), ("./text", "rootfs:TAR"),
                ("rootfs:absent", "No such file"),
                ("rootfs:.", "is not a file"), ("rootfs:text", "not a tar archive"),
                ("rootfs:cut.tar", "cut short"), ("docker-archive:text", "cannot unpack")]:
            assert reason in brig("image", "pull", image, status=1).stderr, image
        assert names(brig) == [] and stored(brig, "scratch") == []

    def test_the_users_registry_login_is_used(self, brig, network, registry):
        registry.push("private:1", marked("private"))
        with Relay.server_on(network, registry) as relay:
            relay.authorization = "Basic bWU6c2VjcmV0"
            host = f"127.0.0.1:{relay.port}"
            brig("image", "pull", f"{host}/private:1", status=1)
            logins = {"auths": {host: {"auth": relay.authorization.split()[1]}}}
            brig.write(".docker/config.json", json.dumps(logins))
            brig("image", "pull", f"{host}/private:1")

            brig.write(".docker/config.json", json.dumps({"credHelpers": {host: "cloud"}}))
            helper = brig.write("bin/docker-credential-cloud", """#!/bin/sh
                printf '{"Username": "me", "Secret": "%s"}' "$AWS_SECRET_ACCESS_KEY" """, 0o755)
            env = {"PATH": f"{helper.parent}:/usr/bin:/bin"}
            brig("image", "pull", f"{host}/private:1", env=env, status=1)
            brig("image", "pull", f"{host}/private:1",
                 env={**env, "AWS_SECRET_ACCESS_KEY": "secret"})


@pytest.mark.parametrize("login", ["docker", "podman"])
def test_logins_are_found_where_root_has_closed_podman_s_directory(installation, login):
    with (Network() as host, Registry(host) as registry, Relay.server_on(host, registry) as relay,
          Brig(installation, own_store=True, network=host) as brig):
        host.run("sh", "-ec", "mount -t tmpfs tmpfs /run; mkdir -m 700 /run/containers")
        registry.push("public:1", marked("public"))
        address = f"127.0.0.1:{relay.port}"
        brig("image", "pull", f"{address}/public:1")

        relay.authorization = "Basic bWU6c2VjcmV0"
        brig("image", "pull", f"{address}/public:1", status=1)
        if login == "docker":
            logins = {"auths": {address: {"auth": relay.authorization.split()[1]}}}
            brig.write(".docker/config.json", json.dumps(logins))
        else:
            runtime_dir = f"/run/user/{brig.user.uid}"
            host.run("install", "-dm700", "-o", brig.user.uid, runtime_dir)
            brig.host("skopeo", "login", "--tls-verify=false", "-u", "me", "-p", "secret", address,
                      env={"XDG_RUNTIME_DIR": runtime_dir})
        brig("image", "pull", f"{address}/public:1")


def test_a_secret_that_is_deleted_while_a_boot_waits_for_its_image_is_not_delivered(
        brig, network, registry):
    brig.env["BRIG_SECRET_STORE"] = "file"
    brig.write(".config/brig/mine.json", json.dumps({
        "name": "mine", "kind": "shell", "image": "none", "guestHome": "/home/agent", "mem": 512,
        "cpus": 1, "secrets": [{"name": name, "required": False} for name in ("gone", "kept")],
        "env": [{"name": "GONE", "ref": "secrets.gone"}, {"name": "KEPT", "ref": "secrets.kept"}]}))
    for name in "gone", "kept":
        brig("secret", "create", name, input=b"old")
    registry.push("slow:1", marked("slow"))

    with Relay.server_on(network, registry) as relay:
        relay.unanswered = "/v2/slow/manifests/1"
        relay.resume.clear()
        command = brig.spawn("exec", "mine", "--image", f"127.0.0.1:{relay.port}/slow:1", "--",
                             "sh", "-c", "echo ${GONE:-none} $KEPT")
        wait_until(relay.stalled.is_set, "the pull")
        brig("secret", "delete", "gone", "--yes")
        brig("secret", "update", "kept", input=b"new")
        relay.resume.set()
        assert command.communicate()[0] == b"none new\n"


@pytest.fixture
def internet():
    with Internet() as world:
        yield world


def test_a_pull_passes_a_proxy_to_a_registry_with_a_private_authority(internet, make_brig):
    with Registry(internet.outside) as registry:
        def forward(web):
            accepted = ", ".join(web.headers.get_all("Accept", []))
            response = registry.request("GET", web.path, None, {"Accept": accepted})
            web.reply(response.text, response.status,
                      headers={"Content-Type": response.headers["Content-Type"]})
        internet.routes["v2"] = forward
        registry.push("behind:1", Index(marked("behind a proxy")))
        image = "far.test/behind:1"  # a name that only the proxy can resolve
        brig = make_brig(network=internet.host, own_store=True)
        proxy = {"HTTPS_PROXY": f"http://{PROXY_LOGIN}@proxy.test:{PROXY_PORT}"}
        wrong_login = {"HTTPS_PROXY": f"http://me:mistaken@proxy.test:{PROXY_PORT}"}

        for env, reason in [(internet.env, "no such host"), (proxy, "unknown authority"),
                            ({**internet.env, **wrong_login}, "Proxy Authentication Required")]:
            errors = brig("image", "pull", image, env=env, status=1).stderr
            assert reason in errors and "mistaken" not in errors and PROXY_LOGIN not in errors
        assert internet.visits == [] and names(brig) == []

        brig("image", "pull", image, env={**internet.env, **proxy})
        assert set(internet.proxy_visits) == {"CONNECT far.test:443"}
        assert mark_of(brig, image, "--offline") == "behind a proxy"


class TestPullPolicies:
    def test_never_does_not_pull(self, brig, registry):
        image = registry.push("never:1", marked("one"))
        result = brig("create", "debian", "--image", image, "--pull", "never", status=1)
        assert f"brig image pull {image}" in result.stderr
        brig("image", "pull", image)
        assert mark_of(brig, image, "--pull", "never") == "one"

    def test_missing_needs_no_registry_and_always_follows_the_tag(self, brig, registry):
        first = marked("policy one")
        image = registry.push("policy:1", first)
        assert mark_of(brig, image) == "policy one"
        downloads = registry.downloads_of(first.layers[0])
        registry.push("policy:1", marked("policy two"))
        with registry.down():
            assert mark_of(brig, image, name="missing") == "policy one"
        assert mark_of(brig, image, "--pull", "always", name="always") == "policy two"
        assert registry.downloads_of(first.layers[0]) == downloads > 0

    def test_a_sandbox_keeps_its_image_and_what_was_installed(self, brig, registry):
        image = registry.push("kept:1", Image(busybox(directory("opt", mode=0o777),
                                                      entry("mark", "old"))))
        box = brig.sandbox("debian", "--image", image)
        box.sh("echo installed > /opt/file")
        box("stop")
        brig("image", "pull", registry.push("kept:1", marked("new")))
        assert "the store has a newer" in box("create").stderr
        brig("image", "prune")
        assert box.sh("cat /opt/file /mark").split() == ["installed", "old"]


class TestRecipes:
    def test_a_profiles_own_recipe_is_built_in_a_sandbox(self, brig):
        brig.write("base.tar", busybox(entry("unwanted"), entry("remade/old")))
        secret = brig.write("secret", "")
        write_profile(brig, image=f"rootfs:{brig.home}/base.tar", env={"COLOUR": "blue"}, run=f"""
            test ! -e '{secret}'
            echo "$COLOUR $(id -u) ${{TOKEN:-none}}" > /mark
            cat /proc/sys/kernel/random/uuid > /build
            rm -r /unwanted /remade; mkdir /remade""")
        box = brig.sandbox("mine", env={"TOKEN": "secret"})
        assert box.sh("cat /mark; echo $COLOUR; ls /remade; test ! -e /unwanted").split() == [
            "blue", "0", "none", "blue"]

        assert box.sh("stat -c %u /mark") == "0"
        first = box.sh("cat /build")
        assert brig.sandbox("mine", name="cached").sh("cat /build") == first
        brig("image", "build", "mine")
        assert brig.sandbox("mine", name="rebuilt").sh("cat /build") != first

    def test_a_script_that_fails_is_quoted_and_leaves_nothing(self, brig):
        brig.write("base.tar", busybox())
        write_profile(brig, image=f"rootfs:{brig.home}/base.tar",
                      run="echo unknown certificate; exit 3")
        errors = brig("create", "mine", status=1).stderr
        assert "status 3" in errors and "unknown certificate" in errors
        assert "SSL_CERT_FILE" in errors
        assert "recipe:mine" not in names(brig) and stored(brig, "scratch") == []

    def test_packages_go_on_the_base_which_has_its_tools(self, make_brig):
        brig = make_brig()
        brig.prepare("debian")
        write_profile(brig, packages=["tree"])
        box = brig.sandbox("mine")
        box.sh("""
            for tool in tree git gh curl rg node npm python3 make jq; do command -v $tool; done
            echo 'int main(void) { return 0; }' | cc -x c -o /tmp/program - && /tmp/program""")
        assert box.sh("sudo find /root/.npm /root/.cache -type f 2>/dev/null || true") == ""
