"""The main manifest's past bumps, and which lines of other files moved with them.

It uses only git's plumbing, so that no setting of the user's changes what is learned.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from pants_flashinfer.core.base.source import Source
from pants_flashinfer.core.check.comparison import stated
from pants_flashinfer.core.sites.query import Query
from pants_flashinfer.core.sites.result import Scan
from pants_flashinfer.core.sites.scan import scan
from pants_flashinfer.core.sites.statement import Kind
from pants_flashinfer.core.workspace.git import Git

_MOST_COMMITS = 2000


class PastBump(NamedTuple):
    commit: str
    old: frozenset[str]
    new: frozenset[str]


class History:
    def __init__(self, git: Git, manifest: str, query: Query) -> None:
        self._git = git
        self._manifest = manifest
        self._query = query

    @cached_property
    def bumps(self) -> list[PastBump]:
        """The newest first."""
        commits = self._git.commits([self._manifest], _MOST_COMMITS)
        contents = self._git.contents(f"{commit}:./{self._manifest}" for commit in commits)
        known: dict[tuple[str, ...], frozenset[str]] = {}
        versions = []
        for data in contents:
            # Most commits change other lines, and need no scan.
            lines = (data or b"").decode(errors="replace").splitlines()
            key = tuple(filter(self._query.names[0].mentioned_in, lines))
            if key not in known or not re.search(r"\d\.\d", "".join(key)):
                known[key] = self._versions(data or b"")
            versions.append(known[key])
        return [
            PastBump(commit, before - after, after - before)
            for commit, after, before in zip(commits, versions, versions[1:])
            if before - after and after - before
        ]

    def bump_to(self, version: str) -> PastBump | None:
        return next((bump for bump in self.bumps if version in bump.new), None)

    def text_before(self, bump: PastBump, paths: Sequence[str]) -> dict[str, str]:
        return self._texts(f"{bump.commit}^", paths)

    def last_joint_bump(self, path: str, version: str) -> PastBump | None:
        """The bump to `version`, if a line of this file moved in it too."""
        bump = self.bump_to(version)
        if bump is None or path == self._manifest:
            return None
        before, after = self.text_before(bump, [path])[path], self._texts(bump.commit, [path])[path]
        has_moved = any(moved(line, version, bump.old, before) for line in after.split("\n"))
        return bump if has_moved else None

    def _texts(self, revision: str, paths: Sequence[str]) -> dict[str, str]:
        contents = self._git.contents(f"{revision}:./{path}" for path in paths)
        return {path: Source(data or b"").text for path, data in zip(paths, contents)}

    def _versions(self, data: bytes) -> frozenset[str]:
        found = scan(self._manifest, data, self._query) or Scan()
        return frozenset(stated(site) for site in found.sites if site.kind is Kind.PIN)


def moved(line: str, version: str, earlier: Iterable[str], text_before: str) -> bool:
    """Whether `text_before` had this line with an earlier version in place of `version`."""
    lines = _lines(text_before)
    own = re.compile(rf"(?<![\d.]){re.escape(version)}(?!\.?\d)")
    return bool(own.search(line)) and any(_plain(own.sub(old, line)) in lines for old in earlier)


def stood(line: str, text_before: str) -> bool:
    return _plain(line) in _lines(text_before)


@lru_cache(maxsize=4)
def _lines(text: str) -> frozenset[str]:
    return frozenset(map(_plain, text.split("\n")))


def _plain(line: str) -> str:
    return " ".join(line.split())
