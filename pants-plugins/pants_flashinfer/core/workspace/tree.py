"""The files that are judged: those of the work tree, or of the commit that is being made."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, cached_property
from typing import Literal

from pants_flashinfer.core.base.forks import in_background
from pants_flashinfer.core.workspace import signatures
from pants_flashinfer.core.workspace.files import read, with_folders
from pants_flashinfer.core.workspace.git import Git
from pants_flashinfer.core.workspace.listing import list_files, without

# `tracked` leaves out untracked files. `staged` also leaves out edits that are not staged.
View = Literal["all", "tracked", "staged"]
# The signature and the size of each plain file.
Seen = Mapping[str, tuple[signatures.Signature, int]]


class Tree:
    """It remembers what git said, so it lasts for one command."""

    def __init__(self, git: Git, view: View = "all", may_fork: bool = False) -> None:
        self.git = git
        self.root = git.root
        self.view = view
        self.may_fork = may_fork
        # The files that were read beside the search, or through a link.
        self.inputs: dict[str, signatures.Signature] = {}
        self._ahead: Callable[[], tuple[list[str], Seen]] | None = None

    @contextmanager
    def looking_ahead(self) -> Iterator[None]:
        """Has another core list the files and take their signatures, while the caller goes on."""

        def look() -> tuple[list[str], Seen]:
            paths = list_files(self.git, (), self.view != "all")
            return paths, signatures.of_plain_files(self.root, paths)

        with in_background(look) as result:
            self._ahead = cache(result)
            yield

    def paths(self, unsearched: Collection[str]) -> list[str]:
        if self._ahead:
            return without(self._ahead()[0], unsearched)
        return list_files(self.git, unsearched, self.view != "all")

    @property
    def seen_ahead(self) -> Seen:
        return self._ahead()[1] if self._ahead else {}

    def read(self, path: str) -> bytes | None:
        """A file that git ignores, as some do their lock, counts in every view."""
        self.depend_on(path)
        if path in self.staged:
            return self.staged[path]
        return None if self.leaves_out(path) else read(self.root, path)

    def leaves_out(self, path: str) -> bool:
        """Whether a file is on the disk, and could be in the commit but is not."""
        if self.view == "all" or path.startswith(("/", "../")):
            return False
        # A folder that is tracked itself is a link or a submodule.
        if not self._tracked.isdisjoint(with_folders(path)):
            return False
        return os.path.exists(os.path.join(self.root, path)) and not self.git.ignores(path)

    def depend_on(self, path: str) -> None:
        if path not in self.inputs:
            self.inputs[path] = signatures.of_target(os.path.join(self.root, path))

    @cached_property
    def staged(self) -> dict[str, bytes]:
        """The staged content of each file that is different on the disk."""
        edited = self.git.paths("ls-files", "-z", "-m", ":/") if self.view == "staged" else []
        contents = self.git.contents(f":./{path}" for path in edited)
        return {path: data for path, data in zip(edited, contents) if data is not None}

    @cached_property
    def _tracked(self) -> set[str]:
        return set(self.git.paths("ls-files", "-z"))
