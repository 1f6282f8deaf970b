"""Stands between a client and a server on loopback, to count round trips or to freeze."""

import contextlib
import socket
from collections.abc import Callable
from threading import Event, Thread
from typing import Self


class Relay:
    def __init__(self, server_port: int) -> None:
        self.server_port = server_port
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port: int = self.listener.getsockname()[1]
        self.sent: list[list[bytes]] = []
        """For each connection, what its client has sent, piece by piece."""
        self.is_running = Event()
        self.is_running.set()

    def __enter__(self) -> Self:
        Thread(target=self.accept, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.is_running.set()
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                client, server = self.listener.accept()[0], socket.create_connection(("127.0.0.1", self.server_port))
                self.sent.append([])
                Thread(target=self.pump, args=(client, server, self.sent[-1].append), daemon=True).start()
                Thread(target=self.pump, args=(server, client, len), daemon=True).start()

    def pump(self, source: socket.socket, target: socket.socket, note: Callable[[bytes], object]) -> None:
        with contextlib.suppress(OSError), source:
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while piece := source.recv(1 << 16):
                self.is_running.wait()
                note(piece)
                target.sendall(piece)
            target.shutdown(socket.SHUT_RDWR)
