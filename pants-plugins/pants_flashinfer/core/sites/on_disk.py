"""Reads and scans one file of the build root, within the limits on size."""

from __future__ import annotations

import os
from collections.abc import Callable

from pants_flashinfer.core.base.findings import Place, error
from pants_flashinfer.core.sites import reasons
from pants_flashinfer.core.sites.meaning.liveness import why_not_live
from pants_flashinfer.core.sites.query import Query
from pants_flashinfer.core.sites.result import Scan
from pants_flashinfer.core.sites.scan import is_binary, scan
from pants_flashinfer.core.workspace.files import is_leftover
from pants_flashinfer.core.workspace.listing import is_outside

LARGEST_FILE = 16 * 2**20
# Most files take one read, and a large binary takes no more.
_FIRST_READ = 2**20


def scan_on_disk(path: str, size: int, folder: int, query: Query) -> Scan | None:
    """`folder` is a descriptor of the build root."""
    if is_leftover(path):
        message = "an interrupted `pin` left files here. Run that command again."
        return _problem(os.path.dirname(path) or path, message, query)
    try:
        # A file object would cost as much again as the read.
        descriptor = os.open(path, os.O_RDONLY, dir_fd=folder)
        try:
            data = os.read(descriptor, min(size + 1, _FIRST_READ))
            if size != len(data) and not is_binary(data):
                with open(descriptor, "rb", closefd=False) as file:
                    if size > LARGEST_FILE:
                        return _too_large(path, data, file.read, query)
                    data += file.read()
        finally:
            os.close(descriptor)
    except OSError as e:
        cause = f"this file cannot be read ({e.strerror}). Repair that, or add it to `exclude`."
        return None if why_not_live(path) else _problem(path, cause, query)
    return scan_content(path, data, query)


def scan_content(path: str, data: bytes, query: Query) -> Scan | None:
    if len(data) > LARGEST_FILE and not is_binary(data):
        return _too_large(path, data, lambda _: b"", query)
    found = scan(path, data, query)
    return found.held(reasons.OUTSIDE) if found and is_outside(path) else found


def _too_large(path: str, data: bytes, read: Callable[[int], bytes], query: Query) -> Scan | None:
    while data and not why_not_live(path):
        if query.could_match("", data):
            message = (
                f"files over {LARGEST_FILE // 2**20} MB are not searched. Add it to `exclude`."
            )
            return _problem(path, message, query)
        more = read(2**20)
        data = more and data[-100:] + more
    return None


def _problem(path: str, message: str, query: Query) -> Scan:
    finding = error(Place(path), message)
    return Scan(problems=tuple((family.package, finding) for family in query.families))
