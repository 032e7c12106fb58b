"""Scans a whole repository, and in a daemon reads again only the files that changed."""

from __future__ import annotations

import os
import shlex
import stat
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import BinaryIO

from pants_flashinfer.core.base.findings import Place, error
from pants_flashinfer.core.base.source import Text
from pants_flashinfer.core.sites import file_formats, reasons
from pants_flashinfer.core.sites.meaning.liveness import why_not_live
from pants_flashinfer.core.sites.query import Query
from pants_flashinfer.core.sites.scan import Scan, is_binary, scan
from pants_flashinfer.core.workspace.files import real_path
from pants_flashinfer.core.workspace.git import Git
from pants_flashinfer.core.workspace.listing import is_outside, left_out_of_checkout, list_files
from pants_flashinfer.core.workspace.writing import is_leftover

LARGEST_FILE = 16 * 2**20
_FIRST_READ = 8192
# A file this fresh could change again without its timestamps changing.
_SETTLE_NS = 50_000_000
_COARSE_SETTLE_NS = 2_000_000_000

_Signature = tuple[int, int, int, int]


def search(git: Git, query: Query, unsearched: tuple[str, ...]) -> dict[str, Scan]:
    """The scan of each file that has anything to do with a pin."""
    return _searcher(git.root, query.without_versions()).search(git, query, unsearched)


@lru_cache(maxsize=2)
def _searcher(root: str, query: Query) -> _Searcher:
    return _Searcher(root, query)


class _Searcher:
    def __init__(self, root: str, query: Query) -> None:
        self._root = root
        self._query = query
        self._known: dict[str, tuple[_Signature, Scan | None]] = {}
        self._paths: list[str] = []
        self._lock = threading.Lock()

    def search(self, git: Git, query: Query, unsearched: tuple[str, ...]) -> dict[str, Scan]:
        with self._lock, ThreadPoolExecutor(1) as pool:
            self._switch_to(query)
            folder = os.open(self._root, os.O_RDONLY)
            try:
                # The listing seldom changes, so the last one is searched while git makes the next.
                listing = pool.submit(list_files, git, unsearched)
                scans, absent = self._search(self._paths, folder)
                if listing.result() != self._paths:
                    self._paths = listing.result()
                    scans, absent = self._search(self._paths, folder)
            finally:
                os.close(folder)
            return {**scans, **self._scan_absent(git, absent)} if absent else scans

    def _switch_to(self, query: Query) -> None:
        """Forget the scans that depended on something that is different in `query`."""
        if query != self._query:
            self._known = {
                path: (signature, found)
                for path, (signature, found) in self._known.items()
                if found is None or query.versions_part(path) == self._query.versions_part(path)
            }
            self._query = query

    def _search(self, paths: list[str], folder: int) -> tuple[dict[str, Scan], list[str]]:
        """The scans, and the paths that are not on the disk."""
        scans, links, absent, known, lstat = {}, [], [], self._known, os.lstat
        now = time.time_ns()
        for path in paths:
            try:
                info = lstat(path, dir_fd=folder)
            except OSError:
                absent.append(path)
                continue
            signature = info.st_mtime_ns, info.st_ctime_ns, info.st_size, info.st_ino
            entry = known.get(path)
            if entry is None or entry[0] != signature:
                if not stat.S_ISREG(info.st_mode):
                    if stat.S_ISLNK(info.st_mode):
                        links.append(path)
                    continue
                entry = signature, self._scan(path, info.st_size, folder)
                whole_seconds = info.st_ctime_ns % 10**9 == 0
                if now - info.st_ctime_ns > (_COARSE_SETTLE_NS if whole_seconds else _SETTLE_NS):
                    known[path] = entry
            if entry[1] is not None:
                scans[path] = entry[1]
        listed = set(paths) if links else set()
        for path in links:
            if found := self._scan_link(path, listed, folder):
                # The link's name says what the file is, and the file's own name does not.
                scans.pop(real_path(self._root, path) or "", None)
                scans[path] = found
        return scans, absent

    def _scan(self, path: str, size: int, folder: int) -> Scan | None:
        if is_leftover(path):
            message = "an interrupted `pin` left files here. Run that command again."
            return self._problem(os.path.dirname(path) or path, message)
        try:
            # Most files take one read, and a file object would cost as much again.
            descriptor = os.open(path, os.O_RDONLY, dir_fd=folder)
            try:
                data = os.read(descriptor, _FIRST_READ)
                if size > len(data) and not is_binary(data):
                    with open(descriptor, "rb", closefd=False) as file:
                        if size > LARGEST_FILE:
                            return self._too_large(path, data, file)
                        data += file.read()
            finally:
                os.close(descriptor)
        except OSError as e:
            cause = f"this file cannot be read ({e.strerror}). Repair that, or add it to `exclude`."
            return self._problem(path, cause) if not why_not_live(path) else None
        found = scan(path, data, self._query)
        return found.held(reasons.OUTSIDE) if found and is_outside(path) else found

    def _scan_link(self, path: str, listed: set[str], folder: int) -> Scan | None:
        target = real_path(self._root, path)
        absolute = os.path.join(self._root, path)
        if not os.path.isfile(absolute):
            return None
        if target in listed and (_has_reader(target or "") or not _has_reader(path)):
            return None  # It is scanned under its own name.
        found = self._scan(path, os.path.getsize(absolute), folder)
        return found.held(reasons.LINKED_OUTSIDE) if found and target is None else found

    def _scan_absent(self, git: Git, paths: list[str]) -> dict[str, Scan]:
        """A deleted file is gone. One that a sparse checkout leaves out is still shipped."""
        sparse = sorted(left_out_of_checkout(git).intersection(paths))
        if not sparse:
            return {}
        needles = [f"-e{needle.decode()}" for needle in self._query.needles]
        named = set(
            git.paths(
                "grep",
                "--cached",
                "--no-full-name",
                "--no-color",
                "-lzIiF",
                *needles,
                "--",
                ":/",
                allowed=1,
            )
        )
        query = self._query
        wanted = [
            p for p in sparse if p in named or query.could_match(p, b"") or query.follows_in(p)
        ]
        scans = {}
        for path, data in zip(wanted, git.contents(f":./{path}" for path in wanted)):
            if found := scan(path, data or b"", query):
                scans[path] = found.held(reasons.SPARSE.about(shlex.quote(os.path.dirname(path))))
        return scans

    def _too_large(self, path: str, data: bytes, file: BinaryIO) -> Scan | None:
        while data and not why_not_live(path):
            if self._query.could_match("", data):
                limit = f"{LARGEST_FILE // 2**20} MB"
                return self._problem(
                    path, f"files over {limit} are not searched. Add it to `exclude`."
                )
            more = file.read(2**20)
            data = more and data[-100:] + more
        return None

    def _problem(self, path: str, message: str) -> Scan:
        finding = error(Place(path), message)
        return Scan(problems=tuple((family.package, finding) for family in self._query.families))


def _has_reader(path: str) -> bool:
    return file_formats.format_of(path, Text("")) is not file_formats.UNKNOWN
