"""A TCP relay on loopback whose connections can be cut."""

import socket
import threading
from contextlib import suppress

from api.local.ports import LOOPBACK, listen


class Proxy:
    def __init__(self, port: int) -> None:
        self._target = LOOPBACK, port
        self._listener = listen(LOOPBACK, 0)
        self._lock = threading.Lock()
        self._open: set[socket.socket] = set()
        self._left: int | None = None
        self._marker: bytes | None = None
        self.port: int = self._listener.getsockname()[1]
        self.is_away = False
        self.cuts = 0
        self.packets = 0
        threading.Thread(target=self._accept, daemon=True).start()

    def cut_after(self, packets: int | None) -> None:
        """Lets that many packets through, in either direction. Then it drops the next, and every connection."""
        self._left = packets

    def lose_reply_to(self, marker: bytes) -> None:
        """The next request that holds `marker` arrives, and its connection is dropped in place of the reply."""
        self._marker = marker

    def cut(self) -> None:
        with self._lock:
            ends, self._open, self._left = self._open, set(), None
            self.cuts += 1
        for end in ends:
            _shut(end)

    def close(self) -> None:
        _shut(self._listener)
        self._listener.close()
        self.cut()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=self._relay, args=self._listener.accept()[:1], daemon=True).start()

    def _relay(self, client: socket.socket) -> None:
        with suppress(OSError), client, socket.create_connection(self._target) as server:
            if self.is_away:
                return
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with self._lock:
                self._open |= {client, server}
            doomed = threading.Event()
            back = threading.Thread(target=self._pump, args=(server, client, doomed, False), daemon=True)
            back.start()
            self._pump(client, server, doomed, True)
            back.join()
            with self._lock:
                self._open -= {client, server}

    def _pump(self, source: socket.socket, sink: socket.socket, doomed: threading.Event, is_request: bool) -> None:
        with suppress(OSError):
            while data := source.recv(1 << 16):
                self.packets += 1
                if self._left is not None:
                    self._left -= 1
                if (self._left or 0) < 0 or (doomed.is_set() and not is_request):
                    self.cut()
                    break
                if is_request and self._marker and self._marker in data:
                    self._marker = None
                    doomed.set()
                sink.sendall(data)
        _shut(source)
        _shut(sink)


def _shut(end: socket.socket) -> None:
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
