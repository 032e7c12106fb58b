"""How versions, commits and requirements are spelled."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from packaging.version import InvalidVersion, Version

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.base.lazy import regex

if TYPE_CHECKING:
    from packaging.specifiers import SpecifierSet

# A public version inside other text. `packaging.version.VERSION_PATTERN` would also take `1`
# and `0.6.4-1`, which in a tag or a file name mean something else.
VERSION = (
    r"\d{1,9}(?:\.\d{1,9}){1,5}"
    r"(?:[-._]?(?:a|b|rc|RC)\.?\d{1,9})?(?:[-._]?post\d{1,9})?(?:[-._]?dev\d{1,14})?"
)
# The same, but never a part of a longer number: 0.6.1 is not in 0.6.12 or in 10.0.6.1.
WHOLE_VERSION = rf"(?<!\d)(?<!\d\.){VERSION}(?!\.?\d)"
NIGHTLY_TAG = r"nightly-v(\d+(?:\.\d+)+)-(\d{8})"
COMMIT = r"[0-9a-f]{7,40}"
SHORT_COMMIT = 7

_REQUIREMENT = regex(
    r"\s*(?P<name>[A-Za-z0-9][\w.-]*)(?:\s*\[(?P<extras>[^\]]*)\])?(?P<clause>[^;]*);?(?P<marker>.*)"
)
_DATE = regex(r"20\d\d[01]\d[0-3]\d(?:\d\d){0,3}")
_POETRY_RANGE = regex(r"([\^~])\s*(\d{1,9}(?:\.\d{1,9}){0,5})")
_CLAUSE = regex(r"\s*(?:===?|~=|!=|<=?|>=?)\s*(\S+?)(?:\.\*)?\s*")


@lru_cache(maxsize=4096)
def canonical_name(name: str) -> str:
    """PEP 503's. `packaging.utils` has it too, but takes 20 ms to load."""
    return re.sub(r"[-_.]+", "-", name).lower()


def _specifier_set(text: str) -> SpecifierSet:
    from packaging.specifiers import SpecifierSet  # A scan seldom needs it, and it is slow to load.

    return SpecifierSet(text)


@lru_cache(maxsize=4096)
def parse_version(text: str) -> Version | None:
    """The version that a number or a git tag spells."""
    if nightly := re.fullmatch(NIGHTLY_TAG, text):
        text = "{}.dev{}".format(*nightly.groups())
    try:
        return Version(text)
    except InvalidVersion:
        return None


def public(version: Version) -> Version:
    return Version(version.public)


@lru_cache(maxsize=4096)
def is_commit(text: str) -> bool:
    """Seven to forty hex digits are one, though `1234b12` is a valid version too. A date is not."""
    return bool(re.fullmatch(COMMIT, text)) and not _DATE.fullmatch(text)


def same_commit(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)


def parse_specifier(text: str) -> SpecifierSet | None:
    # packaging 21 takes any text after an operator, and later releases do not.
    clauses = [_CLAUSE.fullmatch(clause) for clause in text.split(",")]
    if not all(clause and parse_version(clause[1]) for clause in clauses):
        return None
    try:
        return _specifier_set(text)
    except ValueError:
        return None


def as_specifier(text: str) -> str:
    """A range in PEP 440's terms, from those or from Poetry's `^1.2` and `~1.2`."""
    poetry = _POETRY_RANGE.fullmatch(text)
    if not poetry:
        return text
    numbers = [int(number) for number in poetry[2].split(".")]
    last = len(numbers) - 1
    first_nonzero = next((index for index, number in enumerate(numbers) if number), last)
    fixed = first_nonzero if poetry[1] == "^" else min(1, last)
    return f">={poetry[2]},<{'.'.join(map(str, [*numbers[:fixed], numbers[fixed] + 1]))}"


def bound_text(text: str) -> str:
    """A bound as a specifier. A bare version is a minimum."""
    return f">={text}" if text[:1].isdigit() else as_specifier(text)


def parse_bound(text: str) -> SpecifierSet | None:
    return parse_specifier(bound_text(text))


def exact_version(specifier: SpecifierSet) -> Version | None:
    clauses = list(specifier)
    if len(clauses) == 1 and clauses[0].operator in ("==", "==="):
        return parse_version(clauses[0].version)
    return None


def admits(specifier: SpecifierSet, version: Version) -> bool:
    return specifier.contains(version, prereleases=True)


