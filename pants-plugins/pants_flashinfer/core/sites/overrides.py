"""Applies what people say that the readers cannot know: markers and `follow` patterns."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping
from typing import NamedTuple

from pants_flashinfer.core.base.findings import Finding, Place, error
from pants_flashinfer.core.base.lazy import regex
from pants_flashinfer.core.base.source import Source, Text
from pants_flashinfer.core.base.versions import NIGHTLY_TAG, WHOLE_VERSION, parse_version
from pants_flashinfer.core.sites import reasons
from pants_flashinfer.core.sites.markers import FOLLOW, IGNORE, Marker
from pants_flashinfer.core.sites.meaning.context import another_package_before
from pants_flashinfer.core.sites.query import Query
from pants_flashinfer.core.sites.reading import Reading
from pants_flashinfer.core.sites.reasons import Reason
from pants_flashinfer.core.sites.statement import (
    VERSION_KINDS,
    WARNING_KINDS,
    Form,
    Kind,
    Statement,
)

_STATED = regex(
    rf"(?P<ref>{NIGHTLY_TAG}|(?<![\w.])v{WHOLE_VERSION}|\b[0-9a-f]{{40}}\b)|{WHOLE_VERSION}"
)
# How far left of its version a statement can start, as the range `>=0.5,<0.7` does.
_LONGEST_LEAD = 40
_LINES_ABOVE = 4
_VERSIONS_SHOWN = 4


class Claim(NamedTuple):
    """A statement, with the package and the pin that it is about."""

    statement: Statement
    package: str
    owner: str = ""
    is_marked: bool = False


class Claims:
    """The sites of one file, for all packages."""

    def __init__(
        self, path: str, source: Source, query: Query, readings: Mapping[str, Reading]
    ) -> None:
        self._path = path
        self._source = source
        self._query = query
        self._readings = readings
        self._by_start: dict[int, list[Claim]] = {}
        self.problems: list[Finding] = []

    def all(self) -> list[Claim]:
        return [claim for start in sorted(self._by_start) for claim in self._by_start[start]]

    def add(self, claim: Claim) -> None:
        self._by_start.setdefault(claim.statement.text.start, []).append(claim)

    def follow(self, version: Text, package: str, owner: str) -> None:
        """Make a version that a `follow` pattern matches a pin."""
        self._make_pin(Claim(Statement(version, reasons.FOLLOWED), package, owner))

    def apply(self, marker: Marker) -> None:
        if not marker.is_proper:
            self._doubt(marker)
        elif marker.what == IGNORE:
            for claim in self._within(marker.code):
                ignored = Statement(claim.statement.text, _marked(marker), Kind.IGNORED)
                self._replace(claim, claim._replace(statement=ignored))
        elif marker.what == FOLLOW:
            self._bind(marker, "", "")
        elif owner := self._pin_at(marker):
            self._bind(marker, self._query.packages[owner], owner)

    def _within(self, code: Text) -> list[Claim]:
        starts = range(code.start, code.end + 1)
        return [claim for start in starts for claim in self._by_start.get(start, ())]

    def _replace(self, old: Claim, new: Claim | None) -> None:
        self._by_start[old.statement.text.start].remove(old)
        if new:
            self.add(new)

    def _make_pin(self, new: Claim) -> None:
        """A reader's statement of the same version knows its form better, so that is kept."""
        text = new.statement.text
        nearby = Text(self._source.text).cut(max(0, text.start - _LONGEST_LEAD), text.end - 1)
        for claim in self._within(nearby):
            known = claim.statement
            if known.text.end <= text.start:
                continue
            self._replace(claim, None)
            if parse_version(known.text.value) == parse_version(text.value):
                form = Form.VERSION if known.form is Form.BASE_RELEASE else known.form
                pin = known._replace(kind=Kind.PIN, reason=new.statement.reason, form=form)
                new = new._replace(statement=pin)
        self.add(new)

    def _bind(self, marker: Marker, package: str, owner: str) -> None:
        known = [c for c in self._within(marker.code) if c.package == (package or c.package)]
        exact = [c for c in known if c.statement.kind in (Kind.PIN, Kind.HELD, Kind.UNCLEAR)]
        if owner and known:
            # An address says whose the statement is. It does not say that a held one may move.
            for claim in known:
                statement = claim.statement
                if statement.kind is Kind.UNCLEAR:
                    statement = statement._replace(kind=Kind.PIN, reason=_marked(marker))
                self._replace(claim, Claim(statement, package, owner, is_marked=True))
        elif exact and not owner:
            for claim in exact:
                statement = claim.statement._replace(reason=_marked(marker))
                self._make_pin(Claim(statement, claim.package, is_marked=True))
            self._bind_repeats(marker, exact[0])
        else:
            self._bind_the_only_version(
                marker, package or (known[0].package if known else ""), owner
            )

    def _bind_repeats(self, marker: Marker, bound: Claim) -> None:
        """Make pins of the other places on a marked line that have the version of `bound`."""
        version = parse_version(bound.statement.text.value)
        for each in self._versions(marker, bound.package):
            if version and parse_version(each.text.value) == version:
                self._make_pin(Claim(each, bound.package, is_marked=True))

    def _bind_the_only_version(self, marker: Marker, package: str, owner: str) -> None:
        package = package or self._package_near(marker)
        if not package:
            self._complain(marker, "could mean several packages. Write `pin: <address>`")
            return
        found = self._versions(marker, package)
        versions = sorted({each.text.value.lstrip("v") for each in found})
        if len(versions) == 1:
            for each in found:
                self._make_pin(Claim(each, package, owner, is_marked=True))
        elif versions:
            several = ", ".join(versions[:_VERSIONS_SHOWN])
            self._complain(marker, f"needs one version on its line, not {several}. Use `follow`")
        elif _STATED.search(marker.code.value):
            self._complain(marker, f"is on another package's line, not {package}'s. Remove it")
        else:
            self._complain(marker, "needs a version on its line. Remove it")

    def _versions(self, marker: Marker, package: str) -> list[Statement]:
        """The versions on a marker's line, but for those of other packages."""
        code, names = marker.code, self._query.names_of(package)
        found = []
        for match in _STATED.finditer(code.value):
            text = code.group(match)
            before = code.value[max(0, match.start() - 200) : match.start()]
            reading = self._readings.get(package)
            if another_package_before(before, names) or (
                reading and reading.names_another_package(text.start)
            ):
                continue
            form = Form.REF if match["ref"] else Form.VERSION
            found.append(Statement(text, _marked(marker), form=form))
        return found

    def _doubt(self, marker: Marker) -> None:
        """Words that are no marker change nothing, but their writer may think that they do."""
        reason = reasons.ALMOST_MARKED.about(marker.what)
        for claim in self._within(marker.code):
            statement = claim.statement
            if marker.what == IGNORE:
                self._replace(claim, claim._replace(statement=statement.doubted(reason)))
            elif statement.kind not in VERSION_KINDS | WARNING_KINDS | {Kind.NOT_LIVE}:
                is_anothers = statement.reason.is_a(reasons.ANOTHER_PACKAGE)
                if marker.what == FOLLOW and not is_anothers:
                    unclear = statement._replace(kind=Kind.UNCLEAR, reason=reason)
                    self._replace(claim, claim._replace(statement=unclear))

    def _package_near(self, marker: Marker) -> str:
        """The package named closest above the marker, else the distinctive one, else the only."""
        last = self._source.line(marker.code.end)
        for line in range(last, max(0, last - _LINES_ABOVE - 1), -1):
            text = self._source.lines(line, line).value
            named = [names.family for names in self._query.names if names.mentioned_in(text)]
            if len(named) == 1:
                return named[0].package
        families = self._query.families
        likely = [family for family in families if family.is_default] or families
        return likely[0].package if len(likely) == 1 else ""

    def _pin_at(self, marker: Marker) -> str:
        """The address of the pin that a marker names."""
        folder, _, name = marker.what.removeprefix("//").partition(":")
        folders = [posixpath.dirname(self._path), ""] if marker.what[0] == ":" else [folder]
        pins = {
            a: a.partition("@")[0].removeprefix("//").partition(":")[::2]
            for a in self._query.packages
        }
        for each in folders:
            own_name = posixpath.basename(each)
            for address, (pin_folder, pin_name) in pins.items():
                if (pin_folder, pin_name or own_name) == (each, name or own_name):
                    return address
        # `pin: python:3.12` is a remark, and no address.
        if marker.what.startswith(("//", ":")) or any(folder == f for f, _ in pins.values()):
            self._complain(marker, f"names no pin. Use one of {', '.join(pins)}")
        return ""

    def _complain(self, marker: Marker, problem: str) -> None:
        message = f"`pin: {marker.what}` {problem}."
        self.problems.append(error(Place(self._path, marker.line), message))


def _marked(marker: Marker) -> Reason:
    return reasons.MARKED.about(marker.what)
