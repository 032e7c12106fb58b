"""Package indexes on this machine, served over HTTP."""

import base64
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from support import wheels


def publish(index, name, version, requires=(), **options):
    """A folder for each project, which the server lists as PEP 503 asks."""
    return wheels.build(index / name, name, version, requires, **options)


class _Handler(SimpleHTTPRequestHandler):
    """Below /private/, it wants the user `me` with the password `hunter2`."""

    def send_head(self):
        wanted = "Basic " + base64.b64encode(b"me:hunter2").decode()
        if self.path.startswith("/private/") and self.headers["Authorization"] != wanted:
            return self.send_error(401)
        return super().send_head()

    def log_message(self, *_):
        pass


@contextmanager
def served(folder, address="127.0.0.1"):
    with ThreadingHTTPServer((address, 0), partial(_Handler, directory=folder)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://{address}:{server.server_port}"
        server.shutdown()
