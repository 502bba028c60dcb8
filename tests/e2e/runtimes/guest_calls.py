"""System calls in a guest, whose image has no program for some of them."""

SCRIPT = """
import ctypes, errno
failed = ctypes.CDLL(None, use_errno=True).{} < 0
print(errno.errorcode[ctypes.get_errno()] if failed else "done")
"""


def call_as_root(box, call):
    """`call` is of a function of libc's, in Python. Gives "done", or a name such as "EPERM"."""
    return box.exec("sudo", "python3", "-c", SCRIPT.format(call)).stdout.strip()
