"""Decides whether a name (of a variable, a key or a repository) means the package."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from enum import Enum
from functools import lru_cache

from pants_flashinfer.core.base.lazy import once_per_file, regex
from pants_flashinfer.core.base.source import positions_of
from pants_flashinfer.core.base.versions import canonical_name
from pants_flashinfer.core.model.family import Family
from pants_flashinfer.core.sites.meaning import vocabulary
from pants_flashinfer.core.sites.meaning.vocabulary import words


class Role(Enum):
    """What a name that means the package says that its value is."""

    PACKAGE = "the package itself, as a key"
    VERSION = "its version"
    REF = "a git ref of it"
    DIGEST = "a hash of its files"
    REPOSITORY = "where its source is"


class Subject(Enum):
    """Whose version a name says that it has."""

    OURS = "the package's, as in FLASHINFER_VERSION"
    PERHAPS_OURS = "the package's or not, as in FLASHINFER_AOT_VERSION"
    ANOTHER_RELEASE = "a limit or a past version, as in MIN_FLASHINFER_VERSION"
    ANOTHER_THING = "something else's, as in AUDIOKIT_VERSION"
    ANYBODYS = "it does not say, as in `version` or `default`"
    UNKNOWN = "it may not be a version's name at all, as in KERNELS"


STATES_VERSION = (Role.PACKAGE, Role.VERSION, Role.REF)
# The first role that has a word in the name wins.
_ROLES = {
    Role.DIGEST: vocabulary.DIGEST,
    Role.REF: vocabulary.REF,
    Role.VERSION: vocabulary.VERSION,
    Role.REPOSITORY: vocabulary.REPOSITORY,
}
_MOST_WORDS_IN_A_PACKAGE_NAME = 6
_MOST_LOCAL_VARIABLES = 20
_LONGEST_LINE = 1000
# `FI` can be short for anything.
_LONGEST_ABBREVIATION = 2
# In a string, a name that follows one of these starts a word.
ESCAPED_SPACES = ("\\n", "\\t")

# `$X`, `${X}`, `$(X)`, `{X}`, `{{ X }}`, `${{ env.X }}`, `$env:X` and `%X%`.
_VARIABLE = r"(?:\$\{\{ ?|\{\{ ?|\$[{(]?|[{%])(?:\w+[.:])*?(?P<variable>[A-Za-z_]\w*)\b(?!\.\w)"
_COMMENT_LINE = r"^[ \t]*#.*"
_VERSIONED_BY_VARIABLE = regex(
    rf"(?m){_COMMENT_LINE}|(?<![\w.-])(?P<package>[A-Za-z][\w.-]{{0,100}})"
    rf"""(?:\[[\w, -]{{0,100}}\])?==["']?{_VARIABLE}"""
)
_EQUALS_VARIABLE = regex(r"""==["']?[${%]""")
_VARIABLES = regex(_VARIABLE)
_COULD_USE_VERSION = [
    regex(each)
    for each in ("c(?:lone|heckout)", "download", "archive", r"\.(?:whl|tar)", "@v?[${]")
]


def repository_key(url: str) -> str:
    """`host/owner/name` for any spelling of a repository's URL."""
    path = re.sub(r"^(?:[\w+]+://)?(?:[^/@]*@)?(?:www\.)?", "", url.lower()).replace(":", "/")
    return path.rstrip("/").removesuffix(".git")


def _squashed(name: str) -> str:
    return "".join(words(name))


