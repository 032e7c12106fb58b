"""Runs uv."""

from __future__ import annotations

import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from pants_flashinfer.core.base.findings import PinError, redact
from pants_flashinfer.core.base.lazy import regex

# These would keep uv from writing a lock, or point it at another project.
_MODES = ("UV_FROZEN", "UV_LOCKED", "UV_PROJECT", "UV_WORKING_DIR")
# For a resolve of Pants's, its options say where packages come from.
_CHOOSES_INDEX = regex(r"UV_(?:(?:EXTRA_|DEFAULT_)?INDEX(?:_URL)?|FIND_LINKS|CONSTRAINT|OVERRIDE)$")


class Outcome(NamedTuple):
    succeeded: bool
    # What uv said, with no credentials in it.
    message: str


@dataclass(frozen=True)
class Uv:
    # The user's, which has their proxies, certificates and credentials.
    environment: Mapping[str, str]

    def run(self, folder: str, *arguments: str, as_the_project_does: bool = False) -> Outcome:
        """A project's own lock is written by the uv that its people use, where there is one."""
        on_path = shutil.which("uv", path=self.environment.get("PATH", ""))
        executable = (on_path or _bundled()) if as_the_project_does else (_bundled() or on_path)
        if not executable:
            raise PinError("`uv` was not installed with the plugin, and is not on the PATH.")
        inherited = {
            name: value
            for name, value in self.environment.items()
            if name not in _MODES and (as_the_project_does or not _CHOOSES_INDEX.match(name))
        }
        result = subprocess.run(
            [executable, *arguments],
            cwd=folder,
            env={**inherited, "NO_COLOR": "1", "UV_NO_WRAP": "1", "UV_NO_PROGRESS": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
        return Outcome(
            result.returncode == 0, redact(result.stderr.decode(errors="replace").strip())
        )


def _bundled() -> str | None:
    try:
        from uv import find_uv_bin

        return find_uv_bin()
    except (ImportError, FileNotFoundError):
        return None
