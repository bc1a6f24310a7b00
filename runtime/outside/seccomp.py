"""Linux holds each `connect` of a process and its descendants until a listener has looked, as in seccomp_unotify(2).

So no driver, language or program escapes notice, however briefly it connects, and other calls cost next to nothing.
"""

import ctypes
import errno
import os
import struct
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

# Each machine has its AUDIT_ARCH value, and its numbers for `seccomp` and for `connect`.
MACHINES = {"x86_64": (0xC000003E, 317, 42), "aarch64": (0xC00000B7, 277, 203)}
# These are numbered as in linux/prctl.h, linux/bpf_common.h and linux/seccomp.h.
PR_SET_NO_NEW_PRIVS, PR_SET_PTRACER, SET_MODE_FILTER = 38, 0x59616D61, 1
LOAD, JUMP_IF_EQUAL, RETURN = 0x20, 0x15, 0x06
NUMBER_AT, ARCHITECTURE_AT = 0, 4
ALLOW, USER_NOTIF = 0x7FFF0000, 0x7FC00000
TSYNC, SPEC_ALLOW, NEW_LISTENER, TSYNC_ESRCH, WAIT_KILLABLE_RECV = 1, 4, 8, 16, 32
RECEIVE, SEND, CONTINUE = 0xC0502100, 0xC0182101, 1
NOTIFICATION = struct.Struct("QIIiIQ6Q")
ADDRESS_BYTES = 128
# At scope 1 only an ancestor or a named process reads a process's memory, and above it none in the sandbox does.
YAMA_SCOPE = Path("/proc/sys/kernel/yama/ptrace_scope")


@dataclass(frozen=True)
class Call:
    thread: int
    # The protocol has Linux's name, such as TCP, UDPv6 or UNIX-STREAM.
    protocol: str
    # The address is a `struct sockaddr`.
    address: bytes


def hold_connects() -> int | None:
    """Returns the listener. There is none before Linux 5.7, or in a container that already has one of its own."""
    if sys.platform != "linux" or os.uname().machine not in MACHINES or not _may_be_read():
        return None
    architecture, seccomp, connect = MACHINES[os.uname().machine]
    rules = [
        (LOAD, 0, 0, ARCHITECTURE_AT),
        (JUMP_IF_EQUAL, 0, 3, architecture),
        (LOAD, 0, 0, NUMBER_AT),
        (JUMP_IF_EQUAL, 0, 1, connect),
        (RETURN, 0, 0, USER_NOTIF),
        (RETURN, 0, 0, ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
    program, libc = struct.pack("HP", len(rules), ctypes.addressof(code)), ctypes.CDLL(None)
    libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    flags = NEW_LISTENER | SPEC_ALLOW | TSYNC | TSYNC_ESRCH
    # Since Linux 5.19, a signal need not interrupt a call that is being looked at.
    for tried in (flags | WAIT_KILLABLE_RECV, flags):
        if (listener := libc.syscall(*map(ctypes.c_long, (seccomp, SET_MODE_FILTER, tried)), program)) >= 0:
            return int(listener)
    return None


def show_calls_to(pid: int) -> None:
    """Lets a listener that is no ancestor of this process read its calls, which Ubuntu by default would not."""
    ctypes.CDLL(None).prctl(PR_SET_PTRACER, ctypes.c_ulong(pid), 0, 0, 0)


def _may_be_read() -> bool:
    with suppress(OSError):
        return int(YAMA_SCOPE.read_text()) <= 1
    return True


def answer_next(listener: int, allows: Callable[[Call], bool]) -> None:
    """Lets the call that waits go on, or fails it. One that can't be judged, as when its thread has ended, goes on."""
    libc, notification = ctypes.CDLL(None), ctypes.create_string_buffer(NOTIFICATION.size)
    if libc.ioctl(listener, ctypes.c_ulong(RECEIVE), notification):
        return
    identifier, thread, _, _, _, _, descriptor, pointer, length, *_ = NOTIFICATION.unpack(notification.raw)
    error, flags = 0, CONTINUE
    with suppress(OSError, OverflowError), open(f"/proc/{thread}/mem", "rb", buffering=0) as memory:  # noqa: PTH123
        protocol = os.getxattr(f"/proc/{thread}/fd/{descriptor & 0xFFFFFFFF}", "system.sockprotoname")
        address = os.pread(memory.fileno(), min(length & 0xFFFFFFFF, ADDRESS_BYTES), pointer)
        if not allows(Call(thread, protocol.rstrip(b"\0").decode(), address)):
            error, flags = -errno.EACCES, 0
    libc.ioctl(listener, ctypes.c_ulong(SEND), struct.pack("QqiI", identifier, 0, error, flags))
