"""A git repository of the user's, for the tests of projects and reviews."""

import contextlib
import json
import os
import stat

IDENTITY = {"GIT_AUTHOR_NAME": "A User", "GIT_AUTHOR_EMAIL": "user@example.com",
            "GIT_COMMITTER_NAME": "A User", "GIT_COMMITTER_EMAIL": "user@example.com"}
SECRET = "made-up-secret-4f9c"


class Project:
    """`files` are committed, and `untracked` are not."""

    def __init__(self, brig, path="code/app", files=None, untracked=None):
        self.brig = brig
        self.root = brig.mkdir(path)
        self.write(files or {"README": "read me\n"})
        self.sh("git init -q -b main; git add -A; git commit -qm first;"
                "git config user.name User; git config user.email u@example.com")
        self.write(untracked or {})

    def write(self, files):
        for path, content in files.items():
            self.brig.write(self.root / path, content)

    def read(self, path):
        return (self.root / path).read_text()

    def sh(self, script, **how):
        """On the host."""
        result = self.brig.host("sh", "-ec", script, **{"cwd": self.root, "env": IDENTITY, **how})
        return result.stdout.removesuffix("\n")

    def __call__(self, *args, **how):
        """brig, in the project."""
        return self.brig(*args, **{"cwd": self.root, **how})

    def sandbox(self, *flags, profile="debian", **how):
        return sandbox_in(self.brig, self.root, *flags, profile=profile, **how)


def sandbox_in(brig, directory, *flags, profile="debian", env=None, **how):
    return brig.sandbox(profile, "--offline", *flags, cwd=directory,
                        env={"BRIG_HERE": "1", **(env or {})}, **how)


def snapshot(root, skip=()):
    """Each path below root, with its mode and its bytes or target."""
    entries = {}
    for directory, dirs, files in os.walk(root):
        dirs[:] = [name for name in dirs if name not in skip]
        for path in (os.path.join(directory, name) for name in dirs + files):
            mode = os.lstat(path).st_mode
            content = os.readlink(os.fsencode(path)) if stat.S_ISLNK(mode) else None
            if stat.S_ISREG(mode):
                with open(path, "rb") as file:
                    content = file.read()
            entries[os.path.relpath(path, root)] = (mode, content)
    return entries


def files_of(root, skip=(".git",)):
    """The files and links alone, with the modes that git would give them."""
    def git_mode(mode):
        return "120000" if stat.S_ISLNK(mode) else "100755" if mode & stat.S_IXUSR else "100644"
    return {path: (git_mode(mode), content)
            for path, (mode, content) in snapshot(root, skip).items() if content is not None}


@contextlib.contextmanager
def daemon_killed_during_apply(brig, box):
    """For a running review with a change in it, the only one of this user's. The block runs
    while the guest is frozen, and brigd is killed at its end."""
    gate = brig.home / "bin/gate"
    git = brig.write("bin/git", f"""#!/bin/sh
        case "$*" in *diff*) [ ! -p '{gate}' ] || cat '{gate}' ;; esac
        exec /usr/bin/git "$@"
        """, 0o755)
    brig.host("mkfifo", gate)
    [state] = brig.state_dir.glob("sandboxes/*/review/state.json")
    state.write_text(json.dumps({**json.loads(state.read_text()), "git": str(git)}))

    apply = brig.spawn("apply", box.name, env={"BRIG_HERE": None})
    with open(gate, "w"):  # git has opened it, so the guest is frozen
        gate.unlink()
        yield
        brig.kill_daemon()
    assert apply.wait() != 0
