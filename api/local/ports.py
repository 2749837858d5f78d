"""Ports are tested by binding them. Connecting would disturb whoever holds one."""

import errno
import json
import socket
from pathlib import Path

from graph.folders import read_record, write_private

LOOPBACK = "127.0.0.1"


def listen(host: str, port: int) -> socket.socket:
    family, kind, protocol, _, address = socket.getaddrinfo(
        host, port, proto=socket.IPPROTO_TCP, type=socket.SOCK_STREAM
    )[0]
    # asyncio sets TCP_NODELAY only on sockets that name their protocol. Without it a reply can stall for 40 ms.
    listener = socket.socket(family, kind, protocol)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
        listener.listen()
    except OSError:
        listener.close()
        raise
    return listener


def listen_preferably(host: str, port: int) -> socket.socket:
    """Listens on `port`, or on any free port if that one is taken."""
    try:
        return listen(host, port)
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        return listen(host, 0)


def last_ports(folder: Path, *usual: int) -> tuple[int, ...]:
    """The ports that a server had last time, so that copied addresses stay good. At first, the usual ones."""
    ports = read_record(folder / "ports.json").get("ports")
    is_valid = isinstance(ports, list) and all(type(each) is int and 0 < each < 65536 for each in ports)
    return tuple(ports) if ports and is_valid and len(ports) == len(usual) else usual


def keep_ports(folder: Path, *ports: int) -> None:
    write_private(folder / "ports.json", json.dumps({"ports": ports}))


def free_ports(*preferred: int) -> list[int]:
    """A distinct free loopback port for each preferred one. Zero means any."""
    listeners = [listen_preferably(LOOPBACK, port) for port in preferred]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports
