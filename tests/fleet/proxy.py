"""A link that can freeze. What is sent meanwhile arrives late, even if its sender has given up."""

import socket
import threading
from contextlib import suppress

from support import free_port


def spawn(function, *args):
    thread = threading.Thread(target=function, args=args, daemon=True)
    thread.start()
    return thread


class Proxy:
    def __init__(self, target):
        self.target, self.port = target, free_port()
        self.listener = socket.create_server(("127.0.0.1", self.port))
        self.flowing, self.last_words = threading.Event(), None
        self.flowing.set()
        spawn(self.accept)

    @property
    def frozen(self):
        return not self.flowing.is_set()

    def freeze(self):
        self.flowing.clear()

    def freeze_after(self, text):
        """Lets the bytes that hold this text through, and nothing after them."""
        self.last_words = text.encode()

    def heal(self):
        self.flowing.set()

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
        self.heal()

    def accept(self):
        with suppress(OSError):
            while True:
                spawn(self.serve, self.listener.accept()[0])

    def serve(self, client):
        self.flowing.wait()
        with client, suppress(OSError):
            with socket.create_connection(("127.0.0.1", self.target)) as server:
                for end in client, server:
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                answers = spawn(self.pump, server, client)
                self.pump(client, server)
                answers.join()

    def pump(self, source, sink):
        with suppress(OSError):
            while data := source.recv(1 << 20):
                self.flowing.wait()
                if self.last_words and self.last_words in data:
                    self.last_words = None
                    self.freeze()
                sink.sendall(data)
        self.flowing.wait()
        with suppress(OSError):
            sink.shutdown(socket.SHUT_WR)
