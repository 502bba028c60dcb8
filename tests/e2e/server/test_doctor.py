"""`brig doctor`, and life after a reboot."""

import signal

from harness import Brig, Network, free_port, need_program, processes, wait_until


def statuses(reply):
    return {check["check"]: check["status"] for check in reply["checks"]}


def test_it_boots_a_sandbox_and_leaves_nothing(brig):
    brig.prepare("debian")
    brig.write("project/.brig.yaml", "image: rootfs:absent.tar")
    report = brig("doctor", cwd="project", env={"BRIG_PROFILE_DIR": "../profiles"}).stdout
    assert "debian booted as a container" in report
    assert "BRIG_SECRET_STORE=file" in report  # there is no keyring here, which is no failure
    assert brig.json("ls")["sessions"] == [] and not (brig.home / "brig").exists()


def test_it_leaves_published_ports_to_the_sandbox_that_has_them(brig):
    brig.write(".config/brig/settings/config.yaml", f"publish: '{free_port()}:80'")
    brig.sandbox("debian", "--offline")
    assert brig.json("doctor")["healthy"]


def test_it_names_what_is_broken(brig):
    brig.write(".config/brig/mine.yaml", "name: mine\nmemm: 1\n")
    reply = brig.json("doctor", env={"BRIG_IMAGE": "rootfs:absent.tar"}, status=1)
    assert statuses(reply).items() >= {"profiles": "warning", "sandbox": "failed"}.items()
    assert "brig profile edit mine" in str(reply) and "absent.tar" in str(reply)


def test_a_missing_program_comes_with_the_command_that_installs_it(installation):
    with Network() as host, Brig(installation, network=host) as brig:
        host.replace_file(need_program("skopeo"), "")
        assert "$ sudo apt-get install skopeo\n" in brig("doctor").stdout


def test_a_narrow_terminal_does_not_break_a_command(brig):
    terminal = brig.terminal("doctor", "absent", size=(24, 30))
    assert terminal.finish() == 1
    assert "`brig profiles`" in terminal.transcript


def test_a_bad_setting_is_reported_once(brig):
    assert brig("doctor", env={"BRIG_MEM": "lots"}, status=1).stdout.count("BRIG_MEM") == 1


def test_the_next_command_works_after_a_reboot(brig):
    box = brig.sandbox("debian", "--offline")
    box.sh("sudo touch /opt/installed")
    processes.send_signal(brig.processes(), signal.SIGKILL)
    wait_until(lambda: not brig.processes(), "every process to end")

    assert box.session["state"] == "stopped"
    assert "offline" in box.exec("ls", "/opt/installed").stderr
    assert brig.json("doctor")["healthy"]
