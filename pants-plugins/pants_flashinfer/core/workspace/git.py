"""Runs git, which knows better than any copy of its rules which files are ignored."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from pants_flashinfer.core.base.findings import PinError

# A git hook sets these for the repository that it runs in.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")
_NO_REPOSITORY = "not a git repository (or any"


class NoRepository(PinError):
    """The folder is in no checkout."""


class Git(NamedTuple):
    root: str
    # The user's. A daemon's own is that of whoever started it.
    environment: Mapping[str, str] | None = None
    # Where a commit that is being made has an index of its own.
    index_file: str = ""

    def run(self, *arguments: str, stdin: bytes = b"", allowed: int = 0) -> bytes:
        """What git prints. Any exit code but 0 and `allowed` raises, with git's own remedy."""
        # A check that remembers its answer runs git in a child, and is spared loading this.
        import subprocess

        environment = os.environ if self.environment is None else self.environment
        executable = next(_programs("git", environment), None)
        if executable is None:
            raise PinError("`git` is not on the PATH. Install it: it lists the files to search.")
        inherited = {k: v for k, v in environment.items() if k not in _HOOK_VARIABLES}
        if self.index_file:
            inherited["GIT_INDEX_FILE"] = self.index_file
        result = subprocess.run(
            [executable, "-C", self.root, *arguments],
            input=stdin,
            capture_output=True,
            env={**inherited, "LC_ALL": "C"},
            # With this, Python spawns git and does not have to fork the whole Pants daemon.
            close_fds=False,
            check=False,
        )
        if result.returncode in (0, allowed):
            return result.stdout
        said = result.stderr.decode(errors="replace").strip()
        if _NO_REPOSITORY in said:
            raise NoRepository(said)
        raise PinError(f"git cannot read this repository, so it was not searched:\n{said}")

    def paths(self, *arguments: str, allowed: int = 0) -> list[str]:
        """For a command that prints paths, given `-z`."""
        return os.fsdecode(self.run(*arguments, allowed=allowed)).split("\0")[:-1]

    def contents(self, objects: Iterable[str]) -> Iterator[bytes | None]:
        """Each `<revision>:./<path>`, or None where there is no such file."""
        asked = b"".join(os.fsencode(each.replace("\n", "?")) + b"\n" for each in objects)
        output, position = self.run("cat-file", "--batch", stdin=asked) if asked else b"", 0
        while position < len(output):
            end = output.index(b"\n", position)
            size = output[position:end].rpartition(b" ")[2]
            yield output[end + 1 : end + 1 + int(size)] if size.isdigit() else None
            position = end + 1 + (int(size) + 1 if size.isdigit() else 0)

    def commits(self, paths: Iterable[str], most: int) -> list[str]:
        """The latest commits on this branch that changed one of `paths`, the newest first."""
        options = f"--max-count={most}", "--first-parent", "--ignore-missing"
        try:
            listed = self.run(
                "rev-list", *options, "HEAD", "--", *(f":(literal){p}" for p in paths)
            )
        except NoRepository:
            return []
        return listed.decode().split()

    def ignores(self, path: str) -> bool:
        """False where there is no checkout."""
        try:
            return bool(self.run("check-ignore", "--", f"./{path}", allowed=1))
        except NoRepository:
            return False

    def prefix(self) -> str:
        """The build root's path from the repository's root, with a slash at its end, or nothing."""
        try:
            return os.fsdecode(self.run("rev-parse", "--show-prefix")).removesuffix("\n")
        except NoRepository:
            return ""


def _programs(name: str, environment: Mapping[str, str]) -> Iterator[str]:
    """As `shutil.which`, which takes longer to load than git to list a small repository."""
    paths = (os.path.join(folder, name) for folder in os.get_exec_path(environment))
    return (path for path in paths if os.access(path, os.X_OK) and not os.path.isdir(path))
