"""Rule 3 for keys and values: whether anything shows that a version is used.

The keys above a statement can make it unclear. They never hide it.
"""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum

from pants_flashinfer.core.base.lazy import regex
from pants_flashinfer.core.base.source import Text
from pants_flashinfer.core.sites import reasons
from pants_flashinfer.core.sites.meaning import vocabulary
from pants_flashinfer.core.sites.meaning.vocabulary import words
from pants_flashinfer.core.sites.statement import Kind, Statement, cleared

# The keys that lead to a value, outermost first. A call's arguments are under `function()`, and
# the items of a dict in a program are under `{}`.
Keys = tuple[str, ...]
DICT = "{}"

_TIMESTAMP = regex(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d")
_STARTS_LIKE_A_VERSION = regex(r"v?\d+\.\d")
# What image builders call the packages that they install.
_INSTALLS = regex(r"(?<!un)install\w*\(\)|(?:pip|python|uv)_(?:packages|install)|^pip$")


class Document(Enum):
    MANIFEST = "a manifest, a CI file or a build file: some tool acts on its keys"
    PROGRAM = "code: its variables and arguments are used"
    DATA = "a data file of no known kind"
    OTHER_ECOSYSTEM = "the manifest of a language or a tool with packages of its own"


def is_call(key: str) -> bool:
    return key.endswith("()")


def is_installed(keys: Keys) -> bool:
    """Whether the strings under `keys` are handed to an installer or an image builder."""
    return bool(keys) and bool(_INSTALLS.search(keys[-1]))


def lists_dependencies(keys: Keys) -> bool:
    return any(not vocabulary.DEPENDENCIES.isdisjoint(words(key)) for key in keys)


def is_record(table: Mapping[str, object], keys: Keys, document: Document) -> bool:
    """Whether a mapping looks like the record of a measurement or of a past run."""
    if document is Document.MANIFEST or lists_dependencies(keys):
        return False  # Its keys are labels of jobs or extras.
    return any(
        (isinstance(value, Text) and _TIMESTAMP.match(value.value))
        or (not key.isupper() and not vocabulary.MEASURED.isdisjoint(words(key)))
        for key, value in table.items()
    )


def weigh_key(found: list[Statement], keys: Keys, document: Document) -> list[Statement]:
    """`found` is the value of the last of `keys`, whose name means the package or its version."""
    *above, key = keys
    if document is Document.OTHER_ECOSYSTEM and not key.isupper():
        return [cleared(each.text, reasons.ANOTHER_ECOSYSTEM) for each in found]
    found = weigh_keys_above(found, tuple(above), document)
    if document is Document.DATA:
        is_used = key.isupper() and any(name.lower() in vocabulary.VARIABLES for name in above)
    elif document is Document.PROGRAM and above[-1:] == [DICT]:
        has_versions = any("versions" in words(name) for name in above)
        is_used = key.isupper() or has_versions or lists_dependencies(tuple(above))
    else:
        is_used = True
    return found if is_used else [each.doubted(reasons.BARE_KEY) for each in found]


def weigh_keys_above(
    found: list[Statement], keys: Keys, document: Document, is_command: bool = False
) -> list[Statement]:
    """`found` stands under `keys`, which may say that it is not in use.

    The key of a list of requirements is its own name. The key of a command is only a label.
    """
    names = [key for key in keys if key != DICT and not is_call(key)]
    for index, name in enumerate(names):
        if lists_dependencies((name,)):
            # What follows is the label of an extra or a group, which a person may choose freely.
            names = names[: index + 1]
            break
    if document is Document.MANIFEST:
        # So is the name of a job or a target.
        names = [name for name in names if name in ("exclude", "ignore", "choices", "enum")]
    if names and not is_command and vocabulary.means_other_releases(names[-1]):
        reason = reasons.ANOTHER_RELEASE.about(names[-1])
        return [cleared(each.text, reason) for each in found]
    for name in names:
        if _STARTS_LIKE_A_VERSION.match(name) or not vocabulary.NOT_INSTALLED.isdisjoint(
            words(name)
        ):
            doubt = reasons.DOUBTFUL_KEY.about(name)
            return [each.doubted(doubt) for each in found if each.kind is not Kind.BOUND]
    return found
