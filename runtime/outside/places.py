"""One rule says which addresses are outside: those at which something other than the module's own processes listens."""

import os
import socket
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv6Address, ip_address
from pathlib import Path

import psutil

from runtime.outside.seccomp import Call

# An address is the path of a Unix socket, or a host and a TCP port.
Address = str | tuple[str, int]

DNS_PORT = 53
# The C library asks these services for the names of users and hosts, and logs to them.
SYSTEM_SERVICES = (
    *(f"/run/{name}/" for name in ("nscd", "nslcd", "systemd", "dbus", "avahi-daemon", "samba")),
    *("/var/lib/sss/", "/dev/log", "/tmp/.X11-unix/"),
)
# These are numbered as in sock_diag(7).
NETLINK_SOCK_DIAG, SOCK_DIAG_BY_FAMILY, REQUEST_DUMP, LISTENING = 4, 20, 0x301, 1 << 10
INODE_AT = 84


def address_of(call: Call) -> Address | None:
    """Returns None for a datagram socket, which the C library connects just to look up a name or a route."""
    raw = call.address
    if call.protocol.startswith("UNIX") and raw[2:3].strip(b"\0"):
        return str(Path(f"/proc/{call.thread}/cwd", os.fsdecode(raw[2:].partition(b"\0")[0])))
    if "TCP" not in call.protocol or len(raw) < 8:
        return None
    family, port = int.from_bytes(raw[:2], sys.byteorder), int.from_bytes(raw[2:4])
    host = {socket.AF_INET.value: raw[4:8], socket.AF_INET6.value: raw[8:24]}.get(family, b"")
    return (str(ip_address(host)), port) if len(host) in (4, 16) else None


@dataclass(frozen=True)
class Inside:
    """The inside is a module's scratch folder, and the processes below its host."""

    scratch: Path
    host: int
    # Nearly every connection goes to the JVM, so it is asked before the other processes are listed.
    jvm: int | None

    def place_outside(self, address: Address) -> str | None:
        """Names the address if it is outside. One on this machine where nothing listens leads nowhere."""
        if isinstance(address, str):
            path = Path(os.path.realpath(address))
            is_ours = path.is_relative_to(self.scratch) or str(path).startswith(SYSTEM_SERVICES)
            return str(path) if not is_ours and os.access(path, os.F_OK) else None
        host, port = address
        if port == DNS_PORT or (_is_this_machine(host) and not self._has_stranger_at(port)):
            return None
        return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"

    def open_places(self, family: list[psutil.Process]) -> Iterator[str]:
        """Names the places outside to which these processes have a TCP connection just now."""
        for process in family:
            with suppress(psutil.Error):
                own = process.net_connections("tcp")
                serving = {each.laddr.port for each in own if each.laddr and not each.raddr}
                for each in own:
                    is_call = each.status == psutil.CONN_ESTABLISHED and each.laddr and each.laddr.port not in serving
                    if is_call and each.raddr and (place := self.place_outside((each.raddr.ip, each.raddr.port))):
                        yield place

    def _has_stranger_at(self, port: int) -> bool:
        try:
            sockets = _listening_at(port)
        except (OSError, AttributeError):
            # This system lists sockets only by process.
            return not any(_uses_port(pid, port) for pid in self._processes())
        # A listener of the module's may close while it is looked for.
        is_foreign = bool(sockets) and not any(_holds(pid, sockets) for pid in self._processes())
        return is_foreign and not sockets.isdisjoint(_listening_at(port))

    def _processes(self) -> Iterator[int]:
        yield from [self.jvm] if self.jvm else []
        with suppress(psutil.Error):
            yield from (each.pid for each in psutil.Process(self.host).children(recursive=True))


def _is_this_machine(host: str) -> bool:
    with suppress(ValueError):
        parsed = ip_address(host)
        host = str((isinstance(parsed, IPv6Address) and parsed.ipv4_mapped) or parsed)
    # A host's name is looked up here, and only an address of this machine can be bound.
    with suppress(OSError, ValueError), socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
        probe.bind((host, 0))
        return True
    return False


def _listening_at(port: int) -> set[str]:
    """Returns the sockets as /proc names them. Reading /proc/net/tcp would walk all of the machine's connections."""
    found = set()
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, NETLINK_SOCK_DIAG) as linux:
        for family in (socket.AF_INET, socket.AF_INET6):
            query = struct.pack("BBxxI2s46x", family, socket.IPPROTO_TCP, LISTENING, port.to_bytes(2))
            linux.send(struct.pack("IHH8x", 16 + len(query), SOCK_DIAG_BY_FAMILY, REQUEST_DUMP) + query)
            kind, rest = SOCK_DIAG_BY_FAMILY, b""
            while kind == SOCK_DIAG_BY_FAMILY:
                rest = rest or linux.recv(1 << 16)
                length, kind = struct.unpack_from("IH", rest)
                if kind == SOCK_DIAG_BY_FAMILY:
                    found.add(f"socket:[{struct.unpack_from('I', rest, INODE_AT)[0]}]")
                elif family == socket.AF_INET and (error := -struct.unpack_from("i", rest, 16)[0]):
                    raise OSError(error, os.strerror(error))
                rest = rest[(length + 3) & ~3 :]
    return found


def _holds(pid: int, sockets: set[str]) -> bool:
    with suppress(OSError):
        # The JVM's first few hundred descriptors are its jars.
        for descriptor in reversed(os.listdir(f"/proc/{pid}/fd")):  # noqa: PTH208
            with suppress(OSError):
                if os.readlink(f"/proc/{pid}/fd/{descriptor}") in sockets:  # noqa: PTH115
                    return True
    return False


def _uses_port(pid: int, port: int) -> bool:
    with suppress(psutil.Error):
        return any(each.laddr and each.laddr.port == port for each in psutil.Process(pid).net_connections("tcp"))
    return False
