"""The options of Pants that the core needs."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pants_flashinfer.core.locks.reading import metadata_path

CONFIG_FILE = "pants.toml"


@dataclass(frozen=True)
class Settings:
    root: str
    # How the user runs Pants.
    command: str = "pants"
    # Without Pants: how they run the plugin's own command.
    standalone: str = ""
    resolves_enabled: bool = True
    default_resolve: str = "python-default"
    # The path of each resolve's lockfile, and of its constraints file.
    resolves: Mapping[str, str] = field(default_factory=dict)
    constraints_files: Mapping[str, str] = field(default_factory=dict)
    overrides: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Where Pants writes, as absolute paths or from the build root.
    own_folders: tuple[str, ...] = ()

    def lock_path(self, resolve: str) -> str:
        return posixpath.normpath(self.resolves[resolve])

    def constraints_file(self, resolve: str) -> str | None:
        return self.constraints_files.get(resolve, self.constraints_files.get("__default__"))

    def overrides_of(self, resolve: str) -> Sequence[str]:
        return self.overrides.get(resolve, self.overrides.get("__default__", ()))

    @property
    def unsearched(self) -> tuple[str, ...]:
        """The files and folders that are Pants's own."""
        locks = [self.lock_path(resolve) for resolve in self.resolves]
        folders = (os.path.join(self.root, folder) for folder in self.own_folders)
        relative = [os.path.relpath(folder, self.root) for folder in folders]
        return (*relative, ".pants.d", *locks, *map(metadata_path, locks))
