"""What a scan looks for."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from pants_flashinfer.core.base.globs import matches
from pants_flashinfer.core.model.family import Family
from pants_flashinfer.core.model.project import Pin
from pants_flashinfer.core.sites import overrides
from pants_flashinfer.core.sites.meaning.names import Names, names_of


class Follow(NamedTuple):
    pin: str
    glob: str
    pattern: str


@dataclass(frozen=True)
class Query:
    """It leaves out the versions, so that its answers outlive a bump."""

    families: tuple[Family, ...]
    # Each pin's address, package and folder.
    pins: tuple[tuple[str, str, str], ...] = ()
    follows: tuple[Follow, ...] = ()

    @classmethod
    def of(cls, pins: Iterable[Pin]) -> Query:
        pins = list(pins)
        families: dict[str, Family] = {}
        for pin in pins:
            known = families.setdefault(pin.family.package, pin.family)
            families[known.package] = replace(
                known,
                companions=tuple(dict.fromkeys((*known.companions, *pin.family.companions))),
                aliases=tuple(dict.fromkeys((*known.aliases, *pin.family.aliases))),
            )
        return cls(
            tuple(families.values()),
            tuple((pin.address, pin.family.package, pin.directory) for pin in pins),
            tuple(Follow(pin.address, *follow) for pin in pins for follow in pin.follow),
        )

    @cached_property
    def names(self) -> list[Names]:
        return [names_of(family) for family in self.families]

    @cached_property
    def needles(self) -> list[bytes]:
        needles = {needle for names in self.names for needle in names.needles}
        return [needle.encode() for needle in (*needles, overrides.MARKER_NEEDLE)]

    @cached_property
    def packages(self) -> dict[str, str]:
        return {address: package for address, package, _ in self.pins}

    @cached_property
    def _folders(self) -> dict[str, str]:
        return {address: folder for address, _, folder in self.pins}

    def follows_in(self, path: str) -> list[Follow]:
        return [f for f in self.follows if matches(f.glob, self._folders[f.pin], path)]

    def could_match(self, path: str, data: bytes) -> bool:
        haystack = data.lower() + path.lower().encode(errors="replace")
        return any(map(haystack.__contains__, self.needles))
