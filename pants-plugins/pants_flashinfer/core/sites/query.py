"""What a scan looks for."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from pants_flashinfer.core.base.globs import matches
from pants_flashinfer.core.base.versions import SHORT_COMMIT, is_commit, parse_version, project_name
from pants_flashinfer.core.model.family import Family
from pants_flashinfer.core.sites import markers
from pants_flashinfer.core.sites.meaning.names import Names, names_of

if TYPE_CHECKING:
    from pants_flashinfer.core.model.project import Locked, Pin, Project


class Follow(NamedTuple):
    pin: str
    glob: str
    pattern: str


class _PinPlace(NamedTuple):
    address: str
    package: str
    folder: str


class _Kept(NamedTuple):
    pin: str
    glob: str
    version: str


class Constraint(NamedTuple):
    """Where a requirement that Pants locks is written. It is no site."""

    path: str
    span: range
    package: str
    # The resolve that it feeds, if no pin of the package uses that one.
    unpinned_resolve: str


class _Fields(NamedTuple):
    families: tuple[Family, ...]
    pins: tuple[_PinPlace, ...] = ()
    follows: tuple[Follow, ...] = ()
    kept: tuple[_Kept, ...] = ()
    # Each package with a version or a commit that it is locked at, or that a bump is leaving.
    versions: tuple[tuple[str, str], ...] = ()
    constraints: tuple[Constraint, ...] = ()


class Query(_Fields):
    def __reduce__(self) -> tuple[type[Query], tuple[object, ...]]:
        """It is stored without what it has worked out."""
        return Query, tuple(self)

    @classmethod
    def of_project(cls, project: Project, upcoming: Iterable[Locked] = ()) -> Query:
        constraints = []
        for declared in project.requirements:
            pins = [pin for pin in project.pins if pin.family.has(project_name(declared.text))]
            is_pinned = any(pin.resolve == declared.resolve for pin in pins)
            unpinned = "" if is_pinned else declared.resolve
            for package in {pin.family.package for pin in pins}:
                path = declared.place.path
                constraints += [Constraint(path, s, package, unpinned) for s in declared.spans]
        query = cls.of(project.pins, [*project.locked.values(), *upcoming])
        return query._replace(constraints=tuple(constraints))

    @classmethod
    def of(cls, pins: Iterable[Pin], locked: Iterable[Locked] = ()) -> Query:
        pins = list(pins)
        families: dict[str, Family] = {}
        for pin in pins:
            known = families.setdefault(pin.family.package, pin.family)
            families[known.package] = known._replace(
                companions=tuple(dict.fromkeys((*known.companions, *pin.family.companions))),
                aliases=tuple(dict.fromkeys((*known.aliases, *pin.family.aliases))),
            )
        versions = {
            (each.pin.family.package, text)
            for each in locked
            for text in filter(None, (str(each.version), each.commit))
        }
        return cls(
            tuple(families.values()),
            tuple(_PinPlace(pin.address, pin.family.package, pin.directory) for pin in pins),
            tuple(Follow(pin.address, *follow) for pin in pins for follow in pin.follow),
            tuple(_Kept(pin.address, *kept) for pin in pins for kept in pin.keep),
            tuple(sorted(versions)),
        )

    @cached_property
    def names(self) -> list[Names]:
        return [names_of(family) for family in self.families]

    def names_of(self, package: str) -> Names:
        return next(names for names in self.names if names.family.package == package)

    @cached_property
    def needles(self) -> list[bytes]:
        needles = {needle for names in self.names for needle in names.needles}
        return [needle.encode() for needle in sorted((*needles, markers.NEEDLE))]

    @cached_property
    def packages(self) -> dict[str, str]:
        """The package of each pin."""
        return {pin.address: pin.package for pin in self.pins}

    @cached_property
    def _folders(self) -> dict[str, str]:
        return {pin.address: pin.folder for pin in self.pins}

    def follows_in(self, path: str) -> list[Follow]:
        if not self.follows:
            return []
        return [f for f in self.follows if matches(f.glob, self._folders[f.pin], path)]

    @cached_property
    def _constraints(self) -> dict[str, list[Constraint]]:
        by_path: dict[str, list[Constraint]] = {}
        for constraint in self.constraints:
            by_path.setdefault(constraint.path, []).append(constraint)
        return by_path

    def constraints_in(self, path: str) -> list[Constraint]:
        return self._constraints.get(path, [])

    def without_versions(self) -> Query:
        """The part that decides whether a file is read at all, which outlives a bump."""
        return Query(self.families, self.pins, self.follows)

    def versions_apart_from(self, other: Query) -> set[tuple[str, str]] | None:
        """The versions that only one of the two seeks, if no more than that is different."""

        def majors(query: Query) -> set[tuple[str, str]]:
            return {
                (p, text.partition(".")[0]) for p, text in query.versions if not is_commit(text)
            }

        if (majors(self), self.kept) != (majors(other), other.kept):
            return None
        return set(self.versions) ^ set(other.versions)

    def versions_of(self, package: str) -> list[str]:
        return [version for own, version in self.versions if own == package]

    def versions_in(self, path: str, package: str) -> list[str]:
        """The versions that are in view wherever they stand in a file that names the package."""
        kept = [
            each.version
            for each in self.kept
            if self.packages[each.pin] == package
            and matches(each.glob, self._folders[each.pin], path)
        ]
        return [*self.versions_of(package), *kept]

    @cached_property
    def telltales(self) -> list[tuple[str, str]]:
        """Each package with a text that is in view in any file which names it."""
        found = [(f.package, f.check_off_variable) for f in self.families if f.check_off_variable]
        return found + [(p, text[:SHORT_COMMIT]) for p, text in self._sought if is_commit(text)]

    @cached_property
    def series(self) -> dict[str, set[str]]:
        """The packages that a version is sought of, by how it starts: `0.6` for 0.6.4."""
        found: dict[str, set[str]] = {}
        for package, text in self._sought:
            if version := parse_version(text):
                found.setdefault(f"{version.major}.{version.minor}", set()).add(package)
        return found

    @property
    def _sought(self) -> list[tuple[str, str]]:
        return [*self.versions, *((self.packages[each.pin], each.version) for each in self.kept)]

    def could_match(self, path: str, data: bytes) -> bool:
        lower, name = data.lower(), path.lower().encode(errors="replace")
        for needle in self.needles:  # noqa: SIM110 (This runs for every file, and `any` is slower.)
            if needle in lower or needle in name:
                return True
        return False
