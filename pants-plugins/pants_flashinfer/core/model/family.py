"""A family: one package and the companions that must share its version."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from packaging.version import Version

from pants_flashinfer.core.base.versions import canonical_name


class Family(NamedTuple):
    package: str
    companions: tuple[str, ...] = ()
    # A regular expression for companions that come in a series.
    series: str = ""
    former_names: tuple[str, ...] = ()
    # What variables and keys call the package.
    aliases: tuple[str, ...] = ()
    # Other projects whose names start with the package's.
    namesakes: tuple[str, ...] = ()
    # How the generated variables start: `FLASHINFER` gives `FLASHINFER_VERSION`.
    prefixes: tuple[str, ...] = ()
    # Whether `ANYTHING_<alias>_VERSION` still means this package. It does not for `torch`:
    # think of `OPEN_CLIP_TORCH_VERSION`.
    distinctive: bool = False
    modules: tuple[str, ...] = ()
    repository: str = ""
    # Whether `1.2.dev20260730` is tagged `nightly-v1.2-20260730`.
    nightly_tags: bool = False
    # The environment variable that turns off the package's own check of its companions.
    check_off_variable: str = ""
    # Whether a command or a marker that names no package means this one.
    is_default: bool = False
    # The package's own index. Nightlies and each CUDA version have one below it.
    own_index: str = ""
    # Whether that is the user's mirror of it.
    is_mirrored: bool = False
    # How the names start of the members that are built for each CUDA version. Only those have a
    # suffix such as `+cu130`. With none named, any member may.
    cuda_builds: str = ""
    # Members that exist only for aarch64, and that only its build of the `cuda_builds` package
    # requires, with no marker.
    arm_only: tuple[str, ...] = ()
    # The first release that had companions.
    first_companions: Version | None = None
    # Members that have left PyPI for `own_index`, each with its last release there.
    last_on_pypi: tuple[tuple[str, Version], ...] = ()

    @classmethod
    def of_package(
        cls,
        package: str,
        companions: Iterable[str] = (),
        aliases: Sequence[str] = (),
        repository: str = "",
    ) -> Family:
        prefixes = (re.sub(r"\W", "_", name).upper() for name in (package, *aliases))
        return cls(
            canonical_name(package),
            tuple(map(canonical_name, companions)),
            aliases=tuple(aliases),
            prefixes=tuple(dict.fromkeys(prefixes)),
            repository=repository,
        )

    @property
    def member_pattern(self) -> str:
        """A regular expression for the normalized name of every member."""
        names = map(re.escape, (self.package, *self.companions, *self.former_names))
        return "|".join(filter(None, (*names, self.series)))

    def has(self, name: str) -> bool:
        return _has(self, name)

    def may_have_suffix(self, member: str) -> bool:
        return member.startswith(self.cuda_builds)

    def index_url(self, version: Version, cuda_tag: str = "") -> str:
        nightly = "nightly" if version.is_devrelease else ""
        return "/".join(filter(None, (self.own_index, nightly, cuda_tag)))

    def repos_setting(self, member: str, version: Version) -> str:
        """The line of `[python-repos]` that lets Pex and uv alike lock a member at this version.

        uv stops at the first index that has a name, so a member that PyPI also has needs its own
        page as a list of links. No other package can then come from there.
        """
        index = self.extra_index(member, version)
        if self.cuda_builds and self.may_have_suffix(member):
            return f'indexes.add = ["{index}"]'
        return f'find_links.add = ["{index}/{member}/"]'

    def extra_index(self, member: str, version: Version) -> str | None:
        """The index that a member needs at this version, or None if PyPI has it."""
        if not self.own_index or not self.has(member):
            return None
        if self.cuda_builds and self.may_have_suffix(member):
            return self.index_url(version, version.local or "cuNNN")
        has_left = version > dict(self.last_on_pypi).get(member, version)
        return self.index_url(version) if has_left or version.is_devrelease else None

    def tag(self, version: Version) -> str:
        if self.nightly_tags and len(str(version.dev)) == len("YYYYMMDD"):
            return f"nightly-v{version.base_version}-{version.dev}"
        return f"v{version.public}"


@lru_cache(maxsize=4096)
def _has(family: Family, name: str) -> bool:
    return bool(re.fullmatch(family.member_pattern, canonical_name(name)))
