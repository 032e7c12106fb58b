"""The packages of a lock that uv wrote, for Pants or for a project."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote, urlsplit

from packaging.version import Version

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.base.lazy import regex
from pants_flashinfer.core.base.toml import load_toml
from pants_flashinfer.core.base.versions import canonical_name, plain_git_url
from pants_flashinfer.core.model.lock import Package

_LOCAL_SOURCES = ("virtual", "editable", "directory")
_LOCATION = regex(r'\n    \{ (?:url|path|filename) = "([^"\\\n]*)"')
_WHEELS = regex(r'\nwheels = \[(?:\n    \{ (?:url|path|filename) = "[^"\\\n]*".* \},)+\n\]\n')


class UnknownExtra(PinError):
    pass


def load(text: str) -> Any:
    """Raises ValueError on bad input.

    Lists of wheels are nine tenths of a lock. Where they are laid out as uv does it, they are taken
    out before the TOML parser sees them.
    """
    lists: dict[str, list[dict[str, str]]] = {}

    def numbered(wheels: re.Match[str]) -> str:
        lists[str(wheels.start())] = [{"url": each} for each in _LOCATION.findall(wheels[0])]
        return f'\nwheels = "{wheels.start()}"\n'

    lock = load_toml(_WHEELS.sub(numbered, text))
    for entry in lock.get("package", ()):
        if isinstance(entry.get("wheels"), str):
            entry["wheels"] = lists[entry["wheels"]]
    return lock


def file_name(url: str) -> str:
    return unquote(url.partition("#")[0].partition("?")[0]).rpartition("/")[2]


def packages(lock: Any, extra: str = "") -> Iterator[Package]:
    """With `extra`, only what that extra or dependency group of the project installs."""
    entries = lock["package"]
    names = {entry["name"] for entry in entries}
    needed = {edge["name"] for entry in entries for edge in entry.get("dependencies", ())}
    if needed - names or not any(map(_folder, entries)):
        raise ValueError("packages are missing from it")
    for entry in _installed_with(entries, extra) if extra else entries:
        if "virtual" not in entry["source"] and "version" in entry:
            yield _package(entry)


def local_folders(lock: Any) -> set[str]:
    """The projects whose manifests the lock was made from, as paths from its own folder."""
    return set(filter(None, map(_folder, lock.get("package", ()))))


def extras(lock: Any) -> list[str]:
    """The extras and dependency groups of the project that the lock belongs to."""
    return [name for root in _roots(lock["package"]) for name in _groups(root)]


def _folder(entry: Any) -> str:
    return next((str(entry["source"][key]) for key in _LOCAL_SOURCES if key in entry["source"]), "")


def _roots(entries: Any) -> list[Any]:
    """A workspace may have no project of its own, and then each member counts."""
    return [each for each in entries if _folder(each) == "."] or list(filter(_folder, entries))


def _groups(entry: Any) -> dict[str, Any]:
    return {**entry.get("dev-dependencies", {}), **entry.get("optional-dependencies", {})}


def _installed_with(entries: Any, extra: str) -> list[Any]:
    roots = [root for root in _roots(entries) if extra in _groups(root)]
    if not roots:
        known = ", ".join(name for root in _roots(entries) for name in _groups(root)) or "none"
        raise UnknownExtra(f"the project's lock has no extra or group `{extra}`, only {known}")
    by_name: dict[str, list[Any]] = {}
    for entry in entries:
        by_name.setdefault(entry["name"], []).append(entry)
    edges = [e for root in roots for e in (*root.get("dependencies", ()), *_groups(root)[extra])]
    chosen: dict[int, Any] = {}
    followed = set()
    for edge in edges:
        if not _applies(edge.get("marker", ""), extra):
            continue
        for entry in by_name.get(edge["name"], ()):
            if any(
                edge.get(key, entry.get(key)) != entry.get(key) for key in ("version", "source")
            ):
                continue
            chosen[id(entry)] = entry
            for own in "", *edge.get("extra", ()):
                if (id(entry), own) not in followed:
                    followed.add((id(entry), own))
                    edges += _groups(entry).get(own, ()) if own else entry.get("dependencies", ())
    return list(chosen.values())


def _applies(marker: str, extra: str) -> bool:
    """Whether an edge can hold with this extra alone, on some platform.

    Where extras conflict, uv writes `extra == 'extra-5-skyrl-fsdp'` in markers. Their outermost
    operator is `or`.
    """

    def is_possible(alternative: str) -> bool:
        tests = re.findall(r"extra ([=!])= '(?:extra|group)-(\d+)-([^']+)'", alternative)
        return all(
            (rest[int(length) + 1 :] == extra) == (sign == "=") for sign, length, rest in tests
        )

    return any(map(is_possible, marker.split(" or ")))


def _package(entry: Any) -> Package:
    artifacts = [*entry.get("wheels", ()), *([entry["sdist"]] if "sdist" in entry else ())]
    locations = [a.get("url") or a.get("path") or a.get("filename", "") for a in artifacts]
    requires = (
        f"{edge['name']}; {edge['marker']}" if "marker" in edge else edge["name"]
        for edge in entry.get("dependencies", ())
    )
    return Package(
        canonical_name(entry["name"]),
        Version(entry["version"]),
        tuple(map(file_name, locations)),
        tuple(requires),
        urlsplit(entry["source"].get("git", "")).fragment,
        plain_git_url(entry["source"]["git"]) if "git" in entry["source"] else "",
    )
