"""Container engines of the tests' own, each with a private store and socket, on a host that has no
route out."""

import contextlib
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import Brig, Namespace, Network, need_program, wait_until

FAKES = Path(__file__).resolve().parents[1] / "fakes"
SMALL_IMAGE = "localhost/small:1"

CONTAINERS_CONF = """
[containers]
default_ulimits = []
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
tmp_dir = "{run}/libpod/tmp"
[network]
network_config_dir = "{root}/networks"
"""

STORAGE_CONF = """
[storage]
driver = "overlay"
graphroot = "{root}/graph"
rootless_storage_path = "{root}/graph"
runroot = "{run}"
[storage.options.overlay]
skip_mount_home = "true"
"""

PODMAN_FILES = {"CONTAINERS_CONF": CONTAINERS_CONF, "CONTAINERS_STORAGE_CONF": STORAGE_CONF}

# Rootless podman leaves a process to hold its namespaces. This ends it when its own input ends, so
# that not even a killed test run leaves it behind.
END_PAUSE_PROCESS = 'cat; [ ! -e "$0" ] || kill -KILL "$(cat "$0")"'

# The claude-code profile's volumes and credentials, on an image that loads in a moment.
SMALL_PROFILE = """
name: small
kind: shell
image: {image}
guestHome: /home/small
mem: 256
cpus: 1
secrets: [{{name: login, required: false}}, {{name: token, required: false}}]
env: [{{name: STORED, ref: secrets.token}}]
forward: [AMBIENT, LD_PRELOAD]
files: [{{ref: secrets.login, path: .agent/login}}]
volumes:
  - {{kind: tmpfs, path: .agent}}
  - {{kind: hostmount, path: .agent/deep/history}}
  - {{kind: hostmount, path: .agent/settings, file: true}}
"""


def small_root(directory):
    """A tar of a root file system that has only busybox."""
    root = directory / "small"
    for name in "bin", "etc", "tmp":
        (root / name).mkdir(parents=True)
    (root / "tmp").chmod(0o1777)
    busybox = shutil.copy(need_program("busybox"), root / "bin")
    for name in set(subprocess.check_output([busybox, "--list"], text=True).split()) - {"busybox"}:
        (root / "bin" / name).symlink_to("busybox")
    return Path(shutil.make_archive(str(root), "tar", root))


@contextlib.contextmanager
def podman_settings(store, run, prefix=()):
    """The variables that keep a podman's images in `store` and its running state in `run`. `prefix`
    runs a command on its host."""
    env = {}
    for name, text in PODMAN_FILES.items():
        env[name] = store / name.lower()
        env[name].write_text(text.format(root=store, run=run))
    with subprocess.Popen([*prefix, "sh", "-c", END_PAUSE_PROCESS, f"{run}/libpod/tmp/pause.pid"],
                          stdin=subprocess.PIPE, start_new_session=True):
        yield env