class Requirement(NamedTuple):
    """Equal for two spellings of one requirement.

    `packaging.requirements` is not used: in the release that Pants 2.17 pins, it is slow to load
    and logs a deprecation warning for each requirement.
    """

    name: str
    extras: frozenset[str]
    # Empty where it is not PEP 440's, as in the metadata of some old releases.
    specifier: SpecifierSet
    url: str
    marker: str


def split_requirement(text: str) -> re.Match[str] | None:
    """The `name`, `extras`, `clause` and `marker` of text that starts as a requirement does."""
    return _REQUIREMENT.match(text)


@lru_cache(maxsize=4096)
def parse_requirement(text: str) -> Requirement:
    parts = split_requirement(text)
    clause = parts["clause"].strip() if parts else ""
    if not parts or clause[:1] not in "(<>=!~@":
        raise PinError(f"`{text}` is not a valid requirement")
    return Requirement(
        canonical_name(parts["name"]),
        frozenset(map(canonical_name, re.findall(r"[\w.-]+", parts["extras"] or ""))),
        parse_specifier(clause.strip("() ")) or _specifier_set(""),
        clause[1:].strip() if clause.startswith("@") else "",
        re.sub(r"""[\s'"]""", "", parts["marker"]),
    )


def project_name(requirement: str) -> str:
    """The normalized name that a requirement starts with. Far cheaper than parsing it."""
    return canonical_name(re.split(r"[^\w.-]", requirement.strip(), maxsplit=1)[0])


def split_git_url(url: str) -> tuple[str, str]:
    """`git+https://host/repo.git@ref#egg=x` as its repository and its ref, which may be empty."""
    scheme, _, rest = url.partition("#")[0].partition("://")
    host, slash, path = rest.partition("/")
    path, _, ref = path.partition("@")
    return f"{scheme}://{host}{slash}{path}", ref


class Wanted(NamedTuple):
    """What a `version` field or `--to` asks for: a range, one version, or a git ref."""

    text: str
    specifier: SpecifierSet | None = None
    repository: str = ""
    ref: str = ""

    @classmethod
    def parse(cls, text: str) -> Wanted:
        text = text.strip()
        if text.startswith("git+"):
            repository, ref = split_git_url(text)
            if ref and not re.search(r"""[\s"'\\]""", text):
                return cls(text, repository=repository, ref=ref)
        elif is_commit(text):
            return cls(text, ref=text)
        elif version := parse_version(text):
            return cls.exactly(version)
        elif specifier := parse_specifier(text):
            return cls(text, specifier)
        raise PinError(
            f"`{text}` is not a version (0.6.4), a specifier (>=0.6,<0.7), a commit, or a git URL "
            "with a ref (git+https://host/repo.git@commit)"
        )

    @classmethod
    def exactly(cls, version: Version) -> Wanted:
        return cls(str(version), _specifier_set(f"=={version}"))

    @property
    def version(self) -> Version | None:
        return exact_version(self.specifier) if self.specifier else None


def is_version_text(text: str) -> bool:
    """Whether `text` is a version, a commit or a range, as a site may state it."""
    return is_commit(text) or bool(parse_version(text) or parse_bound(text))


def same_version(one: str, other: str) -> bool:
    """Whether two versions, commits or ranges are one, however each is spelled."""
    if is_commit(one) or is_commit(other):
        return is_commit(one) and is_commit(other) and same_commit(one, other)
    versions = parse_version(one), parse_version(other)
    if versions[0] and versions[1]:
        return public(versions[0]) == public(versions[1])
    return not any(versions) and parse_bound(one) == parse_bound(other)


def with_clause(requirement: str, clause: str) -> str:
    """A requirement with its name, extras and marker, and another specifier."""
    parts = split_requirement(requirement)
    if parts is None:
        return requirement
    return requirement[: parts.start("clause")] + clause + requirement[parts.end("clause") :]


def plain_git_url(url: str) -> str:
    """The repository of a git URL, without a ref, a query or a password."""
    from urllib.parse import urlsplit  # It is slow to load.

    parts = urlsplit(split_git_url(url.partition("?")[0])[0].removeprefix("git+"))
    user = "git@" if parts.username == "git" and not parts.password else ""
    return f"git+{parts.scheme}://{user}{parts.netloc.rpartition('@')[2]}{parts.path}"
