"""Finds the sites in one file, if it is text that has to do with a pin."""

from __future__ import annotations

import codecs

from pants_flashinfer.core.base.findings import Place, error
from pants_flashinfer.core.base.lazy import forget_file
from pants_flashinfer.core.base.source import Source, find_conflict
from pants_flashinfer.core.sites.meaning import leads, liveness
from pants_flashinfer.core.sites.query import Query
from pants_flashinfer.core.sites.result import Scan

_UTF16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# As far as git looks.
_BINARY_SAMPLE = 8000


def is_binary(data: bytes) -> bool:
    return data.find(0, 0, _BINARY_SAMPLE) >= 0 and not data.startswith(_UTF16)


def scan(path: str, data: bytes, query: Query, explain: bool = False) -> Scan | None:
    """The file's sites, or None if it has nothing to do with any pin.

    With `explain`, every other version in the file is listed too, with why it is no site.
    """
    if data.startswith(_UTF16):
        text = data.decode("utf-16", "replace")
        return _refused(Place(path), "is UTF-16. Save it as UTF-8", text, query)
    if is_binary(data):
        return None
    is_many = len(query.families) > leads.FEW_PACKAGES
    if not (is_many or query.could_match(path, data) or query.follows_in(path)):
        return None
    source = Source(data)
    if conflict := find_conflict(source.text):
        place = Place(path, source.line(conflict.start()))
        problem = "has merge conflict markers. Resolve the conflict"
        if refusal := _refused(place, problem, source.text, query):
            return refusal
    # A check after an edit of a file that names no package is spared loading the readers.
    from pants_flashinfer.core.sites.accounting import account

    try:
        return account(path, source, query, explain)
    finally:
        forget_file()


def _refused(place: Place, problem: str, text: str, query: Query) -> Scan | None:
    packages = [names.family.package for names in query.names if names.mentioned_in(text)]
    if not packages or liveness.why_not_live(place.path):
        return None
    problems = [(p, error(place, f"this file names {p}, but it {problem}.")) for p in packages]
    return Scan(problems=tuple(problems))
