"""Reads every lockfile that Pants writes, Pex's JSON and uv's TOML, and a project's `uv.lock`."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache, partial
from typing import Any

from packaging.version import Version

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.base.lazy import regex
from pants_flashinfer.core.base.source import find_conflict
from pants_flashinfer.core.base.versions import (
    canonical_name,
    parse_requirement,
    plain_git_url,
    split_git_url,
)
from pants_flashinfer.core.locks import uv_format
from pants_flashinfer.core.model.lock import Lock, Package, UnreadableLock
from pants_flashinfer.core.model.project import Pin
from pants_flashinfer.core.workspace.files import read

HEADER = regex(
    r"^// --- BEGIN PANTS LOCKFILE METADATA.*\n((?://.*\n)*?)// --- END PANTS LOCKFILE", re.M
)
COMMENT = regex(r"^//.*", re.M)


def metadata_path(lock_path: str) -> str:
    return f"{lock_path}.metadata"


def decode(content: bytes) -> str:
    return content.decode("utf-8-sig", "replace")


def header_metadata(header: re.Match[str]) -> Any:
    return json.loads(re.sub(r"(?m)^//", "", header[1]))


def lock_of(pin: Pin, files: Mapping[str, bytes]) -> Lock | UnreadableLock:
    return load_lock(pin.lock_path, files, pin.extra if pin.is_uv_project else None)


def load_lock(
    path: str, files: Mapping[str, bytes], extra: str | None = None
) -> Lock | UnreadableLock:
    """As `read_lock`, for a caller that goes on without the lock."""
    own = tuple((name, files[name]) for name in (path, metadata_path(path)) if name in files)
    return _load(path, own, extra)


@lru_cache(maxsize=8)
def _load(
    path: str, files: tuple[tuple[str, bytes], ...], extra: str | None
) -> Lock | UnreadableLock:
    try:
        return read_lock(path, dict(files), extra)
    except PinError as e:
        return UnreadableLock(str(e))


def read_lock(path: str, files: Mapping[str, bytes], extra: str | None = None) -> Lock:
    """Read the lock at `path`, with its sibling metadata if `files` has that too.

    `extra` is None for a lock of Pants's. For a project's own, it is the pin's, or empty.
    """
    if path not in files:
        raise PinError(
            f"the lockfile {path} is missing (if git ignores it, so does Pants: add "
            f'"!/{path}*" to `[GLOBAL].pants_ignore`)'
        )
    try:
        return _read(path, files, extra)
    except uv_format.UnknownExtra as e:
        raise PinError(f"{e}. Correct the pin's `extra`, or add it to the manifest") from e
    except PinError as e:
        # Pants reads the old lock to show a diff, and can fail on a broken one.
        remedy = "Delete" if extra is None else "Restore or delete"
        raise PinError(f"{e}. {remedy} {path}") from e


def _read(path: str, files: Mapping[str, bytes], extra: str | None) -> Lock:
    text = decode(files[path])
    sibling = decode(files.get(metadata_path(path), b"{}"))
    for name, content in (path, text), (metadata_path(path), sibling):
        if conflict := find_conflict(content):
            line = content.count("\n", 0, conflict.start()) + 1
            raise PinError(f"the lockfile {name} has merge conflict markers at line {line}")
    if not text.strip():
        raise PinError(f"the lockfile {path} is empty")
    try:
        if extra is not None:
            project = uv_format.load(text)
            folders = tuple(sorted(uv_format.local_folders(project) - {"."}))
            return Lock(tuple(uv_format.packages(project, extra)), folders=folders)
        header = HEADER.search(text)
        metadata = header_metadata(header) if header else json.loads(sibling)
        requirements = metadata.get("generated_with_requirements")
        if text.lstrip().startswith(("//", "{")):
            pex = json.loads(COMMENT.sub("", text))
            packages = tuple(_pex_packages(pex))
            requirements = pex.get("requirements") if requirements is None else requirements
        else:
            packages = tuple(uv_format.packages(uv_format.load(text)))
            if requirements is None:
                raise PinError(f"the lockfile's metadata, {metadata_path(path)}, is missing")
        constraints = [*metadata.get("requirement_constraints", ()), *metadata.get("overrides", ())]
        for text in (*(requirements or ()), *constraints):
            parse_requirement(text)
        return Lock(
            packages,
            None if requirements is None else tuple(map(str, requirements)),
            tuple(map(str, constraints)),
        )
    except (ValueError, RecursionError) as e:
        raise PinError(f"the lockfile {path} is cut short or malformed ({e})") from e
    except (KeyError, TypeError, AttributeError) as e:
        raise PinError(f"the lockfile {path} is cut short, or is not a Pex or uv lock") from e


def _pex_packages(lock: Any) -> Iterator[Package]:
    for resolve in lock["locked_resolves"]:
        for entry in resolve["locked_requirements"]:
            artifacts = entry["artifacts"]
            git = next((each for each in artifacts if each["url"].startswith("git+")), None)
            # Before 2.38, Pex records only the ref that was asked for.
            commit = (git.get("commit_id") or split_git_url(git["url"])[1] or "HEAD") if git else ""
            yield Package(
                canonical_name(entry["project_name"]),
                Version(entry["version"]),
                tuple(uv_format.file_name(artifact["url"]) for artifact in artifacts),
                tuple(entry.get("requires_dists", ())),
                commit,
                plain_git_url(git["url"]) if git else "",
            )


def lock_on_disk(root: str, path: str, extra: str | None = None) -> Lock | UnreadableLock:
    return lock_from(partial(read, root), path, extra)


def lock_from(
    reader: Callable[[str], bytes | None], path: str, extra: str | None = None
) -> Lock | UnreadableLock:
    contents = {each: reader(each) for each in (path, metadata_path(path))}
    return load_lock(
        path, {each: data for each, data in contents.items() if data is not None}, extra
    )
