"""Where and how the command was started."""

from __future__ import annotations

import os
import shlex
import sys
import zlib
from typing import NamedTuple

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.workspace.git import Git
from pants_flashinfer.core.workspace.tree import Tree, View

NAME = "pants-flashinfer"
# All that the answer depends on in the environment, beside git's own view of the files.
_VARIABLES = ("PANTS_", "GITHUB_ACTIONS", "PRE_COMMIT")


class Invocation(NamedTuple):
    root: str
    view: View
    # How its user can run this command again, from where they are.
    program: str

    @classmethod
    def of(cls, root: str | None, is_staged: bool | None) -> Invocation:
        is_in_pre_commit = bool(os.environ.get("PRE_COMMIT"))
        if is_staged is None:
            is_staged = is_in_pre_commit or "GIT_INDEX_FILE" in os.environ
        # pre-commit has put aside what is not staged, unless it was asked to judge that too.
        view: View = "all" if not is_staged else "tracked" if is_in_pre_commit else "staged"
        words = [*_program(is_in_pre_commit), *([f"--root={root}"] if root else [])]
        return cls(_build_root(root), view, shlex.join(words))

    def tree(self) -> Tree:
        index = os.environ.get("GIT_INDEX_FILE") if self.view != "all" else None
        git = Git(self.root, os.environ, os.path.abspath(index) if index else "")
        return Tree(git, self.view, may_fork=True)


def situation() -> object:
    """Two runs with the same arguments in the same situation have the same `Invocation`."""
    variables = sorted(each for each in os.environ.items() if each[0].startswith(_VARIABLES))
    # An option's value may be a credential, and this is written to the disk.
    return (
        sys.argv,
        zlib.crc32(repr(variables).encode()),
        "GIT_INDEX_FILE" in os.environ,
        _is_on_path(),
    )


def _is_on_path() -> bool:
    return os.path.dirname(sys.argv[0]) in os.environ.get("PATH", "").split(os.pathsep)


def _program(is_in_pre_commit: bool) -> list[str]:
    """pre-commit installs it in a place that is on the PATH only while the hook runs."""
    if sys.argv[0].endswith("__main__.py"):
        return [sys.executable, "-m", "pants_flashinfer.cli"]
    return [NAME] if _is_on_path() and not is_in_pre_commit else [sys.argv[0]]


def _build_root(given: str | None) -> str:
    folder = os.path.realpath(given or ".")
    while not os.path.isfile(os.path.join(folder, "pants.toml")):
        if given or folder == os.path.dirname(folder):
            where = f"in {given}" if given else "here or in a folder above"
            raise PinError(f"there is no pants.toml {where}. Name its folder with `--root`.")
        folder = os.path.dirname(folder)
    return folder
