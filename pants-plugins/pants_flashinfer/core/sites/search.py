"""Scans a whole repository, and reads again only the files that changed."""

from __future__ import annotations

import os
import shlex
import stat
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import NamedTuple, TypeVar

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.base.forks import spread
from pants_flashinfer.core.base.source import Text
from pants_flashinfer.core.sites import file_formats, reasons
from pants_flashinfer.core.sites.accounting import is_unaffected
from pants_flashinfer.core.sites.on_disk import scan_content, scan_on_disk
from pants_flashinfer.core.sites.query import Query
from pants_flashinfer.core.sites.result import Scan
from pants_flashinfer.core.sites.scan import scan
from pants_flashinfer.core.workspace.files import read, real_path
from pants_flashinfer.core.workspace.git import Git
from pants_flashinfer.core.workspace.listing import left_out_of_checkout
from pants_flashinfer.core.workspace.signatures import UNSETTLED, Signature, lasting, signature
from pants_flashinfer.core.workspace.tree import Seen, Tree

_Result = TypeVar("_Result")
_WORTH_A_FORK = 200

# A file's signature when it was read, and what was found then.
Known = dict[str, tuple[Signature, "Scan | None"]]


def search(tree: Tree, query: Query, unsearched: tuple[str, ...]) -> dict[str, Scan]:
    """The scan of each file that has anything to do with a pin."""
    return searcher(tree.root, query.without_versions()).search(tree, query, unsearched)


class _Looked(NamedTuple):
    changed: Known
    links: dict[str, Signature]
    absent: list[str]


