"""What holds for every sandbox, written once.

A test class inherits the groups that its runtime supports, and supplies `box`: a Sandbox of a
Debian image. The tests share it, so each uses file names of its own.
"""

import http.server
import os
import random
import signal
import socket
import stat

import pytest

from harness import Server, need_root, processes, wait_until

MIB = 2**20
STANDARD_SIGNALS = 2**31 - 1  # as a mask
CANARY = "canary-5f1d09c3"


class Hello(http.server.BaseHTTPRequestHandler):
    """Answers with CANARY, and counts its visitors in `server.visits`."""

    @classmethod
    def server_on(cls, network):
        server = Server(cls, network=network)
        server.visits = []
        return server

    def setup(self):
        self.server.visits.append(self.client_address)
        super().setup()

    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(CANARY.encode())

    def log_message(self, *_):
        pass


def started(box, script):
    """A running `brig exec` of a script that prints a line once it is ready."""
    process = box.spawn("sh", "-c", script)
    assert process.stdout.readline(), process.stderr.read()
    return process


def guest_commands(box):
    return box.sh("cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\\0' ' '")


class Streams:
    def test_binary_data_passes_unchanged(self, box):
        data = random.Random(1).randbytes(4 * MIB) + b"\r\n\x00\x03\x04\x1b]52;c;?\x07"
        assert box.exec("cat", input=data).raw == data

    def test_output_and_errors_stay_apart(self, box):
        result = box.exec("sh", "-c", "echo out; echo error >&2; printf more")
        assert (result.stdout, result.stderr) == ("out\nmore", "error\n")

    def test_output_is_complete_when_the_command_exits_first(self, box):
        result = box.exec("sh", "-c", f"head -c {MIB} /dev/zero | tee /dev/stderr")
        assert (len(result.raw), len(result.stderr)) == (MIB, MIB)

    def test_empty_input_ends(self, box):
        assert box.exec("wc", "-c").stdout == "0\n"

    def test_pipes_get_no_terminal(self, box):
        box.exec("sh", "-c", "test -t 0 || test -t 1 || test -t 2", status=1)

    def test_arguments_stay_as_they_are(self, box):
        words = ["", "two words", "$HOME", "*", "line\nbreak", "--name", "'\"\\", "\u00e9"]
        assert box.exec("printf", "%s\\0", *words).stdout.split("\0")[:-1] == words

    @pytest.mark.parametrize("script, status", [
        ("exit 1", 1), ("exit 42", 42), ("exit 255", 255),
        ("kill -TERM $$", 128 + signal.SIGTERM), ("kill -KILL $$", 128 + signal.SIGKILL)])
    def test_exit_status_is_the_commands(self, box, script, status):
        box.exec("sh", "-c", script, status=status)

    def test_files_belong_to_the_invoking_user(self, box):
        box.brig.write(box.workspace / "from-host", "hello")
        box.sh("mkdir made && cp from-host made/file && echo again >> from-host")
        made = box.workspace / "made/file"
        assert made.read_text() == "hello"
        for path in made, made.parent:
            assert (path.stat().st_uid, path.stat().st_gid) == (
                box.brig.user.uid, box.brig.user.gid)


