"""Repeats the last `check` that passed, if nothing that it rested on is different.

That is so if no declaration, lock or generated file changed, and each file that did change still
has the same sites. Anything else takes a whole run, so nothing is judged here.
"""

from __future__ import annotations

import os
import pickle
import stat
from collections.abc import Collection, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from pants_flashinfer.cli.cache import Entry
from pants_flashinfer.cli.invocation import Invocation, situation
from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.base.forks import in_background
from pants_flashinfer.core.workspace import signatures
from pants_flashinfer.core.workspace.signatures import Signature

if TYPE_CHECKING:
    from pants_flashinfer.core.sites.result import Scan


# Past this, a whole run is quicker, because it uses every core.
_MOST_CHANGES = 200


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
        stored = _entry().load()
        last = LastPass(*stored) if stored else None
        return last.printed if last and _still_holds(last) else None
    except (OSError, PinError):
        return None  # The whole run will say what is wrong.


def _still_holds(last: LastPass) -> bool:
    invocation = Invocation.of(*last.options)
    if invocation.root != last.root:
        return False
    for path, before in last.inputs.items():
        now = signatures.of_target(os.path.join(invocation.root, path))
        if now != before or now == signatures.UNSETTLED:
            return False
    folder = os.open(last.root, os.O_RDONLY)

    def others_changed() -> list[str]:
        return _changed(last.root, last.files, [p for p in last.files if p not in last.outlines])

    listing = in_background(partial(_listing_changes, last, invocation))
    with listing as listing_changes, in_background(others_changed) as all_changed:
        # The files with sites go first: if one changed, the scanner loads in the meantime.
        first = _changed(last.root, last.files, last.outlines)
        if _changed(last.root, last.links, last.links) or not _scan_as_before(last, folder, first):
            return False
        if (difference := listing_changes()) is None:
            return False
        added, removed = difference
        rest = {*all_changed(), *added} - {*first, *removed}
    if not _scan_as_before(last, folder, sorted(rest)):
        return False
    for path in removed:
        del last.files[path]
    if first or rest or removed:
        last.save()
    return True


def _changed(root: str, files: Mapping[str, Signature], paths: Collection[str]) -> list[str]:
    now = signatures.of_files(root, paths)
    return [path for path, signature in zip(paths, now) if signature != files[path]]


def _listing_changes(last: LastPass, invocation: Invocation) -> tuple[set[str], set[str]] | None:
    """The paths that were added and those that were removed, unless that takes a whole run."""
    tree = invocation.tree()
    now = tree.paths(last.unsearched)
    # They are stored in the listing's order, and comparing lists is quick.
    different = set() if now == list(last.files) else {*last.files, *last.links} ^ set(now)
    if tree.staged or not different.isdisjoint({*last.inputs, *last.links, *last.outlines}):
        return None
    if any(fnmatchcase(os.path.basename(p), name) for p in different for name in last.watched):
        return None
    if set(filter(tree.leaves_out, last.inputs)) != last.left_out:
        return None
    return different - last.files.keys(), different & last.files.keys()


def _scan_as_before(last: LastPass, folder: int, paths: Sequence[str]) -> bool:
    """Their signatures are renewed."""
    if not paths:
        return True
    if len(paths) > _MOST_CHANGES:
        return False
    from pants_flashinfer.core.sites.on_disk import scan_on_disk

    query = pickle.loads(last.query)
    for path in paths:
        info = os.lstat(path, dir_fd=folder)
        if stat.S_ISLNK(info.st_mode):
            return False
        last.files[path] = signatures.lasting(info)
        is_file = stat.S_ISREG(info.st_mode)
        found = scan_on_disk(path, info.st_size, folder, query) if is_file else None
        if outline(found, path in last.warned) != last.outlines.get(path, ""):
            return False
    return True
