"""Repeats the last `check` that passed, if nothing that it rested on is different.

That is so if no declaration, lock or generated file changed, and each file that did change still
has the same sites. Anything else takes a whole run, so nothing is judged here.
"""

from __future__ import annotations

import os
import pickle
import stat
from collections.abc import Collection
from fnmatch import fnmatchcase
from functools import cache, partial
from itertools import filterfalse
from typing import TYPE_CHECKING, NamedTuple

from pants_flashinfer.cli.cache import Entry
from pants_flashinfer.cli.invocation import Invocation, situation
from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.base.forks import spread
from pants_flashinfer.core.workspace import signatures
from pants_flashinfer.core.workspace.signatures import ABSENT, UNSETTLED, Signature

if TYPE_CHECKING:
    from pants_flashinfer.core.sites.result import Scan

_BATCH = 100
# In place of a signature, for a file that git no longer lists.
_UNLISTED = -ABSENT


class _Differs(Exception):
    """Only a whole run can say what the change means."""


class LastPass(NamedTuple):
    # The options `--root` and `--staged`, and the build root that they led to.
    options: tuple[str | None, bool | None]
    root: str
    printed: tuple[str, str, int]
    # The core's `Query`, pickled, and what it was not to search.
    query: bytes
    unsearched: tuple[str, ...]
    # The files that it searched, but for links, and the outline of each that has one.
    files: dict[str, Signature]
    outlines: dict[str, str]
    # Its warnings name lines of these.
    warned: set[str]
    # Any change to one of these takes a whole run, as does a new file with a watched name.
    inputs: dict[str, Signature]
    left_out: set[str]
    links: dict[str, Signature]
    watched: list[str]

    def save(self) -> None:
        _entry().save(tuple(self))


def _entry() -> Entry:
    return Entry(os.getcwd(), situation())


def outline(found: Scan | None, with_lines: bool) -> str:
    """All of a scan that a verdict depends on. Sites may move, if those on one line stay so."""
    if found is None or not (found.sites or found.problems or found.followed):
        return ""
    ranks = {line: rank for rank, line in enumerate(sorted({site.line for site in found.sites}))}
    sites = [s if with_lines else s._replace(line=ranks[s.line], start=0) for s in found.sites]
    return repr((list(map(tuple, sites)), found.problems, sorted(found.followed)))


def repeat_last_pass() -> tuple[str, str, int] | None:
    try:
        if not (stored := _entry().load()):
            return None
        last = LastPass(*stored)
        _renew(last)
    except (_Differs, OSError, PinError):
        return None  # The whole run will say if something is wrong.
    return last.printed


def _renew(last: LastPass) -> None:
    invocation = Invocation.of(*last.options)
    inputs = [signatures.of_target(os.path.join(last.root, path)) for path in last.inputs]
    if invocation.root != last.root or UNSETTLED in inputs or inputs != [*last.inputs.values()]:
        raise _Differs
    if signatures.of_files(last.root, last.links) != [*last.links.values()]:
        raise _Differs
    # The files with sites go first, so that the scanner loads early if it is needed.
    paths = [*last.outlines, *filterfalse(last.outlines.__contains__, last.files)]
    jobs = [partial(_changed, last, paths[at : at + _BATCH]) for at in range(0, len(paths), _BATCH)]
    # Another core starts with this.
    jobs.insert((len(jobs) + 1) // 2, partial(_added_and_removed, last, invocation))
    changes = [
        change
        for batch in spread(lambda some: [job() for job in some], jobs)
        for found in batch
        for change in found.items()
    ]
    removed = {path for path, now in changes if now == _UNLISTED}
    if any(now == ABSENT and path not in removed for path, now in changes):
        raise _Differs
    last.files.update(changes)
    for path in removed:
        del last.files[path]
    if changes:
        last.save()


def _changed(last: LastPass, paths: Collection[str]) -> dict[str, Signature]:
    """The new signature of each that changed."""
    now = zip(paths, signatures.of_files(last.root, paths))
    changed = [(path, stamp) for path, stamp in now if stamp != last.files.get(path)]
    return {path: stamp if stamp == ABSENT else _scan_again(last, path) for path, stamp in changed}


def _added_and_removed(last: LastPass, invocation: Invocation) -> dict[str, Signature]:
    tree = invocation.tree()
    now = tree.paths(last.unsearched)
    # They are stored in the listing's order, and comparing lists is quick.
    different = set() if now == list(last.files) else {*last.files, *last.links} ^ set(now)
    if tree.staged or not different.isdisjoint({*last.inputs, *last.links, *last.outlines}):
        raise _Differs
    if any(fnmatchcase(os.path.basename(p), name) for p in different for name in last.watched):
        raise _Differs
    if set(filter(tree.leaves_out, last.inputs)) != last.left_out:
        raise _Differs
    removed = dict.fromkeys(different & last.files.keys(), _UNLISTED)
    return {**_changed(last, different - last.files.keys()), **removed}


def _scan_again(last: LastPass, path: str) -> Signature:
    """The file's signature, if it has the outline that it had."""
    from pants_flashinfer.core.sites.on_disk import scan_on_disk

    folder = os.open(last.root, os.O_RDONLY)
    try:
        info = os.lstat(path, dir_fd=folder)
        stamp, is_file = signatures.lasting(info), stat.S_ISREG(info.st_mode)
        found = scan_on_disk(path, info.st_size, folder, _query(last.query)) if is_file else None
    finally:
        os.close(folder)
    is_same = outline(found, path in last.warned) == last.outlines.get(path, "")
    if stat.S_ISLNK(info.st_mode) or not is_same:
        raise _Differs
    return stamp


_query = cache(pickle.loads)
