"""Adds a resolve to `pants.toml`, and keeps its comments and layout."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import tomlkit

from pants_flashinfer.core.base.findings import PinError

# FlashInfer's newest releases need 3.11.
INTERPRETERS = ">=3.11,<3.15"


@dataclass(frozen=True)
class NewResolve:
    name: str
    lock_path: str
    # The resolves that Pants has now, where targets use them and they must stay.
    keep: tuple[tuple[str, str], ...] = ()
    is_default: bool = False
    needs_interpreters: bool = False
    # Whether a `.gitignore` would hide the lock from Pants.
    is_ignored: bool = False
    # More options of `[python]`.
    options: tuple[tuple[str, str], ...] = ()


def with_settings(data: bytes, resolve: NewResolve | None, build_ignore: list[str]) -> bytes:
    crlf = b"\r\n" in data
    document: Any = tomlkit.parse(data.decode(errors="surrogateescape").replace("\r\n", "\n"))
    if build_ignore:
        _extend(document, "build_ignore", build_ignore)
    if resolve:
        if resolve.is_ignored:
            _extend(document, "pants_ignore", [f"!/{resolve.lock_path}*"])
        python = document.setdefault("python", tomlkit.table())
        python["enable_resolves"] = True
        if resolve.is_default:
            python["default_resolve"] = resolve.name
        if resolve.needs_interpreters:
            python["interpreter_constraints"] = [INTERPRETERS]
        python.update(resolve.options)
        resolves = python.setdefault("resolves", tomlkit.inline_table())
        if not isinstance(resolves, dict):
            raise PinError(
                "pants.toml: write `[python].resolves` as a table, so it can be added to."
            )
        if not resolves:
            resolves.update(resolve.keep)
        resolves.get("add", resolves)[resolve.name] = resolve.lock_path
    text = tomlkit.dumps(document)
    return (text.replace("\n", "\r\n") if crlf else text).encode(errors="surrogateescape")


def _extend(document: Any, option: str, items: list[str]) -> None:
    """Add to a list option of `[GLOBAL]` without replacing its default."""
    scope = document.setdefault("GLOBAL", tomlkit.table())
    present = scope.get(option, [])
    present = present.get("add", []) if isinstance(present, dict) else present
    items = [each for each in items if each not in present]
    if not items:
        return
    if option not in scope:
        scope.add(tomlkit.key([option, "add"]), items)
    elif isinstance(scope[option], list):
        scope[option].extend(items)
    elif isinstance(scope[option], dict):
        scope[option].setdefault("add", []).extend(items)
    else:
        raise PinError(f"pants.toml: write `[GLOBAL].{option}` as a list, so it can be added to.")
