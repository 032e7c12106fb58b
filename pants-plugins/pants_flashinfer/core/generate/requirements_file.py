"""A requirements file that installs a family with no other flag, under pip and uv alike."""

from __future__ import annotations

import re
from collections.abc import Sequence

from packaging.version import Version

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.model.family import Family
from pants_flashinfer.core.model.gpus import cuda_for
from pants_flashinfer.core.model.project import Locked, Output


def requirements_text(output: Output, pins: Sequence[Locked]) -> str:
    indexes: dict[str, None] = {}
    requirements = []
    for name in output.companions or ():
        if not any(locked.pin.family.has(name) for locked in pins):
            raise PinError(
                f"`companions` has {name}, which is not in the family of any of its pins"
            )
    for locked in pins:
        family = locked.pin.family
        tag = cuda_for(locked, output.cuda).tag if output.cuda else "".join(locked.cuda_tags[:1])
        for member in installed_members(output, locked):
            version = _version(locked, member, tag)
            requirements.append(_requirement(locked, member, version, tag))
            index = family.extra_index(member, version)
            if family.is_mirrored and member != family.package:
                index = index or family.index_url(version)
            if index and not locked.commit:
                indexes[f"--extra-index-url {index}"] = None
    return "".join(f"{line}\n" for line in (*indexes, *requirements))


def installed_members(output: Output, locked: Locked) -> list[str]:
    """The package, then each companion that is published for it. A lock need not have them."""
    family = locked.pin.family
    if locked.commit or locked.version < (family.first_companions or locked.version):
        return [family.package]
    if output.companions is not None:
        return [family.package, *filter(family.has, output.companions)]
    has_cuda = bool(output.cuda or locked.cuda_tags)
    published = (each for each in family.companions if has_cuda or not _is_per_cuda(family, each))
    return [family.package, *published]


def _is_per_cuda(family: Family, member: str) -> bool:
    return bool(family.cuda_builds) and family.may_have_suffix(member)


def _version(locked: Locked, member: str, tag: str) -> Version:
    if not _is_per_cuda(locked.pin.family, member):
        return next(
            (each.version for each in locked.members if each.name == member), locked.version
        )
    if not tag:
        raise PinError(f"{member} is built for each CUDA version, so set `cuda`")
    return Version(f"{locked.version}+{tag}")


def _requirement(locked: Locked, member: str, version: Version, tag: str) -> str:
    if member != locked.pin.family.package:
        return f"{member}=={version}"
    # The extras `cu12` and `cu13` go with the file's own CUDA version.
    extras = [tag[:-1] if tag and re.fullmatch(r"cu\d\d", e) else e for e in locked.pin.extras]
    named = f"{member}[{','.join(dict.fromkeys(extras))}]" if extras else member
    if locked.commit:
        return f"{named} @ {locked.members[0].repository}@{locked.commit}"
    return f"{named}=={version}"
