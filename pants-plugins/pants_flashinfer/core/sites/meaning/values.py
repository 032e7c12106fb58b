"""Reads one live value: a requirement, a URL, an image name, or what a name is bound to."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pants_flashinfer.core.base.lazy import regex
from pants_flashinfer.core.base.source import Text
from pants_flashinfer.core.base.versions import (
    COMMIT,
    NIGHTLY_TAG,
    VERSION,
    is_commit,
    parse_bound,
    parse_specifier,
    split_git_url,
    split_requirement,
)
from pants_flashinfer.core.model.cuda import CUDA_TAG
from pants_flashinfer.core.sites import reasons
from pants_flashinfer.core.sites.meaning.names import STATES_VERSION, Names, Role
from pants_flashinfer.core.sites.meaning.vocabulary import words
from pants_flashinfer.core.sites.reasons import Reason
from pants_flashinfer.core.sites.statement import Form, Kind, Statement, cleared

_LOCAL = r"(?:\+|%2[Bb])(?P<local>(?:\$\{[^}]{0,80}\}|[\w.${}])+)"
_TAG = rf"(?:v{VERSION}|{NIGHTLY_TAG})"
_REF = regex(rf"{_TAG}|{COMMIT}")
_EXACT = regex(rf"(?:===?\s*v?|@)(?P<version>{VERSION})(?:{_LOCAL})?")
_VALUE = regex(rf"(?P<tag>{_TAG})|(?:==\s*|v)?(?P<version>{VERSION})(?:{_LOCAL})?")
_DEFAULTED = regex(
    r"\$\{(?P<name>\w+):?[-=](?P<shell>[^{}]{1,200})\}"
    r"|\$\{\{[^{}]{0,200}\|\|\s*'(?P<actions>[^']{1,200})'\s*\}\}"
)
_WHEEL = regex(
    rf"(?<![\w.-])(?P<name>[A-Za-z][\w.-]{{0,80}}?)-(?P<version>{VERSION})(?:{_LOCAL})?"
    r"(?:-(?P<tags>[\w.${}()*-]{1,200})\.whl|\.tar\.gz)"
)
_URL_START = regex(r"[a-z+]{2,20}://")
# Suffixes and wheel tags that every release is published with.
_USUAL_LOCAL = regex(rf"{CUDA_TAG}|cpu|(?:cu)?\$.*")
_USUAL_TAGS = regex(r"py3-none-any|cp\d+-abi3-manylinux.*")
# As in `FLASHINFER_PYTHON_VERSION=3.12`.
_PYTHONS_OWN = regex(r"3\.\d\d?(?:\.\d+)?")
_IMAGE_WORDS = {"image", "container", "img", "base"}
_NOT_INSTALLED = ("0.0", "0.0.0")
_FULL_COMMIT_LENGTH = 40


def requirement(text: Text, names: Names) -> list[Statement]:
    """What `text` states, if the whole of it is a requirement or the URL of one."""
    parts = split_requirement(text.value)
    member = names.member(parts["name"]) if parts else ""
    if not parts or not member or parts["clause"].startswith("/"):
        return [] if " " in text.value.strip() else url(text, names)
    clause = Text(parts["clause"].rstrip(), text.start + parts.start("clause"))
    found = _clause(clause.stripped("() \t"), names)
    if member in names.family.former_names:
        found = [each.held(reasons.RENAMED.about(names.family.package)) for each in found]
    return [each._replace(member=member, clause=clause) for each in found]


def _clause(clause: Text, names: Names) -> list[Statement]:
    if not clause.value:
        return [Statement(clause, reasons.NO_VERSION, Kind.UNVERSIONED)]
    if exact := _EXACT.fullmatch(clause.value):
        pin = Statement(clause.group(exact, "version"), reasons.REQUIREMENT, form=Form.RELEASE)
        return [_held_if_one_build(pin, exact)]
    if clause.value.startswith("@"):
        location = clause.cut(1).stripped()
        unversioned = Statement(location, reasons.REQUIREMENT, Kind.UNVERSIONED)
        return url(location, names) or _fork(location) or [unversioned]
    if clause.value.startswith("==") and _DEFAULTED.match(clause.value, 2):
        return bound_to(Role.VERSION, clause.cut(2), reasons.REQUIREMENT)
    if parse_specifier(clause.value):
        return [Statement(clause, reasons.REQUIREMENT, Kind.BOUND)]
    return []


def _fork(location: Text) -> list[Statement]:
    ref = split_git_url(location.value)[1]
    if not location.value.startswith("git+") or not _REF.fullmatch(ref):
        return []
    text = Text(ref, location.start + location.value.rindex(f"@{ref}") + 1)
    pin = Statement(text, reasons.REQUIREMENT, form=Form.REF)
    return [pin if is_commit(ref) else pin.held(reasons.OTHER_REPOSITORY)]


def _held_if_one_build(pin: Statement, parts: re.Match[str]) -> Statement:
    if parts["local"] and not _USUAL_LOCAL.fullmatch(parts["local"]):
        return pin.held(reasons.ONE_BUILD.about(f"+{parts['local']}"))
    return pin


def installed(word: Text, names: Names, can_float: bool = True) -> list[Statement]:
    """What one argument of an installer states, with a warning if it does not fix the version."""
    found = requirement(word, names)
    result = [
        each._replace(reason=reasons.INSTALLED) if each.kind is Kind.PIN else each for each in found
    ]
    reason = _why_it_floats(word, found, names) if can_float else None
    if reason:
        member = found[0].member if found else ""
        result.append(Statement(Text("", word.start), reason, Kind.FLOATING, member=member))
    return result


def _why_it_floats(word: Text, found: list[Statement], names: Names) -> Reason | None:
    if any(each.kind is Kind.BOUND for each in found):
        return reasons.ANY_IN_RANGE
    if any(each.reason is reasons.NO_VERSION for each in found):
        return reasons.NO_VERSION
    if "git+" in word.value:
        repository, ref = split_git_url(word.value[word.value.index("git+") :].strip())
        if names.is_upstream(repository) and is_branch(ref):
            return reasons.NO_REF
    return None


def is_branch(ref: str) -> bool:
    """Whether a git ref can move: it is no tag, no commit and no variable. Empty is HEAD."""
    return not (re.search(r"[${%]|\d\.\d", ref) or is_commit(ref))


def url(text: Text, names: Names) -> list[Statement]:
    """Refs in URLs that fetch the upstream repository, and versions in file names."""
    found = [*_refs_in_url(text, names), *_files_in_url(text, names)]
    if "#sha256=" in text.value:
        return [each.held(reasons.BESIDE_HASH) for each in found]
    return found


def _refs_in_url(text: Text, names: Names) -> Iterator[Statement]:
    if not names.upstream or "/" not in text.value:
        return
    owner_and_name = re.escape(names.upstream.partition("/")[2])
    release = rf"/releases/download/(?P<tag>{_TAG})/"
    before_ref = r"(?:\.git)?[@#]|/archive/(?:refs/tags/)?|/(?:tarball|zipball)/"
    ref = rf"(?:{before_ref})(?P<ref>{_TAG}|{COMMIT})(?=\.tar|\.zip|[^\w.+-]|$)"
    for match in re.finditer(rf"(?i:[/:]{owner_and_name})(?:{release}|{ref})", text.value):
        name, form = ("tag", Form.TAG) if match["tag"] else ("ref", Form.REF)
        yield Statement(text.group(match, name), reasons.DOWNLOADED, form=form)


def _files_in_url(text: Text, names: Names) -> Iterator[Statement]:
    for file in _WHEEL.finditer(text.value):
        member = names.member(file["name"])
        if not member:
            continue
        version = text.group(file, "version")
        pin = Statement(version, reasons.DOWNLOADED, form=Form.RELEASE, member=member)
        if file["tags"] and not _USUAL_TAGS.fullmatch(file["tags"]):
            pin = pin.held(reasons.ONE_BUILD.about(f"tag {file['tags']}"))
        pin = _held_if_one_build(pin, file)
        scheme = _URL_START.search(text.value, 0, file.start())
        is_own = scheme and names.is_own_host(text.value[scheme.start() : file.start()] + "file")
        yield pin if is_own else pin.doubted(reasons.OTHER_HOST)


def image(text: Text, names: Names) -> list[Statement]:
    """A version that follows the package's name inside an image's name or tag.

    The whole tag of an image that is named after the package is left out: `pytorch:23.10-py3`
    counts its own releases.
    """
    tagged = re.compile(rf"(?i:{names.alias_pattern})[-_.]?v?({VERSION})(?!\.?\d)")
    return [Statement(version, reasons.IMAGE_TAG, Kind.HELD) for version in text.find(tagged, 1)]


def binding(name: str, value: Text, names: Names) -> list[Statement]:
    """What `value` states, given that it is assigned to `name`."""
    role = names.role(name)
    if role and "py" in name.lower() and _PYTHONS_OWN.fullmatch(value.unquoted().value):
        return [cleared(value, reasons.ANOTHER_THING.about("Python"))]
    if role in STATES_VERSION and (found := bound_to(role, value, reasons.NAMED.about(name))):
        variable = "_".join(words(name))
        return [each._replace(member=names.member(name), variable=variable) for each in found]
    if _IMAGE_WORDS.intersection(words(name)) and ":" in value.value and " " not in value.value:
        return image(value, names)
    return []


def bound_to(role: Role, value: Text, reason: Reason) -> list[Statement]:
    """What `value` states, given that it is the package's version or ref."""
    value = value.unquoted()
    if default := _DEFAULTED.fullmatch(value.value):
        value = value.group(default, "shell" if default["shell"] else "actions").unquoted()
    if is_commit(value.value) and (role is Role.REF or len(value.value) == _FULL_COMMIT_LENGTH):
        return [Statement(value, reason, form=Form.REF)]
    if value.value in _NOT_INSTALLED:
        return []
    parts = _VALUE.fullmatch(value.value)
    if parts and parts["tag"]:
        return [Statement(value, reason, form=Form.REF)]
    # Under the package's bare name, 0.85 is more likely a measurement.
    if parts and (role is not Role.PACKAGE or parts["version"].count(".") > 1):
        form, clause = (Form.RELEASE, value) if role is Role.PACKAGE else (Form.VERSION, None)
        pin = Statement(value.group(parts, "version"), reason, form=form, clause=clause)
        return [_held_if_one_build(pin, parts)]
    if role is not Role.REF and not value.value[:1].isdigit() and parse_bound(value.value):
        return [Statement(value, reason, Kind.BOUND, clause=value)]
    return [Statement(value, reason, Kind.UNVERSIONED, clause=value)] if value.value == "*" else []


def defaults(text: Text, names: Names) -> list[Statement]:
    """`${FLASHINFER_VERSION:-0.6.4}`, wherever in `text` it stands."""
    return [
        each
        for default in _DEFAULTED.finditer(text.value)
        if default["name"]
        for each in binding(default["name"], text.group(default, "shell"), names)
    ]
