"""Decides whether a name (of a variable, a key or a repository) means the package."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterator
from enum import Enum
from functools import lru_cache

from packaging.utils import canonicalize_name

from pants_flashinfer.core.model.family import Family


class Role(Enum):
    """What a name says that its value is."""

    PACKAGE = "the package itself, as a key"
    VERSION = "its version"
    REF = "a git ref of it"
    DIGEST = "a hash of its files"
    REPOSITORY = "where its source is"


def _vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


# The first role that has a word in the name wins.
_ROLES = {
    Role.DIGEST: _vocabulary("sha256 sha512 sha256sum md5 checksum digest hash"),
    Role.REF: _vocabulary("ref tag rev revision commit branch sha"),
    Role.VERSION: _vocabulary("version ver pin release spec"),
    Role.REPOSITORY: _vocabulary("repo repository url remote"),
}
_NEUTRAL = _vocabulary(
    "arg build ci current default docker env expected git id llm locked package pinned pip pkg py "
    "pypi python source src str string target tarball upstream use wheel whl"
)
# A name with one of these is a floor, a ceiling or history, whatever else it says.
_ANOTHER_VERSION = _vocabulary(
    "after amd bad banned base baseline before below blocked broken buggy compat compatible "
    "deprecated earliest fake fallback first fix fixed from has highest incompatible introduced "
    "known last latest least legacy lowest max maximum min minimal minimum mock needs new newer "
    "next no not old older oldest prev previous required requires rocm since skip supported "
    "tested tuned unsupported until"
)
# The fewer words that say so of a whole list or table. `requires` and `legacy` do not.
_OTHER_VERSIONS = _vocabulary(
    "bad banned baseline blacklist blocked blocklist broken buggy changelog deprecated excluded "
    "fake history incompatible max maximum min minimum mock prev previous unsupported"
)
_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
_LONGEST_NAME = 200
_USED_AS_VERSION = re.compile(
    r"(?m)^[ \t]*#.*|(?<![\w.-])([A-Za-z][\w.-]{0,100})(?:\[[\w, -]{0,100}\])?==(?:\$[{(]?|\{)(\w+)"
)


@lru_cache(maxsize=8192)
def words(name: str) -> tuple[str, ...]:
    """`FlashInferVersion`, `flashinfer-version` and `FLASHINFER_VERSION` are all split up."""
    return tuple(word.lower() for word in _WORD.findall(name[:_LONGEST_NAME]))


def holds_other_versions(name: str) -> bool:
    return not _OTHER_VERSIONS.isdisjoint(words(name))


def repository_key(url: str) -> str:
    """`host/owner/name` for any spelling of a repository's URL."""
    path = re.sub(r"^(?:[\w+]+://)?(?:[^/@]*@)?(?:www\.)?", "", url.lower()).replace(":", "/")
    return path.rstrip("/").removesuffix(".git")


class Names:
    def __init__(self, family: Family) -> None:
        self.family = family
        spellings = (family.package, *family.companions, *family.former_names, *family.aliases)
        self._squashed = {"".join(words(name)) for name in spellings}
        self.alias_pattern = "|".join(
            "[-_. ]?".join(words(name)) for name in sorted(spellings, key=len, reverse=True)
        )
        self._alias = re.compile(self.alias_pattern)
        self._member = re.compile(family.member_pattern)
        # Every spelling holds one of these, so a file that has none is passed over.
        longest = {max(words(name), key=len) for name in spellings if words(name)}
        roots = {max(words(name), key=len) for name in (family.package, *family.aliases)}
        roots |= {word for word in longest if not any(root in word for root in roots)}
        self.needles = {root for root in roots if not any(r != root and r in root for r in roots)}
        self.upstream = repository_key(family.repository)
        self._local: frozenset[str] = frozenset()
        self._known_role = lru_cache(maxsize=8192)(self._role)

    def within(self, text: str) -> Names:
        """These names, plus any variable that `text` uses for this version and no other."""
        if "==$" not in text and "=={" not in text:
            return self
        ours, theirs = set[str](), set[str]()
        for package, variable in _USED_AS_VERSION.findall(text):
            (ours if self.member(package) else theirs).add(variable)
        names = copy.copy(self)
        names._local = frozenset(
            variable
            for variable in sorted(ours - theirs)[:20]
            if _ANOTHER_VERSION.isdisjoint(words(variable))
            and len(re.findall(rf"\b{variable}[ :?=]{{1,4}}[\"']?v?\d", text)) == 1
        )
        return names

    def mentioned_in(self, text: str) -> bool:
        lower = text.lower()
        if any(needle in lower for needle in self.needles) and self._alias.search(lower):
            return True
        return any(name in text for name in self._local)

    def positions_in(self, text: str) -> Iterator[int]:
        lower = text.lower()
        for needle in *self.needles, *map(str.lower, self._local):
            yield from (match.start() for match in re.finditer(re.escape(needle), lower))

    def member(self, name: str) -> str:
        """The family member that a distribution name means, or nothing."""
        name = canonicalize_name(name)
        return name if self._member.fullmatch(name) else ""

    def is_upstream(self, url: str) -> bool:
        if variable := re.fullmatch(r"\$[{(]?(\w+)[})]?", url):
            return self.role(variable[1]) is Role.REPOSITORY
        key = repository_key(url)
        return bool(self.upstream) and self.upstream in (key, f"github.com/{key}")

    def role(self, name: str) -> Role | None:
        return self._known_role(name) or (Role.VERSION if name in self._local else None)

    def _role(self, name: str) -> Role | None:
        parts = words(name)
        runs = [
            (start, end)
            for start in range(len(parts))
            for end in range(min(len(parts), start + 6), start, -1)
            if "".join(parts[start:end]) in self._squashed
        ]
        if not runs:
            return None
        before, after = parts[: runs[0][0]], parts[runs[0][1] :]
        role = next((r for r, known in _ROLES.items() if known & {*before, *after}), Role.PACKAGE)
        if role is Role.DIGEST:
            return Role.REF if "commit" in after or "git" in after else role
        if role is Role.PACKAGE:
            return None if before or after else role
        if not all(map(_is_plain, after)) or not _ANOTHER_VERSION.isdisjoint(before):
            return None
        # One word can be a project's name. More describe a feature, unless they are a domain.
        strange = sum(not _is_plain(word) for word in before)
        allowed = (len(before) if "." in name else 1) if self.family.distinctive else 0
        return role if strange <= allowed else None

    def is_prefixed(self, name: str) -> bool:
        """Whether a name that has a role starts with a word of unknown meaning."""
        prefix, *rest = self._alias.split(name.lower(), maxsplit=1)
        return bool(rest) and not all(map(_is_plain, words(prefix)))


def _is_plain(word: str) -> bool:
    return word in _NEUTRAL or any(word in known for known in _ROLES.values())


@lru_cache(maxsize=64)
def names_of(family: Family) -> Names:
    return Names(family)
