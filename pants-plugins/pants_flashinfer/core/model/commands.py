"""The commands that findings tell people to run."""

from __future__ import annotations

import shlex
from collections.abc import Iterable
from typing import NamedTuple

from pants_flashinfer.core.base import globs


class Commands(NamedTuple):
    """For one pin. Each is in backticks, and can be pasted into a shell as it is."""

    # How the user runs Pants.
    program: str
    relock_command: str
    # The pin's address, unless it is the repository's only one.
    address: str = ""
    # Whether a glob could also count from the pin's own folder.
    is_in_folder: bool = False

    def sync(self) -> str:
        return self._pin()

    def bump(self, version: object, also: Iterable[str] = ()) -> str:
        return self._pin(f"--to={version}", *(f"--also={each}" for each in also))

    def keep(self, path: str, version: str = "") -> str:
        # Pants gives `@`, `[` and `+` a meaning at the start of an option's value.
        is_plain = not self.is_in_folder and (path[0].isalnum() or path[0] in "._")
        glob = globs.escape(path) if is_plain else f"//{globs.escape(path)}"
        return self._pin(f"--keep={shlex.quote(f'{glob}@{version}' if version else glob)}")

    def relock(self) -> str:
        return f"`{self.relock_command}`"

    def _pin(self, *options: str) -> str:
        address = [shlex.quote(self.address)] if self.address else []
        return f"`{' '.join([self.program, 'pin', *options, *address])}`"
