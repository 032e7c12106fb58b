"""Learns `follow` patterns from the latest bump: what moved with the pin then, follows it now."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from packaging.version import Version

from pants_flashinfer.core.base.source import Source, Text
from pants_flashinfer.core.base.versions import WHOLE_VERSION, parse_version
from pants_flashinfer.core.bump.mentions import mentioned
from pants_flashinfer.core.sites.patterns import LONGEST_PATTERN, PLACEHOLDER, matches
from pants_flashinfer.core.sites.query import Query
from pants_flashinfer.core.sites.scan import Scan, scan
from pants_flashinfer.core.sites.statement import Kind
from pants_flashinfer.core.workspace.files import read
from pants_flashinfer.core.workspace.git import git

_COMMITS_TRIED = 20
_LINES_OF_CONTEXT = 4
_HUNK = re.compile(r"(?m)^@@ -\S+ \+(\d+)\S* @@.*\n((?:[-+\\].*\n)*)")


class Learned(NamedTuple):
    commit: str
    follow: dict[str, list[str]]


def learn(
    root: str, manifest: str, version: Version, query: Query, scans: Mapping[str, Scan]
) -> Learned | None:
    """None if the history has no bump of `manifest` to `version`."""
    commit = _bump_to(root, manifest, version, query)
    if commit is None:
        return None
    changed = git(root, "diff", "-z", "--name-only", "--relative", f"{commit}^", commit) or b""
    follow = {}
    for path in os.fsdecode(changed).split("\0"):
        if path in scans:
            patterns = _patterns(root, commit, path, version, query, scans[path])
            follow[path] = list(dict.fromkeys(patterns))
    return Learned(commit, {path: patterns for path, patterns in follow.items() if patterns})


def _bump_to(root: str, path: str, version: Version, query: Query) -> str | None:
    def stated(revision: str) -> set[Version | None]:
        found = scan(path, git(root, "show", f"{revision}:./{path}") or b"", query) or Scan()
        return {parse_version(site.found) for site in found.sites if site.kind is Kind.PIN}

    start = "HEAD"
    for _ in range(_COMMITS_TRIED):
        touches = "-G" + str(version).replace(".", r"\.")
        log = git(
            root, "log", "-1", "-s", "--format=%H", "--first-parent", touches, start, "--", path
        )
        if not log:
            break
        commit = log.decode().strip()
        start = f"{commit}^"
        before, after = stated(start), stated(commit)
        if version in after and before - after:
            return commit
    return None


def _moved_lines(root: str, commit: str, path: str) -> Iterator[int]:
    """The lines that the commit changed in nothing but a version, numbered as it left them."""

    def shape(line: str) -> list[str]:
        return re.sub(WHOLE_VERSION, PLACEHOLDER, line[1:]).split()

    options = "-U0", "--no-color", "--no-ext-diff", "--no-textconv"
    diff = git(root, "diff", *options, f"{commit}^", commit, "--", path) or b""
    for first, body in _HUNK.findall(Source(diff).text):
        removed = [line for line in body.split("\n") if line.startswith("-")]
        added = [line for line in body.split("\n") if line.startswith("+")]
        for number, line in enumerate(added, int(first)):
            if any(
                shape(old) == shape(line) and old[1:].split() != line[1:].split() for old in removed
            ):
                yield number


def _patterns(
    root: str, commit: str, path: str, version: Version, query: Query, current: Scan
) -> Iterator[str]:
    data = git(root, "show", f"{commit}:./{path}") or b""
    then, now = Source(data), Source(read(root, path) or b"")
    lines = set(_moved_lines(root, commit, path))
    moved = [
        text for text in mentioned(then, version, query.names[0]) if then.line(text.start) in lines
    ]
    starts = {text.start for text in moved}
    settled = {site.line for site in current.sites if site.kind not in (Kind.BOUND, Kind.UNCLEAR)}
    for text in moved:
        for pattern in _candidates(data, then, text):
            old, new = matches(then.text, pattern), matches(now.text, pattern)
            if (
                all(each.start in starts for each in old)
                and 0 < len(new) <= len(old)
                and all(each.value == text.value for each in new)
            ):
                if any(now.line(each.start) not in settled for each in new):
                    yield pattern
                break


def _candidates(data: bytes, source: Source, version: Text) -> Iterator[str]:
    """Patterns for one version, each with more of the text around it than the last."""

    def between(start: int, end: int) -> str:
        return data[source.byte_offset(start) : source.byte_offset(end)].decode(errors="ignore")

    line = source.line(version.start)
    rest = between(version.end, source.line_start(line + 1))
    for after in re.split(r"[\w\s]", rest, maxsplit=1)[0], rest:
        for above in range(_LINES_OF_CONTEXT):
            before = between(source.line_start(line - above), version.start)
            pattern = " ".join(f"{before}{PLACEHOLDER}{after}".split())
            has_words = re.search("[A-Za-z]{3}", before + after)
            if has_words and len(pattern) <= LONGEST_PATTERN and pattern.count(PLACEHOLDER) == 1:
                yield pattern
