"""Splits Python into statements that can each be parsed alone, without parsing it.

A statement here is one at the top of the file or of a class, so a function stays whole.
"""

from __future__ import annotations

import re
from bisect import bisect_right

from pants_flashinfer.core.base.lazy import once_per_file, regex
from pants_flashinfer.core.base.source import Text, Unreadable
from pants_flashinfer.core.sites.syntax.python_strings import Module


def _string(quote: str) -> str:
    """A long string, or else a short one. One that is not closed runs as far as it can."""
    plain = rf"[^{quote}\\]*"
    long = (
        rf"{quote}{quote}{plain}(?:(?:\\[\s\S]|{quote}(?!{quote}{quote})){plain})*(?:{quote}{{3}})?"
    )
    short = rf"[^{quote}\\\n]*(?:\\[\s\S][^{quote}\\\n]*)*{quote}?"
    return f"{quote}(?:{long}|{short})"


_NOT_CODE = regex("|".join([_string('"'), _string("'"), "#.*", r"\\\n"]))
# These go on with the statement above them.
_CONTINUES = r"(?![)\]}]|(?:else|elif|except|finally)\b)"
_INDENT = regex(r"\n([ \t]+)\S")
_CLASS = regex(r"(?m)^class ")


def _masked(token: re.Match[str]) -> str:
    """As long as it was, with no line end or bracket."""
    return (" " if token[0][0] in "#\\" else "_") * len(token[0])


class Statements:
    def __init__(self, text: Text) -> None:
        self._text = text
        self._code = _NOT_CODE.sub(_masked, text.value)
        if self._depth(0, len(self._code)):
            raise Unreadable("it is not valid Python (its brackets do not pair up)")
        self._top = self._split(0, len(self._code), "")
        self._classes: dict[int, list[int]] = {}

    def at(self, position: int) -> Text:
        """The statement that has this position of the text. A class's header counts as one."""
        start, end = _span(self._top, position)
        if start not in self._classes:
            header = _CLASS.search(self._code, start, end)
            body = header and _INDENT.search(self._code, self._end_of_header(header.start()), end)
            self._classes[start] = self._split(start, end, body[1]) if body else [start, end]
        return self._text.cut(*_span(self._classes[start], position))

    def _end_of_header(self, start: int) -> int:
        end = start
        while (end := self._code.find(":", end + 1)) > 0 and self._depth(start, end):
            pass
        return end if end > 0 else len(self._code)

    def _split(self, start: int, end: int, indent: str) -> list[int]:
        """Where each statement with this indentation starts, and then `end`."""
        starts, depth, counted = [start], 0, start
        is_decorated = not indent and self._code.startswith("@")
        for line in re.compile(rf"\n{indent}{_CONTINUES}\S").finditer(self._code, start, end):
            depth += self._depth(counted, line.start())
            counted = line.start()
            if depth <= 0:
                if not is_decorated:
                    starts.append(line.start() + 1)
                depth, is_decorated = 0, line[0].endswith("@")
        return [*starts, end]

    def _depth(self, start: int, end: int) -> int:
        part = self._code[start:end]
        return sum(map(part.count, "([{")) - sum(map(part.count, ")]}"))


def _span(starts: list[int], position: int) -> tuple[int, int]:
    index = min(bisect_right(starts, position), len(starts) - 1)
    return starts[index - 1], starts[index]


statements_of = once_per_file(Statements)


@once_per_file
def parsed(statement: Text) -> Module:
    """Raises `Unreadable`. A member of a class gets a header, and a class's header gets a body."""
    code = statement.value
    header = "if 1:\n" if code[:1] in (" ", "\t") else ""
    is_header = (
        _NOT_CODE.sub(_masked, code).rstrip().endswith(":") if _CLASS.search(code) else False
    )
    return Module(
        Text(header + code + ("\n 0" if is_header else ""), statement.start - len(header))
    )
