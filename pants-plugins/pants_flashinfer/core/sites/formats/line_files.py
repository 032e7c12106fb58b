"""Formats with one statement to a line: requirements, INI, env files and Make."""

from __future__ import annotations

from collections.abc import Iterator

from pants_flashinfer.core.base.lazy import regex
from pants_flashinfer.core.base.source import Text
from pants_flashinfer.core.sites import reasons
from pants_flashinfer.core.sites.meaning import prose, values
from pants_flashinfer.core.sites.meaning.names import Names
from pants_flashinfer.core.sites.meaning.shell import Shell, Trust
from pants_flashinfer.core.sites.statement import Statement, cleared, not_live

_COMMENT = regex(r"(?m)#(?<!\S#).*|^[ \t]*(?:;|//).*")
_LOGICAL_LINE = regex(r"(?m)^(?:.*\\\n)*.*")
_CONTINUATION = regex(r"\\\n")
_OPTIONS = regex(r"^\s*(?:-e|--editable)\b|\s--?[a-z].*")
_LOOKS_REQUIRED = regex(r"\s*(?:-|[\w.+\x7f-]+\s*(?:$|[\[(<>!~;@]|==|://))")
_SAMPLE = 2000
_DECLARES = r"(?:-\s+|(?i:export|override|set|ARG|ENV)\s+)?(?:\$(?:env:)?)?"
_SETTING = regex(
    rf"""[\s{{\[]*{_DECLARES}["']?(?P<name>[\w.-]+)["']?\s*(?:[:?+]{{0,2}}=(?!=)|:(?=\s))"""
    r"(?P<value>.*)"
)


def logical_lines(text: Text) -> Iterator[Text]:
    for line in text.blanked(_COMMENT).find(_LOGICAL_LINE):
        if line.value.strip():
            yield Text(_CONTINUATION.sub("  ", line.value), line.start)


def looks_like_requirements(text: Text) -> bool:
    # Most other text shows it at once.
    first_lines = Text(text.value[:_SAMPLE].rpartition("\n")[0])
    return all(
        _LOOKS_REQUIRED.match(line.value)
        for each in (first_lines, text)
        for line in logical_lines(each)
    )


def read_requirements(text: Text, names: Names) -> Iterator[Statement]:
    for line in logical_lines(text):
        if names.mentioned_in(line.value):
            for each in values.requirement(line.blanked(_OPTIONS), names):
                yield each.held(reasons.BESIDE_HASH) if "--hash" in line.value else each


def read_settings(text: Text, names: Names) -> Iterator[Statement]:
    shell = Shell(names, Trust.VALUE)
    section, in_prose = "", False
    for line in logical_lines(text):
        setting = _SETTING.fullmatch(line.value)
        if line.value.startswith("["):
            section = line.value.strip("[] ")
        if not line.value[0].isspace():
            # Make's `docs:` is a target, and its recipe is run.
            is_assigned = setting and "=" in line.value[: setting.start("value")]
            in_prose = bool(setting and is_assigned and prose.is_prose_name(setting["name"]))
            in_prose &= "extras" not in section
        # Make runs each line of a recipe in a shell of its own.
        shell.checkouts.folder = "."
        value = line.group(setting, "value").stripped(" \t,") if setting else line
        if in_prose and " " in value.value.strip():
            yield not_live(line, reasons.PROSE)
        elif setting and (section, setting["name"]) == ("metadata", "version"):
            yield cleared(value, reasons.ANOTHER_THING.about("the project itself"))
        elif setting and "extras" in section:
            yield from values.requirement(value, names)
        elif setting and (found := shell.assignment(setting["name"], value)):
            yield from found
        elif not setting or line.value.startswith("\t"):
            yield from values.requirement(line.stripped(" \t,\"'"), names) or shell.read(line)
    yield from shell.checkouts.floating()