class Engine(contextlib.AbstractContextManager):
    """Call it with the engine's own arguments. Its `brig` is set to use it."""

    def __init__(self, installation, user="ordinary"):
        with contextlib.ExitStack() as stack:
            self._stack = stack
            self.root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="brig-engine")))
            self.root.chmod(0o755)
            self.network = stack.enter_context(Network())
            for path in "/run", "/dev/shm":
                self.network.run("mount", "-t", "tmpfs", "tmpfs", path)
            self.network.run("mkdir", "-m", "777", "/run/engine")
            self._installation = installation
            self._user = user
            self.env = self._start()
            self.small_tar = small_root(self.root)
            self.brig = stack.enter_context(self.new_brig())
            self._prepare()
            self._stack = stack.pop_all()

    def __exit__(self, *failure):
        self._stack.__exit__(*failure)

    def __call__(self, *args, **how):
        return self.brig.host(self.program, *args, **how)

    def new_brig(self, own_store=True, installation=None, **env):
        """Another home and state directory on the same engine, with the profile `small`."""
        brig = Brig(
            installation or self._installation, self._user, isolation=None, runtime=self.name,
            network=self.network, own_store=own_store,
            env={"BRIG_RUNTIME_BIN": self.program, "BRIG_SECRET_STORE": "file",
                 "BRIG_VERIFY": "off", **self.env, **env})
        brig.env["BRIG_STATE_DIR"] = brig.home / ".brig"
        brig.write(".config/brig/small.yaml", SMALL_PROFILE.format(image=SMALL_IMAGE))
        return brig

    def containers(self):
        return self("ps", "--all", "--format", "{{.Names}}").stdout.split()

    def inspect(self, box):
        return json.loads(self("container", "inspect", box.name).stdout)[0]

    def files_with(self, *texts):
        """Those in its storage and its running state, but for the programs of images."""
        places = self.root, f"/proc/{self.network.pid}/root/run"
        return subprocess.run(["grep", "-rlFsf-", "-Dskip", "--exclude-dir=usr", *places],
                              input="\n".join(texts), text=True, capture_output=True).stdout

    def inside(self, box):
        """The sandbox's own network, for a Server that an offline guest can reach."""
        return Namespace(self.inspect(box)["State"]["Pid"])


class Docker(Engine):
    """A daemon that runs as root, and an ordinary user who may talk to it."""

    name = "docker"

    def _start(self):
        self.program = need_program("docker")
        self.socket = "unix:///run/engine/docker.sock"
        settings = self.root / "daemon.json"
        settings.write_text(json.dumps({
            "hosts": [self.socket], "data-root": f"{self.root}/data", "log-level": "warn",
            "exec-opts": ["native.cgroupdriver=cgroupfs"], "cgroup-parent": "/brig-tests",
            "deprecated-key-path": f"{self.root}/key.json"}))
        with open(self.root / "dockerd.log", "w") as log:
            self.daemon = subprocess.Popen(
                [*self.network.prefix, need_program("dockerd"), "--config-file", settings],
                env={"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}, stdout=log, stderr=log)
        self._stack.callback(self.daemon.wait)
        self._stack.callback(self.daemon.terminate)

        def answers():
            assert self.daemon.poll() is None, (self.root / "dockerd.log").read_text()
            ask = [*self.network.prefix, self.program, "-H", self.socket, "version"]
            return subprocess.run(ask, env={"HOME": self.root}, capture_output=True).returncode == 0
        wait_until(answers, "dockerd to answer")
        self.network.run("chmod", "666", self.socket.removeprefix("unix://"))
        return {"DOCKER_HOST": self.socket}

    def _prepare(self):
        self("import", self.small_tar, SMALL_IMAGE)

    def fake(self, name, **env):
        """A brig on a fake runtime, which has this engine do the work."""
        directory = Path(tempfile.mkdtemp(dir=self.root))
        for file in name, "common.py":
            shutil.copy(FAKES / file, directory)
        (directory / "config.json").write_text(
            json.dumps({"docker": self.program, "socket": self.socket}))
        self.brig.user.own(directory)
        brig = self.new_brig(BRIG_RUNTIME=name, BRIG_RUNTIME_BIN=directory / name, **env)
        brig.calls = lambda verb: [
            call for call in map(json.loads, (directory / "calls.jsonl").read_text().splitlines())
            if call["argv"][0] == verb]
        return brig


class Podman(Engine):
    """Rootless, unless the user is root."""

    name = "podman"
    RUN_DIR = "/run/engine/user"

    def _start(self):
        self.program = need_program("podman")
        store = self.root / "store"
        store.mkdir()
        settings = podman_settings(store, self.RUN_DIR, self.network.prefix)
        return {**self._stack.enter_context(settings), "XDG_RUNTIME_DIR": self.RUN_DIR}

    def _prepare(self):
        self.brig.user.own(self.root / "store")
        self.brig.host("mkdir", "-m", "700", self.RUN_DIR)
        self("import", self.small_tar, SMALL_IMAGE)
