"""The words of each finding about a site: what differs, how to move it, and how to keep it."""

from __future__ import annotations

from collections.abc import Sequence

from pants_flashinfer.core.base.versions import bound_text, is_commit
from pants_flashinfer.core.check.comparison import is_newer, stated, takes_a_release
from pants_flashinfer.core.model.commands import Commands
from pants_flashinfer.core.model.project import Locked
from pants_flashinfer.core.sites import reasons
from pants_flashinfer.core.sites.statement import Kind, Site


class Advice:
    """For one pin's sites in one file."""

    def __init__(
        self,
        path: str,
        locked: Locked,
        commands: Commands,
        differing: Sequence[Site],
        drifted: Sequence[Site],
    ) -> None:
        self._path = path
        self._locked = locked
        self._commands = commands
        self._differing = {stated(site) for site in differing if site.found}
        self._drifted = set(map(stated, drifted))

    def drifted(self, site: Site, wanted: str) -> str:
        return f"{_differs(site, wanted)} {self._to_move(site)} {self._to_keep(site)}"

    def never_followed(self, site: Site, wanted: str, leaving: Locked) -> str:
        why = f"It was not at {leaving}, so this bump leaves it."
        return f"{_differs(site, wanted)} {why} {self._to_move(site)} {self._to_keep(site)}"

    def one_of_several(self, site: Site, wanted: str, versions: Sequence[str]) -> str:
        return (
            f"{_differs(site, wanted)} This file gives it several versions "
            f"({', '.join(versions)}), so the file stays as it is. To move it, change it by hand, "
            f"or keep the others first. {self._to_keep(site)}"
        )

    def would_be_hidden(self, site: Site, wanted: str) -> str:
        return (
            f"{_differs(site, wanted)} `keep` has {self._locked} for this file, and would hide "
            f"this line from later bumps. To move it, mark it `pin: follow` and run "
            f"{self._commands.sync()}. {self._to_keep(site)}"
        )

    def waits(self, sites: Sequence[Site], wanted: str, line: int) -> str:
        """One finding, at the first of all the sites that would move but for `line`."""
        site = sites[0]
        others = sorted({each.line for each in sites} - {site.line})
        too = f" So is each site on line {', '.join(map(str, others))}." if others else ""
        where = "this line's other error" if line == site.line else f"line {line}"
        return (
            f"{_differs(site, wanted)}{too} A file moves whole or not at all, so it waits for "
            f"{where}. Settle that first. {self._to_move(site)} {self._to_keep(site)}"
        )

    def left_as_it_is(self, site: Site, wanted: str) -> str:
        """For a site that `pin` never rewrites."""
        name, locked = site.member or site.package, self._locked
        if site.kind is Kind.UNCHECKED:
            return f"{site.reason}. Remove it, and install every part at {locked}."
        if site.kind is Kind.FLOATING:
            fixed = locked.git_ref if site.reason is reasons.NO_REF else f"{name}=={locked.version}"
            return (
                f"{name} may not be the locked version here, because {site.reason}. Write {fixed}, "
                f"which {self._commands.sync()} then keeps up to date, or mark it `pin: ignore`."
            )
        if site.kind is Kind.BOUND:
            bound = bound_text(site.found)
            return (
                f"this requires {name} {bound}, but the lock has {locked.version}. Change the "
                f"bound by hand, or bump to a version inside it. {self._to_keep(site)}"
            )
        if site.kind is Kind.UNCLEAR and not locked.pin.is_temporary:
            return (
                f"{site.found} here may be the version of {name}, and the lock has {wanted}. It is "
                f"unclear because {site.reason}. To move it, mark it `pin: follow` or give it a "
                f"`follow` pattern, and run {self._commands.sync()}. {self._to_keep(site)}"
            )
        if takes_a_release(site, locked):
            return (
                f"this takes the release {site.found} of {name}, but the lock has {locked}. To "
                f"move it, build from that commit here (`git checkout`, or a git URL). "
                f"{self._to_keep(site)}"
            )
        return f"{_differs(site, wanted)} {self._by_hand(site, wanted)} {self._to_keep(site)}"

    def _by_hand(self, site: Site, wanted: str) -> str:
        if site.kind is Kind.FOREIGN:
            return (
                f"To move it, run `{site.command}`."
                if site.command
                else "To move it, regenerate this file."
            )
        if site.kind is Kind.HELD:
            return f"To move it, change it by hand: it is held because {site.reason}."
        if site.kind is Kind.UNCLEAR:
            return f"It is unclear because {site.reason}. To move it, write {wanted}."
        return f"To move it, write {wanted}."

    def _to_move(self, site: Site) -> str:
        commands, locked = self._commands, self._locked
        if locked.pin.is_temporary:
            return "To move it, change it by hand."
        if not is_newer(site, locked):
            return f"To move it, run {commands.sync()}."
        return (
            f"To finish that bump, run {commands.bump(stated(site))}. To undo it, run "
            f"{commands.undo(locked.commit or locked.version)}."
        )

    def _to_keep(self, site: Site) -> str:
        if self._locked.pin.is_temporary:
            return f"{site.package} has no pin, so no later `check` reports this."
        if site.is_marked:
            return "To keep it, change its marker to `pin: ignore`."
        is_alone = self._differing == {stated(site)} and site.reason is not reasons.REPEATED
        keep = self._commands.keep(self._path, "" if is_alone else stated(site))
        if site.kind is not Kind.PIN and stated(site) in self._drifted:
            # `keep` goes by version, so it would also hide the sites that should move.
            return f"To keep it alone, mark it `pin: ignore`. To keep the whole file, run {keep}."
        return f"To keep it, run {keep}."


def _differs(site: Site, wanted: str) -> str:
    found = f"commit {site.found}" if is_commit(site.found) else site.found
    return f"{site.member or site.package} is {found} here, but the lock has {wanted}."