class Searcher:
    """A daemon keeps it between runs, and the command stores `query` and `known`."""

    def __init__(self, root: str, query: Query) -> None:
        self._root = root
        self._lock = threading.Lock()
        self.query = query
        self.known: Known = {}
        # What the last search listed, and which of those were links or not on the disk.
        self.paths: list[str] = []
        self.links: dict[str, Signature] = {}
        self.absent: list[str] = []

    def search(self, tree: Tree, query: Query, unsearched: tuple[str, ...]) -> dict[str, Scan]:
        with self._lock:
            self._switch_to(query, tree)
            folder = os.open(self._root, os.O_RDONLY)
            try:
                self._refresh(tree, unsearched, folder)
                scans = self._scans(tree, folder)
            finally:
                os.close(folder)
            absent = [path for path in self.absent if path not in tree.staged]
            return {**scans, **self._scan_absent(tree.git, absent)} if absent else scans

    def _switch_to(self, query: Query, tree: Tree) -> None:
        """Forget the scans that depended on something that is different in `query`."""
        if query == self.query:
            return
        versions = query.versions_apart_from(self.query)

        def lasts(path: str, found: Scan) -> bool:
            is_same = query.constraints_in(path) == self.query.constraints_in(path)
            if versions is None or found.problems or not is_same:
                return False
            with suppress(PinError):
                return not versions or is_unaffected(
                    path, read(self._root, path) or b"", found, query, versions
                )
            return False

        def lost(paths: Sequence[str]) -> list[str]:
            return [path for path in paths if not lasts(path, scans[path])]

        scans = {path: found for path, (_, found) in self.known.items() if found}
        for batch in _in_batches(tree, lost, list(scans)):
            for path in batch:
                del self.known[path]
        self.query = query

    def _refresh(self, tree: Tree, unsearched: tuple[str, ...], folder: int) -> None:
        if self.paths and not tree.may_fork:
            from concurrent.futures import ThreadPoolExecutor  # Only a daemon needs it.

            # The listing seldom changes, so the last one is searched while git makes the next.
            with ThreadPoolExecutor(1) as pool:
                listing = pool.submit(tree.paths, unsearched)
                self._note([self._look(folder, {}, self.paths)])
            if listing.result() == self.paths:
                return
        self.paths = tree.paths(unsearched)
        seen, known = tree.seen_ahead, self.known
        same = {p for p in seen if p in known and known[p][0] == seen[p][0] != UNSETTLED}
        suspects = [path for path in self.paths if path not in same]
        self._note(_in_batches(tree, partial(self._look, folder, seen), suspects))
        if len(self.known) > len(self.paths):
            self.known = {path: self.known[path] for path in self.paths if path in self.known}

    def _look(self, folder: int, seen: Seen, paths: Sequence[str]) -> _Looked:
        looked, known, lstat = _Looked({}, {}, []), self.known, os.lstat
        for path in paths:
            if path in seen:
                stamp, size = seen[path]
                looked.changed[path] = stamp, scan_on_disk(path, size, folder, self.query)
                continue
            try:
                info = lstat(path, dir_fd=folder)
            except OSError:
                looked.absent.append(path)
                continue
            entry = known.get(path)
            if entry is not None and entry[0] == signature(info):
                continue
            if stat.S_ISLNK(info.st_mode):
                looked.links[path] = lasting(info)
                continue
            stamp, is_file = lasting(info), stat.S_ISREG(info.st_mode)
            found = scan_on_disk(path, info.st_size, folder, self.query) if is_file else None
            looked.changed[path] = stamp, found
        return looked

    def _note(self, results: Sequence[_Looked]) -> None:
        self.links = {path: stamp for each in results for path, stamp in each.links.items()}
        self.absent = [path for each in results for path in each.absent]
        for each in results:
            self.known.update(each.changed)
        for path in *self.links, *self.absent:
            self.known.pop(path, None)

    def _scans(self, tree: Tree, folder: int) -> dict[str, Scan]:
        listed = set(self.paths)
        scans = {path: found for path, (_, found) in self.known.items() if found and path in listed}
        for path in listed.intersection(tree.staged).difference(self.links):
            scans[path] = scan_content(path, tree.staged[path], self.query) or Scan()
        for path in self.links:
            tree.depend_on(path)
            if found := self._scan_link(path, listed, folder):
                # The link's name says what the file is, and the file's own name does not.
                scans.pop(real_path(self._root, path) or "", None)
                scans[path] = found
        return scans

    def _scan_link(self, path: str, listed: set[str], folder: int) -> Scan | None:
        target = real_path(self._root, path)
        absolute = os.path.join(self._root, path)
        if not os.path.isfile(absolute):
            return None
        if target in listed and (_has_reader(target or "") or not _has_reader(path)):
            return None  # It is scanned under its own name.
        found = scan_on_disk(path, os.path.getsize(absolute), folder, self.query)
        return found.held(reasons.LINKED_OUTSIDE) if found and target is None else found

    def _scan_absent(self, git: Git, paths: list[str]) -> dict[str, Scan]:
        """A deleted file is gone. One that a sparse checkout leaves out is still shipped."""
        sparse = sorted(left_out_of_checkout(git).intersection(paths))
        if not sparse:
            return {}
        needles = [f"-e{needle.decode()}" for needle in self.query.needles]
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
        query = self.query
        wanted = [
            p for p in sparse if p in named or query.could_match(p, b"") or query.follows_in(p)
        ]
        scans = {}
        for path, data in zip(wanted, git.contents(f":./{path}" for path in wanted)):
            if found := scan(path, data or b"", query):
                scans[path] = found.held(reasons.SPARSE.about(shlex.quote(os.path.dirname(path))))
        return scans


searcher = lru_cache(maxsize=2)(Searcher)


def _in_batches(
    tree: Tree, job: Callable[[Sequence[str]], _Result], paths: Sequence[str]
) -> list[_Result]:
    if not tree.may_fork or len(paths) < _WORTH_A_FORK:
        return [job(paths)]
    # A worker that keeps to Python, or to the rest, loads fewer readers.
    return spread(job, sorted(paths, key=lambda path: path.endswith(".py")))


def _has_reader(path: str) -> bool:
    return file_formats.format_of(path, Text("")) is not file_formats.UNKNOWN