class Names:
    def __init__(self, family: Family) -> None:
        self.family = family
        spellings = (family.package, *family.companions, *family.former_names, *family.aliases)
        self._spellings = set(map(_squashed, spellings))
        self._namesakes = set(map(_squashed, family.namesakes))
        self.alias_pattern = "|".join(
            "[-_. ]?".join(words(name)) for name in sorted(spellings, key=len, reverse=True)
        )
        self._member = regex(family.member_pattern)
        # Every spelling holds one of these, so a file that has none is passed over.
        longest = {max(words(name), key=len) for name in spellings if words(name)}
        roots = {max(words(name), key=len) for name in (family.package, *family.aliases)}
        roots |= {word for word in longest if not any(root in word for root in roots)}
        self.needles = {root for root in roots if not any(r != root and r in root for r in roots)}
        self.upstream = repository_key(family.repository)
        # A part of a file that has none of these, in lower case, is not about the package.
        self.clues = {*self.needles, self.upstream.rpartition("/")[2]} - {""}
        # Variables that one file uses for this version: for certain, and perhaps.
        self.local: frozenset[str] = frozenset()
        self.perhaps_local: frozenset[str] = frozenset()
        self._known_role = lru_cache(maxsize=8192)(self._role)
        self._known_subject = lru_cache(maxsize=8192)(self._subject)

    def within(self, text: str) -> Names:
        """These names, plus the variables that `text` uses for this package's version."""
        ours, theirs = set[str](), set[str]()
        for use in _uses(text):
            (ours if self.member(use["package"]) else theirs).add(use["variable"])
        perhaps = ours | (set(self._variables_in_downloads(text)) - theirs)
        if not perhaps:
            return self
        names = object.__new__(Names)
        vars(names).update(vars(self))
        names.perhaps_local = frozenset(sorted(perhaps)[:_MOST_LOCAL_VARIABLES])
        names.clues = self.clues.union(map(str.lower, names.perhaps_local))
        names.local = frozenset(
            variable
            for variable in names.perhaps_local & ours - theirs
            if vocabulary.DOUBTFUL.isdisjoint(words(variable))
            and len(re.findall(rf"""\b{variable}[ :?=]{{1,4}}["']?v?\d""", text)) <= 1
        )
        return names

    def variable_uses(self, text: str) -> Iterator[tuple[str, str, int]]:
        """Each member that `text` requires at a variable's version, the variable, and where."""
        for use in _uses(text):
            if member := self.member(use["package"]):
                yield member, use["variable"], use.start()

    def _variables_in_downloads(self, text: str) -> Iterator[str]:
        for line in downloads_with_variables(text):
            if self.mentioned_in(line):
                yield from _VARIABLES.findall(line)

    def mentions(self, text: str, followed_by: str = "") -> Iterator[tuple[int, int]]:
        """Where `text` names the package. `torch` is not named in `torchvision`.

        `followed_by` is a pattern for what must come after the name, in lower case.
        """
        lower = _lower(text) if len(text) > _LONGEST_LINE else text.lower()
        if not any(map(lower.__contains__, self.needles)):
            return
        for match in _spelled(self.alias_pattern, followed_by).finditer(lower):
            start, end = match.span()
            # PyTorch is `torch`, and Python's packages are often called so.
            start -= len("py") if lower.endswith("py", 0, start) else 0
            if self.family.distinctive or (_is_word_edge(text, start) and _is_word_edge(text, end)):
                yield start, end

    def needle_positions(self, text: str) -> Iterator[int]:
        """Where each mention is, among places that only look like one."""
        return (at for needle in self.needles for at in positions_of(needle, _lower(text)))

    def mentioned_in(self, text: str) -> bool:
        """Whether `text` names the package, or a variable that has its version."""
        if self.local and any(name in text for name in self.local):
            return True
        lower = _lower(text) if len(text) > _LONGEST_LINE else text.lower()
        return any(map(lower.__contains__, self.needles)) and any(self.mentions(text))

    def member(self, name: str) -> str:
        """The family member that a distribution name means, or nothing."""
        name = canonical_name(name)
        return name if self._member.fullmatch(name) else ""

    def is_upstream(self, url: str) -> bool:
        if variable := re.fullmatch(r"\$[{(]?(\w+)[})]?", url):
            return self.role(variable[1]) is Role.REPOSITORY
        key = repository_key(url)
        return bool(self.upstream) and self.upstream in (key, f"github.com/{key}")

    def is_own_host(self, url: str) -> bool:
        """Whether a URL is below the package's repository, or on a domain named after it."""
        key = repository_key(url)
        homes = self.upstream, repository_key(self.family.own_index)
        if any(home and key.startswith(f"{home}/") for home in homes):
            return True
        labels = key.partition("/")[0].split(".")
        return "://" in url and len(labels) > 1 and _squashed(labels[-2]) in self._spellings

    def role(self, name: str) -> Role | None:
        return self._known_role(name) or (Role.VERSION if name in self.local else None)

    def subject(self, name: str) -> Subject:
        if name in self.local:
            return Subject.OURS
        subject = self._known_subject(name)
        if name in self.perhaps_local and subject not in (Subject.OURS, Subject.ANOTHER_RELEASE):
            return Subject.PERHAPS_OURS
        return subject

    def is_local(self, variable: str) -> bool:
        """Whether this file puts the variable into a requirement on the package."""
        return any(words(variable) == words(name) for name in self.perhaps_local)

    def is_prefixed(self, name: str) -> bool:
        """Whether a name that has a role starts with a word of unknown meaning."""
        around = _around(words(name), self._spellings)
        return around is not None and not vocabulary.PLAIN.issuperset(around[0])

    def _role(self, name: str) -> Role | None:
        around = _around(words(name), self._spellings)
        if around is None:
            return None
        before, after = around
        role = next((r for r, known in _ROLES.items() if known & {*before, *after}), Role.PACKAGE)
        if role is Role.DIGEST:
            return Role.REF if "commit" in after or "git" in after else role
        if role is Role.PACKAGE:
            return None if before or after else role
        if not vocabulary.PLAIN.issuperset(after) or not vocabulary.DOUBTFUL.isdisjoint(before):
            return None
        # One word can be a project's name. More describe a feature, unless they are a domain.
        strange = sum(word not in vocabulary.PLAIN for word in before)
        allowed = (len(before) if "." in name else 1) if self.family.distinctive else 0
        return role if strange <= allowed else None

    def _subject(self, name: str) -> Subject:
        parts = words(name)
        if self._known_role(name) in STATES_VERSION:
            return Subject.OURS
        if _around(parts, self._namesakes):
            return Subject.ANOTHER_THING
        is_named = any(self.mentions(name))
        is_version = not (vocabulary.VERSION | vocabulary.REF).isdisjoint(parts)
        if not vocabulary.ANOTHER_RELEASE.isdisjoint(parts) and (is_named or is_version):
            return Subject.ANOTHER_RELEASE
        if vocabulary.means_other_releases(name):
            return Subject.ANOTHER_RELEASE
        if is_named:
            return Subject.PERHAPS_OURS
        if name == "__version__":
            return Subject.ANOTHER_THING
        strange = set(parts) - vocabulary.PLAIN - vocabulary.DOUBTFUL
        if not strange:
            return Subject.ANYBODYS
        if is_version and max(map(len, strange)) > _LONGEST_ABBREVIATION:
            return Subject.ANOTHER_THING
        return Subject.UNKNOWN


