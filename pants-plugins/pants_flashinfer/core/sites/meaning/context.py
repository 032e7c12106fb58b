"""What the text right around a version says about it, in any language.

This is all that is known of a version that no reader has read.
"""

from __future__ import annotations

import re
from enum import Enum
from typing import NamedTuple

from pants_flashinfer.core.base.lazy import regex
from pants_flashinfer.core.sites import reasons
from pants_flashinfer.core.sites.meaning import prose
from pants_flashinfer.core.sites.meaning.names import ESCAPED_SPACES, Names, Role, Subject
from pants_flashinfer.core.sites.reasons import Reason


class Closeness(Enum):
    """How a version stands to the package's name."""

    REQUIRED = "in a requirement on it, or under a name that means its version"
    ATTACHED = "in one word, or under one name, with it"
    FREE = "under no name of its own"
    ANONYMOUS = "under a name such as `version`, which a line nearby may explain"
    APART = "under some other name"
    CLEARED = "something else's"
    NOT_LIVE = "in a message"


class Context(NamedTuple):
    closeness: Closeness
    reason: Reason | None = None


_GLUE = " \t\n\"'\\()[]{}"
_ESCAPED_SPACE = regex("|".join(map(re.escape, ESCAPED_SPACES)))
_NAME = r"(?<![\w.-])(?P<name>[A-Za-z_-][\w.-]*)"
_EXTRAS = r"(?:\[[\w, -]*\])?"
_REQUIREMENT = regex(rf"{_NAME}{_EXTRAS} ?\(?(?:===?|@) ?$")
_ANY_REQUIREMENT = regex(rf"""{_NAME}{_EXTRAS}(?:"(?===$)| ?\(?)(?:===?|@|[<>~!]=) ?$""")
_INSTALLED_VERSION = regex(r"""\b(\w+)\.__version__|version\(\\?["']([\w.-]+)""")
_TYPE = r"(?:: ?(?:str|Final\S*|String|string|&str) ?)?"
_WRAPPER = r"(?:(?:\w+\.)*(?:Version|parse|parse_version|str)\()?"
_ASSIGNED = regex(
    rf"""{_NAME}["'\])}}]*\s*{_TYPE}(?P<operator>[:?+]?=|:-?|=>|,|\(|>|\s)"""
    rf"""\s*{_WRAPPER}[\s"'\\\[(]*(?:==)?$"""
)
_ORDERING = regex(
    r"(?:[<>~]=|\s[<>]|(?<![=<>/\w-])[\w.\]-]+[<>]|,<|\^|\s-[gl][te]|VERSION_(?:LESS|GREATER)\w*)"
    rf"""\s*{_WRAPPER}[\s"'\\]*$"""
)
_ORDERED_AFTER = regex(r"""["')]*\s*[<>]=""")
_EQUALITY = regex(
    r"(?:!=|==|=~|\s=|\s-(?:eq|ne)|EQUAL|MATCHES|ifn?eq \(.*,)"
    rf"""\s*{_WRAPPER}[\s"'\\*^]*$"""
)
_OPEN_CONDITION = regex(r"\b(?:if|elif|elseif|elsif|ifn?eq|when|unless)\b(?!.*\bthen\b)")
_CHOICE_AFTER = regex(r"""["')]*\s*\?""")
_CASE_PATTERN = regex(r"""\s*(?:case\s+)?["']?(?:[\w.*"']+\|)*""")
_CASE_PATTERN_END = regex(r"""[\w.*"'|]*\)|["']:""")
_STOPS = regex(r"\b(?:exit|die|raise|throw|fail|abort|error|FATAL_ERROR)\b")
_END_OF_BRANCHES = regex(r"\b(?:fi|endif)\b|\n\s*\n")
_ARCHIVE = regex(r"[\w.+%-]*\.(?:whl|tar|tgz|zip|deb|rpm|jar|run)\b")
_QUOTED = regex(r""""[^"\\]*(?:\\.[^"\\]*)*(?:"|$)|(?<!\w)'[^']*(?:'|$)""")
_CALLED = regex(r"([\w.]+)[\s(]*[fr]?$")


def read_context(before: str, after: str, names: Names) -> Context:
    """`before` and `after` are the text on either side of a version, a few lines of each."""
    before = re.sub(r"(?:nightly-|(?<![A-Za-z]))[vV]$", "", before)
    line_before, line_after = before.rpartition("\n")[2], after.partition("\n")[0]
    if _is_in_message(line_before, line_after):
        return Context(Closeness.NOT_LIVE, reasons.MESSAGE)
    line_before = _ESCAPED_SPACE.sub("  ", line_before)
    if _ORDERING.search(line_before) or _ORDERED_AFTER.match(line_after):
        return Context(Closeness.CLEARED, reasons.COMPARISON)
    if other := another_package_before(line_before, names):
        return Context(Closeness.CLEARED, reasons.ANOTHER_PACKAGE.about(other))
    required = _REQUIREMENT.search(line_before)
    if required and names.member(required["name"]):
        return Context(Closeness.REQUIRED)
    if _picks_a_path(line_before, after, names):
        return Context(Closeness.CLEARED, reasons.COMPARISON)
    if _EQUALITY.search(line_before) and re.search(r"[=!]=|test |\[ ", line_before):
        return _tested(line_before, names)
    # A version that starts its line may be the next argument of a call.
    lead = line_before if line_before.strip(_GLUE) else before
    return _by_word(line_before, line_after, names) or _by_name(lead, names)