class Commands:
    """How the built-in runtime starts and ends a command."""

    @pytest.mark.parametrize("program, status", [("no-such-program", 127), ("/etc/passwd", 126)])
    def test_a_program_that_cannot_start_is_named(self, box, program, status):
        assert program in box.exec(program, status=status).stderr

    def test_unread_input_is_no_error(self, box):
        assert box.exec("head", "-c", "2", input=b"y\n" * MIB).stdout == "y\n"

    def test_an_argument_need_not_be_utf8(self, box):
        assert box.exec("printf", "%s", b"\xff\xc0\x80").raw == b"\xff\xc0\x80"

    def test_a_command_inherits_no_descriptor_or_signal_state(self, box):
        assert box.sh("ls /proc/$$/fd").split() == ["0", "1", "2"]
        masks = box.exec("grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status").stdout.split()[1::2]
        assert [int(mask, 16) & STANDARD_SIGNALS for mask in masks] == [0, 0]

    @pytest.mark.parametrize("name", ["HUP", "INT", "TERM", "USR1"])
    def test_signals_reach_the_command(self, box, name):
        process = started(box, f"trap 'exit 7' {name}; echo; while :; do sleep 0.1; done")
        process.send_signal(getattr(signal, f"SIG{name}"))
        assert process.wait() == 7

    def test_a_command_ends_when_its_reader_does(self, box):
        process = started(box, "exec yes")
        process.stdout.close()
        assert process.wait() in (128 + signal.SIGPIPE, -signal.SIGPIPE)

    def test_a_command_ends_when_its_client_is_killed(self, box):
        process = started(box, "echo; exec sleep 7001")
        process.kill()
        wait_until(lambda: "sleep 7001" not in guest_commands(box), "the command to end")

    def test_a_background_job_does_not_hold_the_client(self, box):
        box.sh("nohup sleep 7002 >/dev/null 2>&1 &")
        assert "sleep 7002" in guest_commands(box)

    def test_twenty_terminals_share_it_with_a_client_that_stops_reading(self, box):
        stalled = started(box, "exec yes")
        terminals = [box.terminal("sh", "-c", 'echo ready; read word; echo "got $word"')
                     for _ in range(20)]
        for terminal in terminals:
            terminal.expect_exact("ready")
        for number, terminal in enumerate(terminals):
            terminal.sendline(f"word-{number}")
            terminal.expect_exact(f"got word-{number}\r\n")
            assert terminal.finish() == 0
        assert stalled.poll() is None
        stalled.kill()


class Terminals:
    def test_the_exit_status_comes_through_a_terminal(self, box):
        assert box.terminal("sh", "-c", "test -t 0 && test -t 1 && exit 9").finish() == 9

    def test_resizing_reaches_the_command(self, box):
        terminal = box.terminal(
            "sh", "-c", "trap 'stty size' WINCH; echo ready; while :; do sleep 0.1; done")
        terminal.expect_exact("ready")
        terminal.setwinsize(50, 132)
        terminal.expect_exact("50 132")
        terminal.sendintr()
        assert terminal.finish() == 128 + signal.SIGINT

    def test_ctrl_c_interrupts_only_the_foreground_job(self, box):
        terminal = box.terminal("bash", "--norc", "-i")
        terminal.sendline("sleep 1000 & sh -c 'echo front-$((1 + 1)); exec sleep 1000'")
        terminal.expect_exact("front-2")
        terminal.sendintr()
        terminal.sendline('echo "front $?, back $(jobs -r | wc -l)"; kill %1; exit 3')
        terminal.expect_exact("front 130, back 1")
        assert terminal.finish() == 3


