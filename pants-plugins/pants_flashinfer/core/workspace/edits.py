"""Edits to parts of files, gathered into whole-file changes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.base.source import Source, Text
from pants_flashinfer.core.workspace.files import Change, read


class Edit(NamedTuple):
    start: int
    old: bytes
    new: bytes

    @classmethod
    def of(cls, data: bytes, source: Source, text: Text, new: str) -> Edit:
        start, end = source.byte_offset(text.start), source.byte_offset(text.end)
        return cls(start, data[start:end], new.encode())


def apply(path: str, data: bytes, edits: Iterable[Edit]) -> bytes:
    pieces, position = [], 0
    for start, old, new in sorted(set(edits)):
        if start < position or not data.startswith(old, start):
            raise PinError(f"{path} was edited while `pin` ran")
        pieces += [data[position:start], new]
        position = start + len(old)
    return b"".join([*pieces, data[position:]])


def changes(root: str, edits: Iterable[tuple[str, Edit]]) -> list[Change]:
    """One change for each file, in the order in which the files first come."""
    by_path: dict[str, list[Edit]] = {}
    for path, edit in edits:
        by_path.setdefault(path, []).append(edit)
    result = []
    for path, own in by_path.items():
        before = read(root, path) or b""
        result.append(Change(path, before, apply(path, before, own)))
    return result
