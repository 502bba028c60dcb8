"""One user of the brig that is installed on the laptop."""

import json

import images
from harness import Sandbox, wait_until
from laptop import Login

# Everything there is emulated, and a VM twice over. A busy machine makes it ten times slower.
WAIT_SECONDS = 600


class LaptopBrig(Login):
    """A new user in these groups, logged in. Call it with brig's arguments. Leaving its `with`
    block removes its sandboxes, stops its daemon, and fails if a sandbox's scope is left."""

    def __init__(self, laptop, *groups):
        super().__init__(laptop, laptop.add_user(*groups))
        # With no route out, the image of a recipe cannot be built.
        self.write("busybox.tar", images.busybox())
        self.env.update(BRIG_IMAGE=f"rootfs:/home/{self.user}/busybox.tar",
                        BRIG_READY_TIMEOUT=WAIT_SECONDS)

    def __exit__(self, *_):
        try:
            self("reset", "--force")
            self("daemon", "stop")
            wait_until(lambda: "brig sandbox" not in self.systemctl("list-units", "--type=scope"),
                       "the sandboxes' scopes to end", WAIT_SECONDS)
        finally:
            super().__exit__()

    def __call__(self, *args, **how):
        return self.host("brig", *args, **how)

    def spawn(self, *args, **how):
        return self.host_spawn("brig", *args, **how)

    def json(self, *args, **how):
        return json.loads(self(*args, "--json", **how).stdout)

    def sandbox(self, *flags, name="box", memory_mb=256, cpus=1):
        """Boots one that has only busybox. Its `envelope` is what the boot printed, by label."""
        box = Sandbox(self, ["debian", "--name", name], {})
        boot = box("create", "--memory", memory_mb, "--cpus", cpus, *flags)
        box.name = boot.stdout.strip()
        rows = (line.partition("  ") for line in boot.stderr.splitlines())
        box.envelope = {label: text.strip() for label, _, text in rows if label.isupper()}
        return box

    def processes(self, name):
        """The ids of this user's processes whose name starts so."""
        found = self.host("pgrep", "--uid", self.user, f"^{name}", status=None)
        assert found.returncode in (0, 1), found.stderr
        return [int(pid) for pid in found.stdout.split()]

    def cgroup_file(self, box, name):
        scopes = "/sys/fs/cgroup/user.slice/user-$(id -u).slice/user@*.service/*/*.scope"
        return self.host("sh", "-c", f"cat {scopes}/{box.name}-*/{name}").stdout

    def systemctl(self, *args):
        return self.host("systemctl", "--user", *args).stdout.strip()
