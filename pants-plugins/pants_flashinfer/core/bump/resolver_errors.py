"""Turns a resolver's failure into its cause."""

from __future__ import annotations

import re
from collections.abc import Sequence

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.base.versions import exact_version, parse_requirement, project_name
from pants_flashinfer.core.model.family import Family

# As pip, Pex and uv word it. uv wraps its lines.
_NOT_FOUND = re.compile(
    r"(?:No matching distribution found for|satisfies the requirement|there is no version of) "
    r"([\w.-]+)|([\w.-]+) was not found in the"
)
_LINES_SHOWN = 25


def missing_member(output: str, family: Family, requirements: Sequence[str]) -> PinError | None:
    """The error for one of `requirements` that no index has, if that is why the resolver failed."""
    names = {project_name("".join(match)) for match in _NOT_FOUND.findall(" ".join(output.split()))}
    for text in requirements:
        name, version = project_name(text), exact_version(parse_requirement(text).specifier)
        if name not in names or version is None:
            continue
        if index := family.extra_index(name, version):
            remedy = f"If it exists, it is at {index}: add that to `[python-repos].indexes`."
        else:
            remedy = (
                "Check the version, and that it supports the resolve's interpreter constraints."
            )
        if name != family.package:
            if version < (family.first_companions or version):
                remedy = f"It was first published at {family.first_companions}."
            remedy += " To go without it, drop it from `companions` and the requirements."
        return PinError(f"{name} {version} is not published on the configured indexes. {remedy}")
    return None


def resolver_failed(output: str, resolve: str) -> str:
    lines = [line for line in output.splitlines() if line.strip() and "keep-sandboxes" not in line]
    shown = "\n".join(f"  {line[:400]}" for line in lines[-_LINES_SHOWN:])
    return f"the resolver could not lock the resolve `{resolve}`:\n{shown}"