def another_package_before(before: str, names: Names) -> str:
    """The name of the other package that `before` is the start of a requirement on, if any."""
    required = _ANY_REQUIREMENT.search(before)
    if not required or ("@" in required[0] and "/" in _word_before(before)):
        return ""
    name = required["name"]
    is_variable = "version" in name.lower() or name.isupper()
    return "" if is_variable or names.member(name) else name


def _tested(before: str, names: Names) -> Context:
    """For a version that something is compared with, and must equal."""
    asked = _INSTALLED_VERSION.findall(before)
    package = "".join(asked[-1]) if asked else ""
    if package and not names.mentioned_in(package):
        return Context(Closeness.CLEARED, reasons.ANOTHER_PACKAGE.about(package))
    if package:
        return Context(Closeness.REQUIRED, reasons.INSTALLED_IS_TESTED)
    return Context(Closeness.ANONYMOUS, reasons.TESTED)


def _word_before(line: str) -> str:
    return re.split(r"""[\s"'=(,]""", line)[-1]


def _is_in_message(before: str, after: str) -> bool:
    line = before + "0" + after
    for quoted in _QUOTED.finditer(line):
        if quoted.start() < len(before) < quoted.end():
            called = _CALLED.search(line, 0, quoted.start())
            is_shown = called and prose.speaks(called[1]) and not re.search("[>|]", after)
            return bool(is_shown) or prose.is_sentence(quoted[0].strip("\"'"))
    return False


def _picks_a_path(before: str, after: str, names: Names) -> bool:
    """Whether a test for equality chooses what to do, and does not demand this version."""
    if _CASE_PATTERN.fullmatch(before) and _CASE_PATTERN_END.match(after):
        is_closing_a_call = before.strip()[:1] in ("'", '"') and not after[2:].split("\n")[0]
        return "case" in before or (after[1:2] != ":" and not is_closing_a_call)
    equality = _EQUALITY.search(before)
    if not equality or not (_OPEN_CONDITION.search(before) or _CHOICE_AFTER.match(after)):
        return False
    branches = _END_OF_BRANCHES.split(after, maxsplit=1)[0]
    is_negated = re.search(r"!|-ne|ifneq|\bNOT\b|unless", before)
    on_mismatch = branches if is_negated else branches.partition("else")[2]
    # Where a branch installs the package, the test must name the version that it installs.
    installs = any("install" in line and names.mentioned_in(line) for line in branches.split("\n"))
    return not _STOPS.search(on_mismatch) and not installs


def _by_word(before: str, after: str, names: Names) -> Context | None:
    """For a version inside a longer word: a path, a URL, an image or a file's name."""
    lead = _word_before(before)
    word = lead + re.split(r"""[\s"'),;]""", after)[0]
    attached = re.search(r"[A-Za-z]+$", lead)
    if attached and not any(end == len(lead) for _, end in names.mentions(lead)):
        return Context(Closeness.CLEARED, reasons.ANOTHER_THING.about(attached[0]))
    if not lead or lead.endswith(":-"):
        return Context(Closeness.ATTACHED) if names.mentioned_in(word[len(lead) :]) else None
    stem = re.split(r"[/:]", lead.rstrip("-_:@/"))[-1]
    if names.subject(stem) in (Subject.ANOTHER_THING, Subject.ANOTHER_RELEASE):
        return None if lead.endswith(":") else _by_subject(stem, names)
    if names.mentioned_in(word):
        return Context(Closeness.ATTACHED)
    is_address = "://" in lead or (lead[-1] in ":@" and names.subject(stem) is Subject.UNKNOWN)
    is_archive = lead.endswith(("-", "_")) and _ARCHIVE.match(after)
    if (is_address or is_archive) and "$" not in lead.rpartition("/")[2] + lead[:1]:
        return Context(Closeness.CLEARED, reasons.ANOTHER_THING.about(stem or "another address"))
    return None


def _by_name(before: str, names: Names) -> Context:
    assigned = _ASSIGNED.search(before)
    if not assigned:
        return Context(Closeness.FREE)
    name, operator = assigned["name"], assigned["operator"]
    context = _by_subject(name, names)
    if context.closeness is not Closeness.APART:
        return context
    if operator == "," and before[: assigned.start()].endswith(("'", '"')):
        return Context(Closeness.CLEARED, reasons.ANOTHER_THING.about(name))
    # A word before a space or a comma may be a command, and not the version's name.
    return Context(Closeness.FREE) if operator.strip() in ("", ",") else context


def _by_subject(name: str, names: Names) -> Context:
    subject = names.subject(name)
    if subject is Subject.ANOTHER_RELEASE:
        return Context(Closeness.CLEARED, reasons.ANOTHER_RELEASE.about(name))
    if subject is Subject.ANOTHER_THING:
        return Context(Closeness.CLEARED, reasons.ANOTHER_THING.about(name))
    if subject is Subject.OURS and names.role(name) is not Role.PACKAGE:
        return Context(Closeness.REQUIRED)
    if subject in (Subject.OURS, Subject.PERHAPS_OURS):
        return Context(Closeness.ATTACHED)
    return Context(Closeness.ANONYMOUS if subject is Subject.ANYBODYS else Closeness.APART)
