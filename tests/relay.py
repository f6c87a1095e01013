"""A TCP relay on loopback, which stands in for a load balancer or for a provider's own kind of broker."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from types import SimpleNamespace

from deploy.local.server import HOST, free_port


@contextmanager
def relay(target, port=None, to_server=bytes, to_client=bytes):
    """New connections go to the port in its `target`. The two functions may rewrite what passes."""
    state = SimpleNamespace(port=port or free_port(), target=target)

    def pump(source, sink, rewrite):
        with suppress(OSError):
            while data := source.recv(1 << 20):
                sink.sendall(rewrite(data))
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError), socket.create_connection((HOST, state.target)) as server:
                threading.Thread(target=pump, args=(server, self.request, to_client), daemon=True).start()
                pump(self.request, server, to_server)

    class Server(socketserver.ThreadingTCPServer):
        daemon_threads, request_queue_size = True, 64

    with Server((HOST, state.port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield state
        finally:
            server.shutdown()
