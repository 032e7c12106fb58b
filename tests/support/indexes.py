"""Package indexes on this machine, served over HTTP."""

import base64
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import quote

from support import wheels


def publish(index, name, version, requires=(), **options):
    """A folder for each project, with a page of links as PEP 503 asks."""
    wheels.build(index / name, name, version, requires, **options)
    files = [each.name for each in (index / name).glob("*.whl")]
    links = "".join(f'<a href="{quote(file)}">{file}</a>\n' for file in files)
    (index / name / "index.html").write_text(f"<!DOCTYPE html>\n{links}")


class _Handler(SimpleHTTPRequestHandler):
    """Below /private/, it wants the user `me` with the password `hunter2`."""

    def send_head(self):
        self.server.asked.append(self.path)
        # It counts whole seconds, and a page may change twice in one.
        del self.headers["If-Modified-Since"]
        wanted = "Basic " + base64.b64encode(b"me:hunter2").decode()
        if self.path.startswith("/private/") and self.headers["Authorization"] != wanted:
            return self.send_error(401)
        return super().send_head()

    def end_headers(self):
        # uv would take a page for fresh for ten minutes.
        self.send_header("Cache-Control", "max-age=0")
        super().end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def served(folder, address="127.0.0.1", asked=None):
    """Each request's path is added to the list `asked`."""
    with ThreadingHTTPServer((address, 0), partial(_Handler, directory=folder)) as server:
        server.asked = [] if asked is None else asked
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://{address}:{server.server_port}"
        server.shutdown()