class RelayedTerminals:
    """The built-in runtime gives the guest a pty of its own, and relays it."""

    def test_the_size_is_right_from_the_first_byte(self, box):
        terminal = box.terminal("stty", "size", size=(33, 111))
        assert (terminal.finish(), terminal.transcript) == (0, "33 111\r\n")

    @pytest.mark.parametrize("ours, theirs", [
        ("screen-256color", "screen-256color"), ("no-such-terminal", "xterm-256color")])
    def test_the_kind_of_terminal_carries_over(self, box, ours, theirs):
        terminal = box.terminal("sh", "-c", "echo $TERM $COLORTERM $TZ",
                                env={"TERM": ours, "COLORTERM": "truecolor", "TZ": "Asia/Tokyo"})
        terminal.finish()
        assert terminal.transcript.split() == [theirs, "truecolor", "Asia/Tokyo"]

    def test_the_terminals_modes_are_restored(self, box):
        terminal = self._host_shell(box, "stty -g; guest 'stty raw -echo; kill -9 $$'; stty -g")
        terminal.finish()
        before, after = terminal.transcript.split()
        assert before == after

    def test_ctrl_z_returns_to_the_hosts_shell_and_fg_resumes(self, box):
        script = 'echo ready-$((1 + 1)); read word; echo "got $word in $(stty size)"; exit 4'
        terminal = box.brig.host_terminal("bash", "--norc", "-i")
        terminal.sendline(f"brig exec {' '.join(box.address)} -- sh -c '{script}'")
        terminal.expect_exact("ready-2")
        terminal.sendcontrol("z")
        terminal.expect_exact("Stopped")
        terminal.setwinsize(40, 120)
        terminal.sendline("echo host-$((1 + 2)); fg; exit $?")
        terminal.expect_exact("host-3")
        terminal.sendline("typed")
        terminal.expect_exact("got typed in 40 120")
        assert terminal.finish() == 4

    @pytest.mark.parametrize("first", ["", "bg; wait %1;"])
    def test_a_suspended_command_can_be_killed(self, box, first):
        mark = box.workspace / f"killed-{len(first)}"
        script = f'trap "touch {mark.name}; exit" HUP; echo ready-$((1 + 1)); read word'
        terminal = box.brig.host_terminal("bash", "--norc", "-i")
        terminal.sendline(f"brig exec {' '.join(box.address)} -- sh -c '{script}'")
        terminal.expect_exact("ready-2")
        terminal.sendcontrol("z")
        terminal.expect_exact("Stopped")
        terminal.sendline(f"{first} kill %1")
        wait_until(mark.exists, "the command to be hung up on")

    def test_with_no_shell_to_return_to_a_suspended_command_goes_on(self, box):
        terminal = box.terminal("sh", "-c", "trap 'echo resumed' CONT; kill -TSTP $$; exit 5")
        assert (terminal.finish(), terminal.transcript) == (5, "resumed\r\n")

    @pytest.mark.parametrize("ours, theirs", [("TERM", "TERM"), ("KILL", "HUP")])
    def test_a_signal_to_the_client_reaches_the_command(self, box, ours, theirs):
        terminal = box.terminal("sh", "-c", f"trap 'touch got-{theirs}; exit' {theirs}; "
                                            "echo ready; while :; do sleep 0.1; done")
        terminal.expect_exact("ready")
        terminal.kill(getattr(signal, f"SIG{ours}"))
        wait_until((box.workspace / f"got-{theirs}").exists, "the command to get its signal")

    def test_clipboard_reads_and_tmux_passthrough_are_dropped(self, box):
        terminal = box.terminal("printf", r"a\033]52;c;?\007b\033Ptmux;hidden\033\\c\033[1md")
        terminal.finish()
        assert terminal.transcript == "abc\x1b[1md"

    def test_the_guest_cannot_type_into_the_hosts_terminal(self, box):
        box.brig.write(box.workspace / "push.py", (
            "import fcntl, termios\n"
            "for byte in b'pushed\\n':\n"
            "    fcntl.ioctl(0, termios.TIOCSTI, bytes([byte]))\n"))
        self._assert_next_line_is_the_hosts(box, "sudo python3 push.py")

    def test_the_guest_cannot_read_the_hosts_terminal_after_exit(self, box):
        self._assert_next_line_is_the_hosts(
            box, 'trap "" HUP; exec 3<&0; setsid cat <&3 >overheard &')
        assert "typed" not in box.sh("cat overheard || true")

    def _assert_next_line_is_the_hosts(self, box, script):
        terminal = self._host_shell(box, f"guest '{script}'; echo back; read line; echo got=$line")
        terminal.expect_exact("back")
        terminal.sendline("typed")
        terminal.expect(r"got=(.*)\r\n")
        assert terminal.match[1] == "typed"

    @staticmethod
    def _host_shell(box, script):
        """Runs a script on the host, in which `guest SCRIPT` runs one in the sandbox."""
        guest = f'guest() {{ brig exec {" ".join(box.address)} -- sh -c "$1"; }}'
        return box.brig.host_terminal("sh", "-c", f"{guest}; {script}")


class Persistence:
    def test_what_root_installs_survives_a_stop(self, box):
        box.sh("sudo cp /bin/echo /usr/local/bin/installed && echo kept > note")
        box("stop")
        assert not box.session["running"]
        assert box.sh("installed $(cat note)") == "kept"


