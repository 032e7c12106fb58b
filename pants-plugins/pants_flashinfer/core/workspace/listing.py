"""Lists the files to search.

Pants's own globs would hide dot-folders, and copy every file, binaries too, into its store.
"""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable

from pants_flashinfer.core.workspace.files import read
from pants_flashinfer.core.workspace.git import Git, NoRepository

_UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard")
_WHOLE_REPOSITORY = ":/"
_SPARSE = "S "


def list_files(git: Git, unsearched: Iterable[str], is_tracked_only: bool = False) -> list[str]:
    """Every path that git does not ignore, less submodules, virtualenvs and `unsearched`.

    Paths count from the build root, so those in the rest of the repository start with `../`.
    """
    skipped = list(unsearched)
    # Naming them here spares git the walk. Tracked files still need the filter below.
    excludes = [f"--exclude=/{path}" for path in skipped]
    command = ("ls-files", "-z") if is_tracked_only else (*_UNTRACKED, *excludes)
    try:
        paths = git.paths(*command, "--cached", _WHOLE_REPOSITORY)
    except NoRepository:
        paths = []
    if all(map(is_outside, paths)) and not is_tracked_only:
        # It is no checkout, or lies where the checkout around it ignores it.
        paths = _in_archive(git, *_UNTRACKED, *excludes)
        skipped += submodules(git.root)
    markers = [path for path in paths if path.endswith(("/pyvenv.cfg", "/pants.toml"))]
    skipped += [os.path.dirname(path) for path in markers if _is_separate(path)]
    return without(paths, skipped)


def without(paths: list[str], skipped: Collection[str]) -> list[str]:
    """`skipped` has files and folders."""
    if not skipped:
        return paths
    files, folders = set(skipped), tuple(f"{path}/" for path in skipped)
    return [path for path in paths if path not in files and not path.startswith(folders)]


def matching(git: Git, patterns: Iterable[str], paths: Collection[str]) -> set[str]:
    """Those of `paths` that a `.gitignore` in the build root with these patterns would hide."""
    # git counts an anchored pattern from the top of the repository.
    command = ["ls-files", "-z", "--others", "--ignored", *(f"--exclude={p}" for p in patterns)]
    return set(
        _in_archive(git, *command, "--", *(f":(literal){p}" for p in paths)) if paths else ()
    )


def is_outside(path: str) -> bool:
    return path.startswith("../")


def _is_separate(marker: str) -> bool:
    """A virtualenv is, and so is a build root beside this one, which has pins of its own."""
    is_beside = is_outside(marker) and not os.path.dirname(marker).endswith("..")
    return marker.endswith("/pyvenv.cfg") or is_beside


def left_out_of_checkout(git: Git) -> set[str]:
    """The tracked files that a sparse checkout does not write to the disk."""
    try:
        tagged = git.paths("ls-files", "-z", "-t", _WHOLE_REPOSITORY)
    except NoRepository:
        return set()
    return {each.removeprefix(_SPARSE) for each in tagged if each.startswith(_SPARSE)}


def _in_archive(git: Git, *command: str) -> list[str]:
    """A tree that is no checkout is listed as the work tree of an empty repository."""
    import tempfile  # It is slow to load.

    git = git._replace(index_file="")
    with tempfile.TemporaryDirectory() as empty:
        Git(empty, git.environment).run("init", "--bare", "--template=")
        return git.paths(f"--git-dir={empty}", "--work-tree=.", *command)


def submodules(root: str) -> list[str]:
    text = (read(root, ".gitmodules") or b"").decode(errors="replace")
    return re.findall(r"(?m)^\s*path\s*=\s*(\S.*?)\s*$", text)
