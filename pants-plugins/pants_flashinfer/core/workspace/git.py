"""Runs git, which knows better than any copy of its rules which files are ignored."""

from __future__ import annotations

import os
import shutil
import subprocess

from pants_flashinfer.core.base.findings import PinError

# A git hook sets these for the repository that it runs in.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")


def git(root: str, *arguments: str) -> bytes | None:
    """What git prints, or None if it fails."""
    executable = shutil.which("git")
    if executable is None:
        raise PinError("`git` is not on the PATH. Install it: it lists the files to search.")
    result = subprocess.run(
        [executable, "-C", root, "--literal-pathspecs", *arguments],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        env={name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES},
        # With this, Python spawns git and does not have to fork the whole Pants daemon.
        close_fds=False,
        check=False,
    )
    return result.stdout if result.returncode == 0 else None
