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
    # How they run the plugin's own command, if that is what they are using.
    standalone: str = ""

    def sync(self) -> str:
        return self._pin()

    def undo(self, locked: object) -> str:
        return self._pin(f"--to={locked}")

    def bump(self, version: object, also: Iterable[str] = ()) -> str:
        options = f"--to={version}", *(f"--also={each}" for each in also)
        return self.through_pants(self._pin(*options, program=self.program))

    def keep(self, path: str, version: str = "") -> str:
        # Pants gives `@`, `[` and `+` a meaning at the start of an option's value.
        is_plain = not self.is_in_folder and (path[0].isalnum() or path[0] in "._")
        glob = globs.escape(path) if is_plain else f"//{globs.escape(path)}"
        return self._pin(f"--keep={shlex.quote(f'{glob}@{version}' if version else glob)}")

    def relock(self) -> str:
        command = f"`{self.relock_command}`"
        return command if self.relock_command.startswith("uv ") else self.through_pants(command)

    def through_pants(self, command: str) -> str:
        return f"{command} (that needs Pants)" if self.standalone else command

    def _pin(self, *options: str, program: str = "") -> str:
        program = program or self.standalone or self.program
        address = [shlex.quote(self.address)] if self.address else []
        return f"`{' '.join([program, 'pin', *options, *address])}`"
