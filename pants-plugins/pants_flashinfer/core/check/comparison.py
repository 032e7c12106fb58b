"""Judges one site against the locked version."""

from __future__ import annotations

from typing import Literal, NamedTuple

from pants_flashinfer.core.base.findings import Finding, Place, error, warning
from pants_flashinfer.core.base.versions import (
    admits,
    is_commit,
    parse_specifier,
    parse_version,
    same_commit,
)
from pants_flashinfer.core.model.project import Locked
from pants_flashinfer.core.sites.meaning.values import as_specifier
from pants_flashinfer.core.sites.statement import Form, Kind, Site


class Comparison(NamedTuple):
    # `drifted` is what `pin` rewrites. `apart` is a commit that has nothing to do with the pin.
    state: Literal["agrees", "drifted", "error", "warning", "apart"]
    wanted: str
    # With `{pants}` for the command.
    message: str = ""

    def finding(self, place: Place, command: str) -> Finding:
        make = warning if self.state == "warning" else error
        return make(place, self.message.replace("{pants}", command))


def is_newer(site: Site, locked: Locked) -> bool:
    found = None if is_commit(site.found) else parse_version(site.found)
    return found is not None and found > locked.version


def compare_site(site: Site, locked: Locked, previous_commit: str = "") -> Comparison:
    """`previous_commit` is the one that a bump is leaving, if it is leaving one."""
    name = site.member or site.package
    is_ref = site.form in (Form.REF, Form.SOURCE_REF, Form.TAG)
    wanted = locked.git_ref if is_ref else str(locked.version)
    differs = f"{name} is {site.found} here, but the lock has {wanted}"
    if site.kind is Kind.UNPINNED:
        return Comparison(
            "warning",
            wanted,
            f"{name} is installed here with no version, so it may not be the locked one. "
            f"Write {name}=={wanted}, which `{{pants}} pin` then keeps up to date.",
        )
    if site.kind is Kind.BOUND:
        return _judge_bound(site, locked, name)
    if is_commit(site.found):
        if locked.commit and same_commit(site.found, locked.commit):
            return Comparison("agrees", wanted)
        if not (previous_commit and same_commit(site.found, previous_commit)):
            if site.form is Form.SOURCE_REF:
                return Comparison("apart", wanted)
            if not locked.commit:
                advice = f"Write {wanted} to follow the lock, or mark it `pin: ignore`."
                return Comparison("warning", wanted, f"{differs}. {advice}")
    elif locked.commit and site.form in (Form.RELEASE, Form.TAG) and site.kind is not Kind.FOREIGN:
        same = site.form is Form.RELEASE and parse_version(site.found) == locked.version
        return Comparison(
            "warning" if same else "error",
            locked.commit,
            f"this takes the release {site.found} of {name}, but the lock has {locked}. Build from "
            "that commit here (`git checkout`, or a git URL), or mark it `pin: ignore`.",
        )
    elif site.found == wanted or (not is_ref and parse_version(site.found) == locked.version):
        return Comparison("agrees", wanted)
    if site.kind is Kind.FOREIGN:
        return Comparison("warning", wanted, f"{differs}. Run `{site.note}` beside this file.")
    if site.kind is Kind.HELD:
        why = f"`{{pants}} pin` leaves it because {site.note}"
        return Comparison("error", wanted, f"{differs}. Change it by hand: {why}.")
    if is_newer(site, locked):
        return Comparison(
            "drifted",
            wanted,
            f"{differs}. Run `{{pants}} pin --to={parse_version(site.found)}` to finish that bump, "
            f"or `{{pants}} pin --to={locked.commit or locked.version}` to undo it.",
        )
    return Comparison("drifted", wanted, f"{differs}. Run `{{pants}} pin`.")


def _judge_bound(site: Site, locked: Locked, name: str) -> Comparison:
    text = f">={site.found}" if site.found[0].isdigit() else site.found
    specifier = parse_specifier(as_specifier(text))
    if specifier is None or admits(specifier, locked.version):
        return Comparison("agrees", str(locked.version))
    return Comparison(
        "error",
        str(locked.version),
        f"this requires {name} {text}, but the lock has {locked.version}. Change the bound by "
        "hand, or run `{pants} pin --to=<a version inside it>`.",
    )
