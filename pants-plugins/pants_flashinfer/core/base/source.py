"""A file as the readers see it, and the way back from that text to the file's own bytes."""

from __future__ import annotations

import codecs
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from pants_flashinfer.core.base.lazy import regex

# Stands for each byte that is not printable ASCII. No version or name has one.
OPAQUE = "\x7f"
_TO_ASCII = bytes(
    0x0A if byte == 0x0D else byte if byte in b"\t\n" or 0x20 <= byte < 0x7F else ord(OPAQUE)
    for byte in range(256)
)
_CONFLICT = regex(r"<<<<<<< (?<![^\n]<<<<<<< )")
_ESCAPE = regex(r"""\\[nt"'\\]""")
# Each is as long as the escape, so that nothing moves.
_UNESCAPED = {r"\n": " \n", r"\t": "  ", r"\"": ' "', r"\'": " '", "\\\\": " \\"}
_NOT_NEWLINE = bytes(byte if byte == 0x0A else 0x20 for byte in range(256)).decode()
# It makes a `Text` in half the time that `Text()` takes, which shows in a large repository.
_new = tuple.__new__


class Unreadable(Exception):
    """The file is not valid in its format."""

    def __init__(self, reason: str, line: int = 1) -> None:
        super().__init__(reason)
        self.line = line


class Text(NamedTuple):
    """A stretch of a file's text that knows where it starts."""

    value: str
    start: int = 0

    @classmethod
    def spliced(cls, parts: Sequence[Text]) -> Text:
        """Parts of one file as one text, with spaces in place of whatever is between them."""
        padded = [
            part.value.ljust(after.start - part.start) for part, after in zip(parts, parts[1:])
        ]
        return cls("".join(padded) + parts[-1].value, parts[0].start)

    @property
    def end(self) -> int:
        return self.start + len(self.value)

    def cut(self, start: int, end: int | None = None) -> Text:
        return _new(Text, (self.value[start:end], self.start + start))

    def group(self, match: re.Match[str], name: int | str = 0) -> Text:
        return _new(Text, (match[name], self.start + match.start(name)))

    def find(self, pattern: re.Pattern[str], name: int | str = 0) -> Iterator[Text]:
        return (self.group(match, name) for match in pattern.finditer(self.value))

    def stripped(self, characters: str | None = None) -> Text:
        rest = self.value.lstrip(characters)
        return Text(rest.rstrip(characters), self.end - len(rest))

    def unquoted(self) -> Text:
        text = self.stripped()
        value = text.value
        quoted = len(value) > 1 and value[0] in "'\"" and value[0] == value[-1]
        return text.cut(1, -1) if quoted else text

    def blanked(self, pattern: re.Pattern[str]) -> Text:
        """With spaces in place of each match, so that nothing moves."""
        return Text(pattern.sub(lambda match: blank(match[0]), self.value), self.start)

    def without(self, parts: Iterable[Text]) -> Text:
        """With spaces in place of `parts`, which are in order."""
        return self.changed_in(parts, blank)

    def changed_in(self, parts: Iterable[Text], change: Callable[[str], str]) -> Text:
        """`parts` are in order, and `change` keeps the length of each."""
        pieces, position = [], 0
        for part in parts:
            pieces += [self.value[position : part.start - self.start], change(part.value)]
            position = part.end - self.start
        return Text("".join(pieces) + self.value[position:], self.start)

    def unescaped(self) -> Text:
        """The inside of a quoted string, with the escapes that matter to a shell undone."""
        if "\\" not in self.value:
            return self
        value = _ESCAPE.sub(lambda escape: _UNESCAPED[escape[0]], self.value)
        return Text(value.replace("\\ \n", " \\\n"), self.start)


def find_conflict(text: str) -> re.Match[str] | None:
    """The first line that opens a merge conflict."""
    # One character is found ten times faster than a word, and most of a file has no `<`.
    return _CONFLICT.search(text, text.find("<"), text.rfind("<") + len("< "))


def positions_of(word: str, text: str) -> Iterator[int]:
    position = -1
    while word and (position := text.find(word, position + 1)) >= 0:
        yield position


def blank(text: str) -> str:
    return text.translate(_NOT_NEWLINE)


class Source:
    """ASCII text with LF line ends and no BOM, whatever the bytes were."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._bom = len(codecs.BOM_UTF8) if data.startswith(codecs.BOM_UTF8) else 0
        plain = data[self._bom :]
        if b"\r" in plain or b"\xa0" in plain:
            plain = plain.replace(b"\r\n", b"\n").replace("\xa0".encode(), b"  ")
        self.text = plain.translate(_TO_ASCII).decode("ascii")

    @cached_property
    def _dropped_returns(self) -> list[int]:
        returns = re.finditer(b"\r\n", self._data)
        return [match.start() - self._bom - seen for seen, match in enumerate(returns)]

    @cached_property
    def _newlines(self) -> list[int]:
        return [match.start() for match in re.finditer("\n", self.text)]

    def byte_offset(self, offset: int) -> int:
        return self._bom + offset + bisect_left(self._dropped_returns, offset)

    def line(self, offset: int) -> int:
        return bisect_left(self._newlines, offset) + 1

    def line_start(self, line: int) -> int:
        if line > len(self._newlines) + 1:
            return len(self.text)
        return self._newlines[line - 2] + 1 if line > 1 else 0

    def line_at(self, offset: int) -> str:
        line = self.line(offset)
        return self.lines(line, line).value

    def lines(self, first: int, last: int) -> Text:
        return Text(self.text).cut(self.line_start(first), self.line_start(last + 1))
