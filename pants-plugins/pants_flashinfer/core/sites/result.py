"""What a scan finds in one file."""

from __future__ import annotations

from typing import NamedTuple

from pants_flashinfer.core.base.findings import Finding
from pants_flashinfer.core.sites.query import Follow
from pants_flashinfer.core.sites.reasons import Reason
from pants_flashinfer.core.sites.statement import Kind, Site


class Scan(NamedTuple):
    sites: tuple[Site, ...] = ()
    # Each with the package that it is about.
    problems: tuple[tuple[str, Finding], ...] = ()
    followed: frozenset[Follow] = frozenset()

    def held(self, reason: Reason) -> Scan:
        """For a file that cannot be written."""
        sites = (
            site._replace(kind=Kind.HELD, reason=reason) if site.kind is Kind.PIN else site
            for site in self.sites
        )
        return self._replace(sites=tuple(sites))


NOTHING = Scan()
