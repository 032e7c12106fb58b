"""`flashinfer_pin` and `package_pin`."""

from __future__ import annotations

import posixpath
import re

from pants_flashinfer.core.base.findings import PinError, has_credentials
from pants_flashinfer.core.base.lazy import regex
from pants_flashinfer.core.base.versions import Wanted, canonical_name, is_version_text
from pants_flashinfer.core.declarations.settings import Settings
from pants_flashinfer.core.declarations.target import DeclaredTarget
from pants_flashinfer.core.locks.bans import parse_ban
from pants_flashinfer.core.locks.platforms import parse_platform
from pants_flashinfer.core.model.family import Family
from pants_flashinfer.core.model.flashinfer import FLASHINFER
from pants_flashinfer.core.model.project import Pin
from pants_flashinfer.core.model.requirements import git_url
from pants_flashinfer.core.sites.patterns import compile_pattern

_PLAIN_NAME = regex(r"[A-Za-z]([A-Za-z0-9._-]*[A-Za-z0-9])?")


def make_pin(target: DeclaredTarget, settings: Settings) -> Pin:
    family = _with_mirror(target, family_of(target))
    lockfile, extra = _lockfile(target), canonical_name(target.fields.get("extra") or "")
    resolve = f"{lockfile}[{extra}]" if lockfile else _resolve(target, settings)
    _check_rules(target)
    return Pin(
        address=target.address,
        place=target.place,
        family=family,
        resolve=resolve,
        lock_path=lockfile or settings.lock_path(resolve),
        is_uv_project=bool(lockfile),
        extra=extra,
        in_default_resolve=resolve == settings.default_resolve,
        version=_version(target, family),
        extras=_names(target, "extras"),
        companions=_companions(target, family),
        exclude=target.strings("exclude"),
        follow=target.pairs("follow"),
        keep=target.pairs("keep"),
        platforms=target.strings("platforms"),
        banned=tuple((target.fields.get("banned") or {}).items()),
    )


def family_of(target: DeclaredTarget) -> Family:
    if target.alias == "flashinfer_pin":
        return FLASHINFER
    [package] = _names(target, "package")
    if canonical_name(package) == FLASHINFER.package:
        return FLASHINFER
    repository = target.fields.get("repository") or ""
    companions, aliases = _names(target, "companions"), _names(target, "aliases")
    return Family.of_package(package, companions, aliases, repository)


def _with_mirror(target: DeclaredTarget, family: Family) -> Family:
    index = target.fields.get("index")
    if index is None:
        return family
    with target.checking("index"):
        if not re.fullmatch(r"(?:https?|file)://[^\s'\"`$\\#]+", index):
            raise PinError(f"`{index}` is not a URL such as https://mirror.example.invalid/whl")
        if has_credentials(index):
            raise PinError(
                "it has credentials or a query, and would be written to generated files. Give the "
                "plain URL, and pass credentials to the installer, as in `~/.netrc`"
            )
    return family._replace(own_index=index.rstrip("/"), is_mirrored=True)


def _resolve(target: DeclaredTarget, settings: Settings) -> str:
    resolve: str = target.fields.get("resolve") or settings.default_resolve
    with target.checking("resolve"):
        if resolve not in settings.resolves:
            known = ", ".join(settings.resolves)
            raise PinError(f"`{resolve}` is not in `[python].resolves`. Choose from {known}")
    return resolve


def _lockfile(target: DeclaredTarget) -> str:
    """The path of the project's own lock, or nothing."""
    given = target.fields.get("lockfile")
    if given is None:
        with target.checking("extra"):
            if target.fields.get("extra"):
                raise PinError("it needs `lockfile`. For the package's own extras, use `extras`")
        return ""
    folder = "" if given.startswith("//") else posixpath.dirname(target.place.path)
    path = posixpath.normpath(posixpath.join(folder, given.removeprefix("//")))
    with target.checking("lockfile"):
        if posixpath.basename(path) != "uv.lock" or path.startswith(("/", "..")):
            raise PinError(f"`{given}` is not a `uv.lock` inside the build root")
        for name in "version", "extras":
            if target.fields.get(name):
                raise PinError(f"the project's manifest decides, so remove `{name}`")
    return path


def _names(target: DeclaredTarget, field_name: str) -> tuple[str, ...]:
    names = target.strings(field_name)
    with target.checking(field_name):
        for name in names:
            if not _PLAIN_NAME.fullmatch(name):
                raise PinError(f"`{name}` is not a plain name, such as apache-tvm-ffi")
    return names


def _version(target: DeclaredTarget, family: Family) -> Wanted | None:
    text = target.fields.get("version")
    if text is None:
        return None
    with target.checking("version"):
        wanted = Wanted.parse(text)
        if wanted.ref:
            git_url(family, wanted)
    return wanted


def _companions(target: DeclaredTarget, family: Family) -> tuple[str, ...]:
    names = _names(target, "companions")
    with target.checking("companions"):
        for name in names:
            if not family.has(name):
                known = ", ".join(family.companions)
                raise PinError(f"`{name}` is not a companion. Choose from {known}")
    normalized = dict.fromkeys(map(canonical_name, names))
    return tuple(name for name in normalized if name != family.package)


def _check_rules(target: DeclaredTarget) -> None:
    with target.checking("follow"):
        for _, pattern in target.pairs("follow"):
            compile_pattern(pattern)
    with target.checking("keep"):
        for _, version in target.pairs("keep"):
            if not is_version_text(version):
                raise PinError(f"`{version}` is not a version, a commit or a range")
    with target.checking("platforms"):
        for platform in target.strings("platforms"):
            parse_platform(platform)
    with target.checking("banned"):
        for rule in target.fields.get("banned") or ():
            parse_ban(rule)
