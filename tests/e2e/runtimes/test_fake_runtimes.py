"""nerdctl and hull, which cannot run here, by way of the fakes in tests/fakes."""

import os

import pytest

from engine_steps import (SECRETS, check_project, check_volumes_and_credentials, make_project,
                          serve_registry, small, store_secrets)
from engines import Docker
from harness import need_program, processes, wait_until


@pytest.fixture(scope="module")
def docker(installation):
    with Docker(installation) as engine:
        yield engine


def test_nerdctl_boots_urunc_with_assets_from_oras(docker):
    with docker.fake("nerdctl", BRIG_BOOT_ASSETS_REF="localhost:5001/assets:1") as brig:
        store_secrets(brig)
        brig.write(".config/brig/small.yaml",
                   (brig.home / ".config/brig/small.yaml").read_text() + "genericBoot: true\n")
        assert "BRIG_BOOT_ASSETS" in brig("create", "small", status=1).stderr

        serve_registry(brig, 5001)
        files = [brig.write(name, name).name for name in ("bzImage", "Image", "container-initrd")]
        brig.host(need_program("oras"), "push", "localhost:5001/assets:1", *files)

        box = brig.sandbox("small")
        assert (brig.home / ".local/share/brig/assets/container-initrd").is_file()
        assert "io.containerd.urunc.v2" in brig.calls("run")[0]["argv"]
        envelope = box("info").stdout
        assert "exit statuses" in envelope and "io.containerd.urunc.v2" in envelope
        check_volumes_and_credentials(box)


def test_hull_mounts_volumes_and_masks_through_exec(docker):
    with docker.fake("hull", DO_NOT_TRACK="1") as brig:
        store_secrets(brig)
        box = small(brig)
        box.exec("sh", "-c", "exit 42", status=42)
        check_volumes_and_credentials(box)
        project = make_project(brig)
        check_project(small(brig, "--here", cwd=project, env={"BRIG_HERE": "1"}), project)

        for call in brig.calls("run") + brig.calls("exec"):
            assert not [value for value in SECRETS.values() if value in str(call["argv"])]
            assert [call["env"].get(name) for name in (
                "DO_NOT_TRACK", "HULL_TELEMETRY_SUPPRESS", "HULL_TELEMETRY_PRODUCT")] == [
                    "1", "1", "brig"]


def test_hulls_gateway_serves_hvi_until_the_last_sandbox_stops(docker):
    def gateways():
        return [pid for pid in os.listdir("/proc")
                if pid.isdigit() and f"{brig.state_dir}/gateway" in str(processes.argv(int(pid)))]

    with docker.fake("hull", BRIG_HYPERVISOR="hvi", BRIG_ROOTFS_TYPE="block") as brig:
        one, two = brig.sandbox("small", name="one"), brig.sandbox("small", name="two")
        docker("kill", f"hull-{one.name}")
        wait_until(lambda: not one.session["running"], "the VM's end to be noticed")
        one.sh("true")
        runs = [dict(zip(call["argv"], call["argv"][1:])) for call in brig.calls("run")]
        assert [run["--gateway-cidr"] for run in runs] == [
            "10.87.0.10/24", "10.87.0.11/24", "10.87.0.10/24"]
        assert runs[0]["--rootfs-type"] == "block" and len(brig.calls("network-gateway")) == 1
        one("stop")
        assert len(gateways()) == 1
        two("rm")
        assert gateways() == []


def test_only_hull_on_vz_shows_a_window(docker):
    desktop = "claude-desktop", "--offline", "--image", "localhost/desktop:1"
    docker("import", "--change", 'CMD ["sleep", "1000"]', docker.small_tar, "localhost/desktop:1")
    assert "BRIG_RUNTIME=hull" in docker.brig("create", *desktop, status=1).stderr
    with docker.fake("hull", BRIG_TITLE="My window") as brig:
        assert "vz" in brig("create", *desktop, env={"BRIG_HYPERVISOR": "hvi"}, status=1).stderr
        brig("create", *desktop)
        assert brig.calls("run")[0]["argv"][-3:-1] == ["--gui-title", "My window"]


def test_telemetry_is_hulls_alone(docker):
    assert "brig sends nothing" in docker.brig("telemetry", "status").stdout
    assert "status, on or off" in docker.brig("telemetry", "of", status=2).stderr
    with docker.fake("hull") as brig:
        brig("telemetry", "off")
        assert brig.json("telemetry", "status")["hull"] == "telemetry is off"
