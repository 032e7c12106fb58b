"""Lists the files to search.

Pants's own globs would hide dot-folders, and copy every file, binaries too, into its store.
"""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.workspace.git import git

_UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard")


def list_files(root: str, unsearched: Iterable[str]) -> list[str]:
    """Every path that git does not ignore, less submodules, virtualenvs and `unsearched`."""
    skipped = list(unsearched)
    # Naming them here spares git the walk. Tracked files still need the filter below.
    excludes = [f"--exclude=/{path}" for path in skipped]
    listing = git(root, *_UNTRACKED, *excludes, "--cached")
    if not listing:
        listing = _list_archive(root, excludes)
        skipped += _submodules(root)
    paths = os.fsdecode(listing).split("\0")[:-1]
    if b"/pyvenv.cfg\0" in listing:
        skipped += [os.path.dirname(path) for path in paths if path.endswith("/pyvenv.cfg")]
    files, folders = set(skipped), tuple(f"{path}/" for path in skipped)
    return [path for path in paths if path not in files and not path.startswith(folders)]


def _list_archive(root: str, excludes: list[str]) -> bytes:
    """A tree that is no checkout is listed as the work tree of an empty repository."""
    with tempfile.TemporaryDirectory() as empty:
        git(empty, "init", "--bare", "--template=")
        listing = git(root, f"--git-dir={empty}", "--work-tree=.", *_UNTRACKED, *excludes)
    if listing is None:
        raise PinError(f"git cannot list the files in {root}. `git ls-files` there will say why.")
    return listing


def _submodules(root: str) -> list[str]:
    file = Path(root, ".gitmodules")
    text = file.read_text(errors="replace") if file.is_file() else ""
    return re.findall(r"(?m)^\s*path\s*=\s*(\S.*?)\s*$", text)
