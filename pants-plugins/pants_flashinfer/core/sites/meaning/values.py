"""Reads one live value: a requirement, a URL, an image name, or what a name is bound to."""

from __future__ import annotations

import re

from pants_flashinfer.core.base.source import Text
from pants_flashinfer.core.base.versions import (
    COMMIT,
    NIGHTLY_TAG,
    VERSION,
    is_commit,
    parse_specifier,
    split_git_url,
)
from pants_flashinfer.core.sites.meaning.names import Names, Role, words
from pants_flashinfer.core.sites.statement import BESIDE_HASH, Form, Kind, Statement

_LOCAL = r"(?:\+|%2[Bb])(?P<local>(?:\$\{[^}]{0,80}\}|[\w.${}])+)"
_TAG = rf"(?:v{VERSION}|{NIGHTLY_TAG})"
_REF = re.compile(rf"{_TAG}|{COMMIT}")
_REQUIREMENT = re.compile(r"\s*(?P<name>[A-Za-z0-9][\w.-]*)(?:\s*\[[^\]]*\])?(?P<clause>[^;]*)")
_EXACT = re.compile(rf"(?:===?\s*v?|@)(?P<version>{VERSION})(?:{_LOCAL})?")
_VALUE = re.compile(rf"(?P<tag>{_TAG})|(?:==\s*|v)?(?P<version>{VERSION})(?:{_LOCAL})?")
_DEFAULTED = re.compile(
    r"\$\{(?P<name>\w+):?[-=](?P<shell>[^{}]{1,200})\}"
    r"|\$\{\{[^{}]{0,200}\|\|\s*'(?P<actions>[^']{1,200})'\s*\}\}"
)
_WHEEL = re.compile(
    rf"(?<![\w.-])(?P<name>[A-Za-z][\w.-]{{0,80}}?)-(?P<version>{VERSION})(?:{_LOCAL})?"
    r"(?:-(?P<tags>[\w.${}()*-]{1,200})\.whl|\.tar\.gz)"
)
# Suffixes and wheel tags that every release is published with.
_USUAL_LOCAL = re.compile(r"cu\d+|cpu|(?:cu)?\$.*")
_USUAL_TAGS = re.compile(r"py3-none-any|cp\d+-abi3-manylinux.*")
_DIGEST = re.compile(r"(?<![0-9a-f])[0-9a-f]{56,128}(?![0-9a-f])|sha(?:256|512)(?:sum\b|[=:-]\w)")
# As in `FLASHINFER_PYTHON_VERSION=3.12`.
_PYTHONS_OWN = re.compile(r"3\.\d\d?(?:\.\d+)?")
_IMAGE_WORDS = {"image", "container", "img", "base"}


def has_digest(text: str) -> bool:
    return bool(_DIGEST.search(text))


def requirement(text: Text, names: Names) -> list[Statement]:
    """The hits in `text`, if the whole of it is a requirement or the URL of one."""
    parts = _REQUIREMENT.match(text.value)
    member = names.member(parts["name"]) if parts else ""
    if not parts or not member or parts["clause"].startswith("/"):
        return [] if " " in text.value.strip() else url(text, names)
    clause = Text(parts["clause"].rstrip(), text.start + parts.start("clause"))
    hits = _clause(clause.stripped("() \t"), names)
    if member in names.family.former_names:
        hits = [hit.held(f"the package is now named {names.family.package}") for hit in hits]
    return [hit._replace(member=member, clause=clause) for hit in hits]


def _clause(clause: Text, names: Names) -> list[Statement]:
    if not clause.value:
        return [Statement(clause, Kind.UNVERSIONED)]
    if exact := _EXACT.fullmatch(clause.value):
        return [
            _build_specific(Statement(clause.group(exact, "version"), form=Form.RELEASE), exact)
        ]
    if clause.value.startswith("@"):
        location = clause.cut(1).stripped()
        return url(location, names) or _fork(location) or [Statement(location, Kind.UNVERSIONED)]
    if clause.value.startswith("==") and _DEFAULTED.match(clause.value, 2):
        return bound_to(Role.VERSION, clause.cut(2))
    return [Statement(clause, Kind.BOUND)] if parse_specifier(clause.value) else []


def _fork(location: Text) -> list[Statement]:
    ref = split_git_url(location.value)[1]
    if not location.value.startswith("git+") or not _REF.fullmatch(ref):
        return []
    hit = Statement(Text(ref, location.start + location.value.rindex(f"@{ref}") + 1), form=Form.REF)
    return [hit if is_commit(ref) else hit.held("it is a tag of another repository")]


