"""Reads one file for one package: everything that its format and its path say."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from pants_flashinfer.core.base.source import Source, Text, Unreadable
from pants_flashinfer.core.sites import file_formats, reasons
from pants_flashinfer.core.sites.in_view import Lookout, Spans, turned_off_check
from pants_flashinfer.core.sites.meaning import digests, liveness
from pants_flashinfer.core.sites.meaning.indexes import Indexes
from pants_flashinfer.core.sites.meaning.names import Names
from pants_flashinfer.core.sites.statement import (
    SITE_KINDS,
    VERSION_KINDS,
    WARNING_KINDS,
    Kind,
    Statement,
    not_live,
)
from pants_flashinfer.core.sites.syntax import comments

# Where two readings of one version meet, as a YAML anchor's and its alias's do, the earlier wins.
_PRECEDENCE = [Kind.HELD, Kind.PIN, Kind.BOUND, Kind.FOREIGN, Kind.UNCLEAR, *WARNING_KINDS]
_NOTHING = Spans(())


class Reading:
    def __init__(
        self,
        path: str,
        source: Source,
        names: Names,
        sought: Collection[str],
        locked: Collection[str],
    ) -> None:
        """`sought` and `locked` are as for `Lookout`."""
        self._path = path
        self._text = Text(source.text)
        self._names = names.within(source.text)
        self._lookout = Lookout(source, self._names, sought, locked)
        self._format = file_formats.format_of(path, self._text)
        self._unreadable: Unreadable | None = None

    @property
    def is_lock(self) -> bool:
        return self._format.is_lock

    def is_worth_reading(self) -> bool:
        """Most code and documents that name the package only use it, and parsing is slow."""
        text, names = self._format.perhaps_live(self._text.value), self._names
        if liveness.why_not_live(self._path):
            return False
        if file_formats.read_version_file(self._path, self._text, names):
            return True
        if self._format.may_state(text, names) or any(self._turned_off_checks()):
            return True
        unread = self._lookout.statements((), _NOTHING, _NOTHING)
        in_view = (each.text for each in unread if each.kind is Kind.UNCLEAR)
        whole = (each for each in in_view if text.startswith(each.value, each.start))
        return not all(self._commented.at(each.start) for each in whole)

    def sites(self) -> list[Statement]:
        """What the readers found, one for each place."""
        found = [each for each in self._statements if each.kind in SITE_KINDS]
        found += [each for each in self._turned_off_checks() if self._is_live(each.text.start)]
        by_place: dict[tuple[int, bool], Statement] = {}
        for each in sorted(found, key=lambda each: _PRECEDENCE.index(each.kind)):
            by_place.setdefault((each.text.start, each.kind in WARNING_KINDS), each)
        has_download = any(_could_be_downloaded(each) for each in found)
        is_hashed = has_download and digests.checks_own_download(
            self._text.value, self._names, self._is_live
        )
        indexes = Indexes(self._text.value, self._names)
        weighed = (self._in_this_file(self._weighed(each, is_hashed)) for each in by_place.values())
        return [each._replace(installs=indexes.installs(each)) for each in weighed]

    def other_versions(
        self, sites: Iterable[Statement], stated: Collection[str], is_full: bool
    ) -> list[Statement]:
        """As `Lookout.statements`: the versions that are not in `sites`, which state `stated`."""
        inert = self._inert.at(0)
        if inert and inert.text == self._text and not is_full:
            return []
        taken = Spans(each for each in sites if each.kind not in WARNING_KINDS)
        found = self._lookout.statements(stated, taken, self._inert, is_full)
        return [self._in_this_file(self._with_cause(each)) for each in found]

    def names_another_package(self, position: int) -> bool:
        """Whether the file's format says that the version at `position` is another package's."""
        known = self._inert.at(position)
        return known is not None and known.reason.is_a(reasons.ANOTHER_PACKAGE)

    @cached_property
    def _statements(self) -> list[Statement]:
        if reason := liveness.why_not_live(self._path):
            return [not_live(self._text, reason)]
        if found := file_formats.read_version_file(self._path, self._text, self._names):
            return found
        try:
            found = list(self._format.read(self._text, self._names))
        except Unreadable as e:
            self._unreadable = e
        except RecursionError:
            self._unreadable = Unreadable("it nests too deeply")
        return [*found, *self._comments()]

    def _comments(self) -> list[Statement]:
        style = self._format.comments
        found = comments.find(self._text, style) if style else ()
        return [not_live(comment, reasons.COMMENT) for comment in found]

    @cached_property
    def _commented(self) -> Spans:
        return Spans(self._comments())

    @cached_property
    def _inert(self) -> Spans:
        return Spans(
            each for each in self._statements if each.kind in (Kind.CLEARED, Kind.NOT_LIVE)
        )

    def _is_live(self, position: int) -> bool:
        known = self._inert.at(position)
        return known is None or known.kind is not Kind.NOT_LIVE

    def _turned_off_checks(self) -> Iterator[Statement]:
        if not self._path.lower().endswith((".md", ".mdx", ".rst")):
            yield from turned_off_check(self._text.value, self._names.family.check_off_variable)

    def _weighed(self, statement: Statement, is_hashed: bool) -> Statement:
        """What the rest of the file adds to one reading."""
        if is_hashed and _could_be_downloaded(statement):
            return statement._replace(kind=Kind.HELD, reason=reasons.BESIDE_HASH)
        known = self._inert.at(statement.text.start)
        if known and known.kind is Kind.CLEARED:
            return statement.doubted(reasons.SHARED_VALUE)
        if liveness.may_be_history(self._path, statement.text.value):
            return statement.doubted(reasons.DOUBTFUL_PATH)
        return statement

    def _with_cause(self, statement: Statement) -> Statement:
        if self._unreadable and statement.reason is reasons.BESIDE_NAME:
            return statement._replace(reason=reasons.UNPARSED.about(self._unreadable))
        return statement

    def _in_this_file(self, statement: Statement) -> Statement:
        """In a test, only what installs the package or tests the installed one is live."""
        is_open = statement.kind in SITE_KINDS or statement.kind is Kind.OUT_OF_VIEW
        if not is_open or not liveness.is_test_module(self._path):
            return statement
        is_used = statement.reason in (reasons.INSTALLED, reasons.INSTALLED_IS_TESTED)
        if statement.kind in VERSION_KINDS and (
            is_used or self._names.is_local(statement.variable)
        ):
            return statement.doubted(reasons.DOUBTFUL_PATH)
        return not_live(statement.text, reasons.TEST_DATA)


def _could_be_downloaded(statement: Statement) -> bool:
    """A plain requirement is the installer's to fetch. A URL, a ref or a variable may be hashed."""
    is_plain = statement.clause is not None and statement.reason is not reasons.DOWNLOADED
    return statement.kind is Kind.PIN and not is_plain
