"""Which package indexes the installs of a site can reach, going by its own file."""

from __future__ import annotations

from bisect import bisect_right
from functools import cached_property
from itertools import islice

from pants_flashinfer.core.base.findings import redact
from pants_flashinfer.core.base.lazy import regex
from pants_flashinfer.core.base.source import Text
from pants_flashinfer.core.sites import reasons
from pants_flashinfer.core.sites.meaning.names import Names
from pants_flashinfer.core.sites.meaning.vocabulary import words
from pants_flashinfer.core.sites.statement import ANY_INDEX, Install, Kind, Statement

_LOCATION = regex(r"""[a-z]+://[^\s"',\]]+""")
# An index that is given by a variable could be any.
_VARIABLE_INDEX = regex(
    r"""(?i)(?:index(?:[-_]url)?|find[-_]links|\s-[if])[ ="']+[${]|\$\{?\w*INDEX"""
)
_COMMENT = regex(r"#(?<!\S#).*")
_COMMAND = regex(r"(?:[^\n;&|\\]|\\\n?)+")
_INSTALLS = regex(r"\b(?:install|download|add)\s")
_MOST_USES = 20


class Indexes:
    def __init__(self, text: str, names: Names) -> None:
        self._text = text
        self._names = names

    def installs(self, statement: Statement) -> tuple[Install, ...]:
        """A requirement is one install. A variable has one for each requirement that uses it."""
        if statement.kind is not Kind.PIN or not self._names.family.own_index:
            return ()
        if statement.member and statement.reason is not reasons.DOWNLOADED:
            is_required = statement.clause is not None
            return (
                (Install(statement.member, self._at(statement.text.start)),) if is_required else ()
            )
        return self._by_variable.get(statement.variable, ())

    @cached_property
    def _by_variable(self) -> dict[str, tuple[Install, ...]]:
        found: dict[str, dict[Install, None]] = {}
        for member, variable, position in islice(self._names.variable_uses(self._text), _MOST_USES):
            found.setdefault("_".join(words(variable)), {})[Install(member, self._at(position))] = (
                None
            )
        return {variable: tuple(installs) for variable, installs in found.items()}

    def _at(self, position: int) -> tuple[str, ...]:
        """The indexes of the command at `position`, and those that the file sets for all."""
        starts, own, shared = self._commands
        return (*own.get(starts[bisect_right(starts, position) - 1], ()), *shared) if starts else ()

    @cached_property
    def _commands(self) -> tuple[list[int], dict[int, list[str]], list[str]]:
        starts: list[int] = []
        own, shared = {}, []
        if "://" in self._text or _VARIABLE_INDEX.search(self._text):
            for command in Text(self._text).blanked(_COMMENT).find(_COMMAND):
                starts.append(command.start)
                found = [
                    redact(url)
                    for url in _LOCATION.findall(command.value)
                    if self._names.mentioned_in(url) or url.startswith(self._names.family.own_index)
                ]
                found += [ANY_INDEX] if _VARIABLE_INDEX.search(command.value) else []
                if _INSTALLS.search(command.value):
                    own[command.start] = found
                else:
                    shared += found
        return starts, own, shared