def _build_specific(hit: Statement, parts: re.Match[str]) -> Statement:
    if parts["local"] and not _USUAL_LOCAL.fullmatch(parts["local"]):
        return hit.held(f"its +{parts['local']} names one particular build")
    return hit


def url(text: Text, names: Names) -> list[Statement]:
    """Refs in URLs that fetch the upstream repository, and versions in file names."""
    hits = []
    if names.upstream and "/" in text.value:
        owner_and_name = re.escape(names.upstream.partition("/")[2])
        fetches = (
            rf"(?i:[/:]{owner_and_name})(?:/releases/download/(?P<tag>{_TAG})/"
            rf"|(?:(?:\.git)?[@#]|/archive/(?:refs/tags/)?|/(?:tarball|zipball)/)"
            rf"(?P<ref>{_TAG}|{COMMIT})(?=\.tar|\.zip|[^\w.+-]|$))"
        )
        for match in re.finditer(fetches, text.value):
            name, form = ("tag", Form.TAG) if match["tag"] else ("ref", Form.REF)
            hits.append(Statement(text.group(match, name), form=form))
    for file in _WHEEL.finditer(text.value):
        if member := names.member(file["name"]):
            hit = Statement(text.group(file, "version"), form=Form.RELEASE, member=member)
            if file["tags"] and not _USUAL_TAGS.fullmatch(file["tags"]):
                hit = hit.held(f"the wheel's tag, {file['tags']}, names one particular build")
            hits.append(_build_specific(hit, file))
    why = BESIDE_HASH if hits and has_digest(text.value) else ""
    why = next((hit.note for hit in hits if hit.note), why)
    return [hit.held(why) for hit in hits] if why else hits


def image(text: Text, names: Names) -> list[Statement]:
    tagged = rf"(?i:{names.alias_pattern})[-_:.]?v?({VERSION})(?!\.?\d)"
    why = "it is in the tag of an image, which must be built or published first"
    return [Statement(version).held(why) for version in text.find(re.compile(tagged), 1)]


def binding(name: str, value: Text, names: Names) -> list[Statement]:
    """The hits in `value`, given that it is assigned to `name`."""
    role = names.role(name)
    if role and "py" in name.lower() and _PYTHONS_OWN.fullmatch(value.unquoted().value):
        return []
    if role in (Role.PACKAGE, Role.VERSION, Role.REF) and (hits := bound_to(role, value)):
        return [hit._replace(member=names.member(name)) for hit in hits]
    if _IMAGE_WORDS.intersection(words(name)) and ":" in value.value and " " not in value.value:
        return image(value, names)
    return []


def bound_to(role: Role, value: Text) -> list[Statement]:
    value = value.unquoted()
    if default := _DEFAULTED.fullmatch(value.value):
        value = value.group(default, "shell" if default["shell"] else "actions").unquoted()
    if is_commit(value.value) and (role is Role.REF or len(value.value) == 40):
        return [Statement(value, form=Form.REF)]
    if value.value in ("0.0", "0.0.0"):
        return []  # It stands for "not installed".
    parts = _VALUE.fullmatch(value.value)
    if parts and parts["tag"]:
        return [Statement(value, form=Form.REF)]
    # Under the package's bare name, 0.85 is more likely a measurement.
    if parts and (role is not Role.PACKAGE or parts["version"].count(".") > 1):
        form, clause = (Form.RELEASE, value) if role is Role.PACKAGE else (Form.VERSION, None)
        hit = Statement(value.group(parts, "version"), form=form, clause=clause)
        return [_build_specific(hit, parts)]
    if role is not Role.REF and parse_specifier(as_specifier(value.value)):
        return [Statement(value, Kind.BOUND, clause=value)]
    return [Statement(value, Kind.UNVERSIONED, clause=value)] if value.value == "*" else []


def defaults(text: Text, names: Names) -> list[Statement]:
    """`${FLASHINFER_VERSION:-0.6.4}`, wherever in `text` it stands."""
    return [
        hit
        for default in _DEFAULTED.finditer(text.value)
        if default["name"]
        for hit in binding(default["name"], text.group(default, "shell"), names)
    ]


def as_specifier(text: str) -> str:
    """A range in PEP 440's terms, from those or from Poetry's `^1.2` and `~1.2`."""
    poetry = re.fullmatch(r"([\^~])\s*(\d{1,9}(?:\.\d{1,9}){0,5})", text)
    if not poetry:
        return text
    numbers = [int(number) for number in poetry[2].split(".")]
    last = len(numbers) - 1
    first_nonzero = next((index for index, number in enumerate(numbers) if number), last)
    fixed = first_nonzero if poetry[1] == "^" else min(1, last)
    return f">={poetry[2]},<{'.'.join(map(str, [*numbers[:fixed], numbers[fixed] + 1]))}"
