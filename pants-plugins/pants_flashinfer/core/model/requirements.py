"""The requirements that a pin's `version` stands for."""

from __future__ import annotations

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.base.versions import Wanted
from pants_flashinfer.core.model.family import Family
from pants_flashinfer.core.model.project import Pin


def git_url(family: Family, wanted: Wanted) -> str:
    if wanted.repository:
        return wanted.text
    if not family.repository:
        raise PinError(
            f"the repository of {family.package} is not known. Give the commit as a git URL "
            "(git+https://host/repo.git@commit), or set `repository`"
        )
    return f"git+{family.repository}@{wanted.ref}"


def generated_requirements(pin: Pin, wanted: Wanted) -> dict[str, str]:
    """Each member's requirement. A commit has no published companions, so it gets none."""
    package = pin.family.package
    named = f"{package}[{','.join(pin.extras)}]" if pin.extras else package
    if wanted.ref:
        return {package: f"{named} @ {git_url(pin.family, wanted)}"}
    requirements = {}
    built_for_cuda = list(filter(pin.family.may_have_suffix, pin.companions))
    suffixed = built_for_cuda if built_for_cuda and pin.family.cuda_builds else [package]
    for member in package, *pin.companions:
        specifier = str(wanted.specifier)
        if wanted.version and member not in suffixed:
            specifier = f"=={wanted.version.public}"
        requirements[member] = (named if member == package else member) + specifier
        if member in pin.family.arm_only:
            requirements[member] += '; platform_machine == "aarch64"'
    return requirements
