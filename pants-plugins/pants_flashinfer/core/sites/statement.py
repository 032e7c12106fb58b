"""What the readers find."""

from __future__ import annotations

from enum import Enum
from typing import NamedTuple

from pants_flashinfer.core.base.source import Text


class Kind(str, Enum):
    PIN = "pin"
    BOUND = "bound"
    HELD = "held"
    FOREIGN = "foreign lock"
    # A requirement with no version. In a manifest that is normal; in an install it is a warning.
    UNVERSIONED = "unversioned"
    UNPINNED = "unpinned"


class Form(Enum):
    """What the text stands for, which decides how a nightly or a commit is written there."""

    VERSION = "the version number"
    RELEASE = "the version of a published file"
    TAG = "a release's tag"
    REF = "a tag or a commit"
    # A commit here is often another choice altogether, such as the headers that C++ code uses.
    SOURCE_REF = "a tag or a commit of other code"


class Statement(NamedTuple):
    """A statement of the version in the text of a file."""

    text: Text
    kind: Kind = Kind.PIN
    form: Form = Form.VERSION
    member: str = ""
    # Why a site is held, or how a foreign lock is regenerated.
    note: str = ""
    # For a requirement, everything between its name and its markers.
    clause: Text | None = None

    @property
    def is_download(self) -> bool:
        return self.clause is None and self.form is not Form.VERSION

    def of_other_code(self) -> Statement:
        return self._replace(form=Form.SOURCE_REF) if self.form is Form.REF else self

    def held(self, why: str) -> Statement:
        return self._replace(kind=Kind.HELD, note=why) if self.kind is Kind.PIN else self


class Site(NamedTuple):
    """A hit, placed in the file's bytes and given to a family."""

    package: str
    line: int
    start: int
    found: str
    kind: Kind
    form: Form
    member: str = ""
    note: str = ""
    # The address of the pin that a marker or a `follow` pattern binds it to.
    owner: str = ""


BESIDE_HASH = "it stands beside a hash, which must change with it"
