"""Profiles of the tests' own."""

import json


def shell_profile(brig, name, **fields):
    """Installs a small shell, on the base image unless it has a `build`. Gives its workspace."""
    if "build" not in fields:
        brig.prepare("debian")
    brig.write(f".config/brig/{name}.json", json.dumps({
        "name": name, "kind": "shell", "build": "debian", "guestHome": "/home/agent", "mem": 512,
        "cpus": 1, **fields}))
    return brig.home / "brig" / name
