"""A view of the build root with some files changed, for tools that must not see them written."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def overlay(root: str, files: Mapping[str, bytes | None]) -> Iterator[str]:
    """A prefix under which the whole file system appears, with `files` changed or, for None, gone.

    It starts at the top of the file system, so that relative paths lead where they always did.
    """
    changed = {Path(root, path): data for path, data in files.items()}
    with tempfile.TemporaryDirectory() as prefix:
        _overlay(Path("/"), Path(prefix), changed)
        yield os.path.realpath(prefix)


def _overlay(real: Path, copy: Path, files: Mapping[Path, bytes | None]) -> None:
    """All that is not on the way to one of `files` is a link to the original."""
    replaced = {path.relative_to(real).parts[0] for path in files}
    with suppress(PermissionError, FileNotFoundError):
        for name in set(os.listdir(real)) - replaced:
            (copy / name).symlink_to(real / name)
    for name in replaced:
        if real / name not in files:
            (copy / name).mkdir()
            below = {path: data for path, data in files.items() if real / name in path.parents}
            _overlay(real / name, copy / name, below)
        elif (data := files[real / name]) is not None:
            (copy / name).write_bytes(data)
