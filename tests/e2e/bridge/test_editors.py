"""ssh, the editors that use it, the clipboard, and the example plugin."""

import os
import socket

import pytest

from harness import REPOSITORY, free_port, wait_until

PLUGIN = REPOSITORY / "docs" / "examples" / "brig.vim"
PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4096


@pytest.fixture(scope="module")
def brig(make_module_brig):
    return make_module_brig(home_name="100% it's home")


@pytest.fixture(scope="module")
def box(brig):
    return brig.sandbox(name="a %h 'b")


@pytest.fixture(scope="module")
def ssh_flags(brig, box):
    return ["-F", brig.write("entry", box("ssh-config").stdout)]


def test_ssh_starts_the_sandbox_and_has_its_environment(brig, box, ssh_flags):
    box("stop")
    script = "cat; echo $GIT_AUTHOR_NAME $NODE_EXTRA_CA_CERTS; exit 3"
    result = brig.host("ssh", *ssh_flags, box.name, script, input=PNG, status=3,
                       env={"BRIG_GIT_NAME": "Zoë", "BRIG_IMAGE_STORE": None})
    assert result.raw == PNG + box.sh("echo Zoë $NODE_EXTRA_CA_CERTS").encode() + b"\n"
    assert box.sh("tail -qn +2 /proc/net/tcp /proc/net/tcp6 | grep -c :0016 || true") == "0"

    terminal = brig.host_terminal("ssh", *ssh_flags, box.name, size=(30, 90))
    terminal.sendline("stty size; exit")
    terminal.expect("30 90")
    assert terminal.finish() == 0


def test_scp_copies_both_ways(brig, box, ssh_flags):
    brig.host("scp", *ssh_flags, brig.write("sent", PNG), f"{box.name}:/tmp/copy")
    brig.host("scp", *ssh_flags, f"{box.name}:/tmp/copy", "received")
    assert (brig.home / "received").read_bytes() == PNG


def test_a_port_is_forwarded(brig, box, ssh_flags):
    port = free_port()
    server = brig.host_spawn("ssh", *ssh_flags, "-L", f"{port}:127.0.0.1:8000", box.name,
                             "python3 -um http.server -b 127.0.0.1 8000")
    assert b"Serving" in server.stdout.readline()
    with socket.create_connection(("127.0.0.1", port)) as client:
        client.sendall(b"GET / HTTP/1.0\r\n\r\n")
        assert client.makefile().readline().split()[1] == "200"
    box("stop")


@pytest.mark.parametrize("editor, expected", [
    ("code", "--folder-uri vscode-remote://ssh-remote+{}/home/agent/a%20b\n"),
    ("zed", "ssh://{}/home/agent/a%20b\n"),
])
def test_an_editor_is_given_a_host_that_ssh_knows(brig, box, editor, expected):
    """Neither editor is packaged, so a script stands in that prints its arguments."""
    own = "Host *\n    ForwardAgent yes\n"
    config = brig.write(".ssh/config", own, 0o600)
    how = {"env": {"PATH": brig.write(f"bin/{editor}", '#!/bin/sh\necho "$@"', 0o755).parent},
           "cwd": brig.mkdir(box.workspace / "a b")}
    assert "Include" in box(editor, status=1, **how).stderr and config.read_text() == own
    assert box(editor, "-y", **how).stdout == box(editor, **how).stdout == expected.format(box.name)

    assert config.read_text().endswith(own) and config.read_text().count("Include") == 1
    assert "forwardagent no" in brig.host("ssh", "-F", config, "-G", box.name).stdout
    assert brig.host("ssh", "-F", config, box.name, "pwd").stdout == "/home/agent\n"


@pytest.fixture
def desktop(brig):
    server = brig.host_spawn("Xvfb", "-displayfd", "1", "-nolisten", "tcp")
    yield {"DISPLAY": f":{int(server.stdout.readline())}"}
    server.terminate()
    server.wait()


def test_only_an_image_is_pasted(brig, box, desktop):
    def clipboard(*flags):
        return brig.host("xclip", "-selection", "clipboard", "-out", *flags, env=desktop,
                         status=None).raw

    def copy(data, *flags):
        with open(os.devnull, "wb") as null:
            brig.host("xclip", "-selection", "clipboard", *flags, input=data, env=desktop,
                      stdout=null, stderr=null)
        wait_until(lambda: clipboard(*flags) == data, "the clipboard to change")

    box("create")
    assert "no clipboard" in box("paste-image", status=1).stderr
    copy(b"a password")
    assert "image" in box("paste-image", env=desktop, status=1).stderr

    copy(PNG, "-target", "image/png")
    path = box("paste-image", env=desktop).stdout.strip()
    assert box.exec("cat", path).raw == PNG
    wait_until(lambda: clipboard() == f"![image]({path})".encode(), "the link")


def test_the_vim_plugin_lists_follows_and_attaches(make_brig):
    brig = make_brig()
    box = brig.sandbox(name="one")
    vim = brig.host_terminal("vim", "--clean", "-S", brig.write("brig.vim", PLUGIN.read_text()),
                             "-c", "Brig", env={"TERM": "vt100"})
    vim.wait_for_screen("brig-debian-one  running  0 attached")
    box("stop")
    vim.wait_for_screen("brig-debian-one  stopped")

    vim.send("\r")
    vim.wait_for_screen("running  1 attached")
    vim.send("expr 600 + 54 >answer\r")
    answer = box.workspace / "answer"
    wait_until(lambda: vim.screen and answer.exists() and answer.read_text() == "654\n")


def test_the_entry_does_not_depend_on_the_shell_that_made_it(brig, box):
    entry = box("ssh-config", env={"BRIG_PROFILE_DIR": "profiles",
                                   "BRIG_DEBIAN_SECRET_STORE": "file"}).stdout
    assert "s home/profiles'" in entry and "BRIG_SECRET_STORE=file" in entry


def test_an_include_that_is_commented_out_does_not_count(brig, box):
    config = brig.write(".ssh/config", "", 0o600)
    box("ssh-config", "--include", "-y")
    config.write_text("# " + config.read_text())
    assert "Include" in box("ssh-config", "--include", status=1).stderr
