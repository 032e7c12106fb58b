"""Formats with one statement to a line: requirements, INI, env files and Make."""

from __future__ import annotations

import re
from collections.abc import Iterator

from pants_flashinfer.core.base.source import Text
from pants_flashinfer.core.sites.meaning import values
from pants_flashinfer.core.sites.meaning.names import Names
from pants_flashinfer.core.sites.meaning.shell import Shell, Trust, is_prose
from pants_flashinfer.core.sites.statement import BESIDE_HASH, Statement

_COMMENT = re.compile(r"(?m)(?:^|(?<=\s))#.*|^[ \t]*(?:;|//).*")
_LOGICAL_LINE = re.compile(r"(?m)^(?:.*\\\n)*.*")
_CONTINUATION = re.compile(r"\\\n")
_OPTIONS = re.compile(r"^\s*(?:-e|--editable)\b|\s--?[a-z].*")
_LOOKS_REQUIRED = re.compile(r"\s*(?:-|[\w.+-]+\s*(?:$|[\[(<>=!~;@:]))")
_SETTING = re.compile(
    r"[\s{\[]*(?:-\s+|(?i:export|override|set|ARG|ENV)\s+)?(?:\$(?:env:)?)?[\"']?(?P<name>[\w.-]+)[\"']?"
    r"\s*(?:[:?+]{0,2}=(?!=)|:(?=\s))(?P<value>.*)"
)


def _lines(text: Text) -> Iterator[Text]:
    for line in text.blanked(_COMMENT).find(_LOGICAL_LINE):
        if line.value.strip():
            yield Text(_CONTINUATION.sub("  ", line.value), line.start)


def read_requirements(text: Text, names: Names) -> Iterator[Statement]:
    for line in _lines(text):
        if names.mentioned_in(line.value):
            for hit in values.requirement(line.blanked(_OPTIONS), names):
                yield hit.held(BESIDE_HASH) if "--hash" in line.value else hit


def read_if_requirements(text: Text, names: Names) -> Iterator[Statement]:
    """For a text file whose name does not say what it is."""
    if all(_LOOKS_REQUIRED.match(line.value) for line in _lines(text)):
        yield from read_requirements(text, names)


def read_settings(text: Text, names: Names) -> Iterator[Statement]:
    shell = Shell(names, Trust.VALUE)
    in_prose = False
    for line in _lines(text):
        setting = _SETTING.fullmatch(line.value)
        if not line.value[0].isspace():
            in_prose = bool(setting and is_prose(setting["name"]))
        # Make runs each line of a recipe in a shell of its own.
        shell.checkouts.enter("")
        if in_prose:
            continue
        if setting and (hits := shell.assignment(setting["name"], _value(line, setting))):
            yield from hits
        elif not setting or line.value.startswith("\t"):
            yield from values.requirement(line.stripped(" \t,\"'"), names) or shell.read(line)


def read_loosely(text: Text, names: Names) -> Iterator[Statement]:
    """For a file that its own parser rejects: also pairs a name with a value a line or two on."""
    yield from read_settings(text, names)
    subject, distance = "", 0
    for line in _lines(text):
        setting = _SETTING.fullmatch(line.value)
        distance += 1
        if not setting:
            continue
        name, value = setting["name"], _value(line, setting).unquoted()
        if title := next(filter(names.role, (name, value.value)), ""):
            subject, distance = title, 0
        elif distance <= 3 and name in ("value", "default", "version"):
            yield from values.binding(subject, value, names)


def _value(line: Text, setting: re.Match[str]) -> Text:
    return line.group(setting, "value").stripped(" \t,")
