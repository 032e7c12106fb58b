"""Turns a resolver's failure into its cause."""

from __future__ import annotations

from collections.abc import Sequence

from packaging.version import Version

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.base.lazy import regex
from pants_flashinfer.core.base.versions import exact_version, parse_requirement, project_name
from pants_flashinfer.core.model.family import Family

# As pip, Pex and uv word them. uv wraps its lines.
_NOT_FOUND = regex(
    r"(?:No matching distribution found for|satisfies the requirement|there is no version of) "
    r"([\w.-]+)|([\w.-]+) was not found in the"
)
_REFUSED = regex(r"\b40[13]\b[ :]*(?:Unauthorized|Forbidden|Client Error|Error)")
_UNREACHABLE = regex(
    r"(?i)dns error|connection refused|failed to fetch|error sending request|max retries|"
    r"NewConnectionError|timed out|\b5\d\d (?:server error|service|bad gateway|internal)"
)
_ON_A_LATER_INDEX = "may be available on a subsequent index"
_LINES_SHOWN = 25
_LONGEST_LINE = 1000


def index_problem(output: str) -> str:
    """What is wrong with an index, as a sentence, if `output` shows that something is."""
    text = " ".join(output.split())
    if refused := _REFUSED.search(text):
        return f"an index refused the request ({refused[0]}). Check its credentials."
    if _UNREACHABLE.search(text):
        return "an index cannot be reached, so it is not known what is published."
    return ""


def refuse_index_problem(output: str) -> None:
    if problem := index_problem(output):
        raise PinError(f"{problem}\n{indented(output)}")


def is_missing(output: str, requirements: Sequence[str]) -> bool:
    """Whether the resolver failed because it found no release for one of `requirements`."""
    return not _missing(output).isdisjoint(map(project_name, requirements))


def _missing(output: str) -> set[str]:
    return {project_name("".join(match)) for match in _NOT_FOUND.findall(" ".join(output.split()))}


def unavailable(output: str, family: Family, requirements: Sequence[str]) -> str:
    """Why one of `requirements` could not be had, if that is why the resolver failed."""
    text = " ".join(output.split())
    names = _missing(output)
    for requirement in requirements:
        name = project_name(requirement)
        version = exact_version(parse_requirement(requirement).specifier)
        if name in names and version is not None:
            return _not_found(text, family, name, version)
    return ""


def _not_found(output: str, family: Family, name: str, version: Version) -> str:
    has_own_index = family.extra_index(name, version)
    setting = f"Add `{family.repos_setting(name, version)}` to `[python-repos]`."
    if _ON_A_LATER_INDEX in output:
        remedy = setting if has_own_index else "List the index that has it first."
        return (
            f"uv takes {name} only from the first index that has that name, and {version} is not "
            f"on that one. {remedy}"
        )
    if has_own_index:
        remedy = f"If it exists, it is on the package's own index. {setting}"
    else:
        remedy = "Check the version, and that it supports the resolve's interpreter constraints."
    if name != family.package and family.has(name):
        if version < (family.first_companions or version):
            remedy = f"It was first published at {family.first_companions}."
        remedy += " To go without it, drop it from `companions` and the requirements."
    return f"{name} {version} is not published on the configured indexes. {remedy}"


def indented(output: str) -> str:
    """The end of what a resolver said, to put below a sentence of ours."""
    lines = [line for line in output.splitlines() if line.strip() and "keep-sandboxes" not in line]
    return "\n".join(f"  {line[:_LONGEST_LINE]}" for line in lines[-_LINES_SHOWN:])