@once_per_file
def _lower(text: str) -> str:
    return text.lower()


@lru_cache(maxsize=256)
def _spelled(alias_pattern: str, followed_by: str) -> re.Pattern[str]:
    return re.compile(f"(?:{alias_pattern})(?={followed_by})")


def _lines_at(text: str, positions: Iterable[int]) -> Iterator[tuple[int, int]]:
    """The start and end of each line that has one of `positions`, as far as they are near."""
    covered_to = -1
    for position in sorted(positions):
        if position > covered_to:
            first, last = max(0, position - _LONGEST_LINE), position + _LONGEST_LINE
            start, end = text.rfind("\n", first, position) + 1, text.find("\n", position, last)
            yield start or first, last if end < 0 else end
            covered_to = position + _LONGEST_LINE // 2 if end < 0 else end


@once_per_file
def _uses(text: str) -> list[re.Match[str]]:
    lines = _lines_at(text, (match.start() for match in _EQUALS_VARIABLE.finditer(text)))
    uses = (use for line in lines for use in _VERSIONED_BY_VARIABLE.finditer(text, *line))
    return [use for use in uses if use["package"]]


@once_per_file
def downloads_with_variables(text: str) -> list[str]:
    starts = (match.start() for word in _COULD_USE_VERSION for match in word.finditer(text))
    lines = (text[start:end] for start, end in _lines_at(text, starts))
    return [line for line in lines if "{" in line or "$" in line]


def _around(
    parts: tuple[str, ...], spellings: set[str]
) -> tuple[tuple[str, ...], tuple[str, ...]] | None:
    """The words before and after the first run of words that is one of `spellings`."""
    for start in range(len(parts)):
        for end in range(min(len(parts), start + _MOST_WORDS_IN_A_PACKAGE_NAME), start, -1):
            if "".join(parts[start:end]) in spellings:
                return parts[:start], parts[end:]
    return None


def _is_word_edge(text: str, at: int) -> bool:
    before, after = text[at - 1 : at], text[at : at + 1]
    if not (before.isalpha() and after.isalpha()):
        return True
    return (before.islower() and after.isupper()) or text.endswith(ESCAPED_SPACES, 0, at)


@lru_cache(maxsize=64)
def names_of(family: Family) -> Names:
    return Names(family)
