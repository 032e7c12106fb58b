"""What the readers find: statements of a version, and the sites that they become."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple

from pants_flashinfer.core.base.source import Text
from pants_flashinfer.core.sites.reasons import Reason


class Kind(str, Enum):
    PIN = "pin"
    BOUND = "bound"
    HELD = "held"
    UNCLEAR = "unclear"
    FOREIGN = "foreign lock"
    # These two state no version, and get a warning.
    FLOATING = "floating"
    UNCHECKED = "unchecked"
    # These are no sites. Only `--why` shows them.
    CONSTRAINT = "constraint"
    CLEARED = "cleared"
    NOT_LIVE = "not live"
    IGNORED = "ignored"
    OUT_OF_VIEW = "out of view"
    # A requirement with no version, which is normal in a manifest.
    UNVERSIONED = "unversioned"


VERSION_KINDS = frozenset({Kind.PIN, Kind.BOUND, Kind.HELD, Kind.UNCLEAR, Kind.FOREIGN})
WARNING_KINDS = frozenset({Kind.FLOATING, Kind.UNCHECKED})
SITE_KINDS = VERSION_KINDS | WARNING_KINDS


class Form(Enum):
    """What the text stands for, which decides how a nightly or a commit is written there."""

    VERSION = "the version number"
    RELEASE = "the version of a published file"
    TAG = "a release's tag"
    REF = "a tag or a commit"
    # A commit here is often another choice altogether, such as the headers that C++ code uses.
    SOURCE_REF = "a tag or a commit of other code"
    # `0.6.15` in a file that has a site at `0.6.15.post1`.
    BASE_RELEASE = "the version without its suffix"


class Statement(NamedTuple):
    """A version in a file's text. One that is cleared or not live may span more than a version."""

    text: Text
    reason: Reason
    kind: Kind = Kind.PIN
    form: Form = Form.VERSION
    # The distribution that it is about, where the text names one.
    member: str = ""
    # The variable or key that it is the value of.
    variable: str = ""
    # For a requirement, everything between its name and its markers.
    clause: Text | None = None
    # For a foreign lock, the command that regenerates it, if that is known.
    command: str = ""
    installs: tuple[Install, ...] = ()

    def of_other_code(self) -> Statement:
        return self._replace(form=Form.SOURCE_REF) if self.form is Form.REF else self

    def held(self, reason: Reason) -> Statement:
        return self._replace(kind=Kind.HELD, reason=reason) if self.kind is Kind.PIN else self

    def doubted(self, reason: Reason) -> Statement:
        return self._replace(kind=Kind.UNCLEAR, reason=reason) if self.kind is Kind.PIN else self


def cleared(text: Text, reason: Reason) -> Statement:
    return Statement(text, reason, Kind.CLEARED)


def not_live(text: Text, reason: Reason) -> Statement:
    return Statement(text, reason, Kind.NOT_LIVE)


# Stands for an index that a variable names.
ANY_INDEX = "*"


class Install(NamedTuple):
    """A member that is installed at a site's version."""

    member: str
    # The URLs within its reach that name the package.
    indexes: tuple[str, ...]


class Site(NamedTuple):
    """A statement, placed in the file's bytes and given to a family."""

    package: str
    line: int
    start: int
    found: str
    kind: Kind
    form: Form
    reason: Reason
    member: str = ""
    variable: str = ""
    command: str = ""
    # The address of the pin that a marker or a `follow` pattern binds it to.
    owner: str = ""
    # Whether a marker says that it follows the pin.
    is_marked: bool = False
    installs: tuple[Install, ...] = ()

    @property
    def name(self) -> str:
        """What the file calls the thing that has this version."""
        return self.member or self.variable or self.package