class Boundary:
    """Each test looks from inside, as the guest's root."""

    def test_the_agent_is_an_ordinary_user_with_sudo(self, box):
        assert box.sh("id -u; sudo id -u; pwd").split() == ["1000", "0", "/home/agent"]

    def test_the_hosts_home_is_out_of_reach(self, box):
        secret = box.brig.write(CANARY, "secret")
        box.brig.host("ln", "-s", secret, box.workspace / "absolute-link")
        box.brig.host("ln", "-s", f"../../{CANARY}", box.workspace / "relative-link")
        paths = secret, f"/proc/1/root{secret}", "absolute-link", "relative-link"
        assert box.exec("sudo", "cat", *paths, status=1).stdout == ""

    def test_the_workspace_is_the_only_host_directory(self, box):
        for directory in box.brig.home, box.brig.state_dir, box.workspace.parent:
            box.brig.write(directory / CANARY, "")
        box.brig.write(box.workspace / CANARY, "")
        found = box.sh(rf"sudo find / \( -path /proc -o -path /sys -o -path /usr \) -prune "
                       rf"-o \( -name {CANARY} -o -name brigd.sock \) -print")
        assert found == f"/home/agent/{CANARY}"

    def test_the_hosts_environment_is_out_of_reach(self, box):
        seen = box.sh("env; sudo sh -c 'cat /proc/[0-9]*/environ /proc/cmdline' || true",
                      env={"UNRELATED_TOKEN": CANARY})
        assert "PATH=" in seen and CANARY not in seen and str(box.brig.home) not in seen

    def test_the_hosts_processes_are_out_of_reach(self, box):
        process = box.brig.host_spawn("sleep", "7003")
        wait_until(lambda: processes.name(process.pid) == "sleep")
        seen = guest_commands(box)
        assert "7003" not in seen and "brigd" not in seen and "brig-shim" not in seen
        process.kill()

    def test_the_hosts_loopback_is_out_of_reach(self, box):
        need_root()
        with Hello.server_on(box.brig.network) as server:
            urls = [f"{host}:{server.port}" for host in ("127.0.0.1", "host.brig.internal")]
            result = box.exec("sudo", "curl", "-fsS", *urls, status=None)
            assert result.stderr.count("curl: (") == len(urls)
            assert server.visits == []
            assert box.brig.host("curl", "-s", f"127.0.0.1:{server.port}").stdout == CANARY

    def test_the_hosts_sockets_are_out_of_reach(self, box):
        need_root()
        with box.brig.network.entered(), socket.socket(socket.AF_UNIX) as abstract:
            abstract.bind(f"\0{CANARY}")
            seen = box.sh("cat /proc/net/unix")
        assert CANARY not in seen and "brigd.sock" not in seen
        box.exec("sudo", "test", "-e", box.brig.socket, status=1)


class Workspace:
    """What the guest's root can leave on the host."""

    def test_no_setuid_file_or_device_appears_on_the_host(self, box):
        box.brig.mkdir(box.workspace / "special")
        for who in "env", "sudo":
            box.exec(who, "sh", "-c", f"""
                cd special
                cp /bin/true chmod-{who}; chmod 6755 chmod-{who}
                python3 -S -c "import os; os.open('open-{who}', os.O_CREAT, 0o6755)"
                mknod null-{who} c 1 3""", status=None)
        files = {path.name: path.lstat().st_mode for path in box.workspace.glob("special/*")}
        assert "chmod-env" in files and "chmod-sudo" in files
        assert not [name for name, mode in files.items()
                    if mode & (stat.S_ISUID | stat.S_ISGID) or not stat.S_ISREG(mode)]

    def test_what_sudo_left_in_the_workspace_is_the_users_after_a_stop(self, box):
        box.sh("sudo sh -c 'mkdir -m 700 by-root && touch by-root/file'")
        left = box.workspace / "by-root"
        box("stop")
        assert {os.lstat(path).st_uid for path in (left, left / "file")} == {box.brig.user.uid}
        box.sh("rm -r by-root")
