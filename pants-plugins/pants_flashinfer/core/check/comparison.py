"""Compares one site with the locked version."""

from __future__ import annotations

import re
from enum import Enum
from typing import NamedTuple

from packaging.version import Version

from pants_flashinfer.core.base.versions import (
    admits,
    is_commit,
    parse_bound,
    parse_version,
    public,
    same_commit,
)
from pants_flashinfer.core.model.project import Locked
from pants_flashinfer.core.sites import reasons
from pants_flashinfer.core.sites.statement import ANY_INDEX, WARNING_KINDS, Form, Kind, Site

_REF_FORMS = (Form.REF, Form.SOURCE_REF, Form.TAG)


class State(Enum):
    AGREES = "it has the locked version"
    KEPT = "the pin's `keep` says that it is deliberate"
    DRIFTED = "it differs, and `pin` rewrites it"
    ERROR = "it differs, and a person must decide"
    WARNING = "it may differ"
    UNRELATED = "it is a commit that has nothing to do with the pin"


class Comparison(NamedTuple):
    state: State
    # What the site should say.
    wanted: str


def stated_version(site: Site) -> Version | None:
    if site.kind is Kind.BOUND or is_commit(site.found):
        return None
    return parse_version(site.found.replace("_", "."))


def stated(site: Site) -> str:
    """The site's version, commit or range, spelled as a `keep` entry spells it."""
    version = stated_version(site)
    return str(version) if version else site.found.replace(" ", "")


def states(site: Site, locked: Locked) -> bool:
    """Whether the site has that version or commit, in whichever form."""
    if is_commit(site.found):
        return bool(locked.commit) and same_commit(site.found, locked.commit)
    return stated_version(site) == locked.version


def is_newer(site: Site, locked: Locked) -> bool:
    version = stated_version(site)
    return version is not None and version > locked.version


def takes_a_release(site: Site, locked: Locked) -> bool:
    """Whether the lock has a commit, and the site is of a form that cannot."""
    is_release = site.form in (Form.RELEASE, Form.TAG) and not is_commit(site.found)
    return bool(locked.commit) and is_release and site.kind in (Kind.PIN, Kind.HELD)


def compare_site(site: Site, locked: Locked, leaving: Locked | None = None) -> Comparison:
    """`leaving` is what a bump moves away from."""
    wanted = locked.git_ref if site.form in _REF_FORMS else str(locked.version)
    if takes_a_release(site, locked):
        is_same = site.form is Form.RELEASE and states(site, locked)
        return Comparison(State.WARNING if is_same else State.ERROR, locked.commit)
    return Comparison(_state(site, locked, wanted, leaving), wanted)


def _state(site: Site, locked: Locked, wanted: str, leaving: Locked | None) -> State:
    if site.kind in WARNING_KINDS:
        return State.WARNING
    if site.kind is Kind.BOUND:
        bound = parse_bound(site.found)
        return State.AGREES if bound is None or admits(bound, locked.version) else State.ERROR
    if _agrees(site, locked, wanted):
        return State.AGREES
    if is_commit(site.found) and not (leaving and states(site, leaving)):
        if site.form is Form.SOURCE_REF:
            return State.UNRELATED
        if not locked.commit:
            return State.WARNING
    return {Kind.PIN: State.DRIFTED, Kind.FOREIGN: State.WARNING}.get(site.kind, State.ERROR)


def _agrees(site: Site, locked: Locked, wanted: str) -> bool:
    version = stated_version(site)
    if version is None:
        return states(site, locked)
    if site.form is Form.BASE_RELEASE:
        return version == Version(locked.version.base_version)
    if site.kind is Kind.UNCLEAR and len(version.release) == 2:
        return version.release == locked.version.release[:2]  # It names a series.
    return site.found == wanted if site.form in _REF_FORMS else version == locked.version


def held_if_out_of_reach(site: Site, locked: Locked) -> Site:
    """The site, held if the locked version is on an index that one of its installs does not use."""
    family, was = locked.pin.family, stated_version(site)
    for member, indexes in () if site.is_marked or was is None else site.installs:
        needed = family.extra_index(member, locked.version)
        is_new = needed and was and needed != family.extra_index(member, public(was))
        if needed and is_new and not any(_serves(each, needed, member) for each in indexes):
            where = f"{needed}, where {member} {locked.version} is"
            return site._replace(kind=Kind.HELD, reason=reasons.NO_INDEX.about(where))
    return site


def _serves(url: str, needed: str, member: str) -> bool:
    """Whether `url` is that index or a mirror of it, as far as its last parts show."""

    def flavour(index: str) -> tuple[bool, bool]:
        index = index.rstrip("/").removesuffix(f"/{member}")
        return "/nightly" in index, index.rpartition("/")[2].startswith("cu")

    is_source = re.search(r"github\.com|\.(?:git|whl|gz|html)\b|//docs\.", url)
    return url == ANY_INDEX or (not is_source and flavour(url) == flavour(needed))
