"""What the plugin tells people: findings, and the error that carries a refusal."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

_USERINFO = re.compile(r"(?<=://)[^/\s]{1,2000}@")
_QUERY = re.compile(r"(?<=[?&])((?:access_)?token|key|sig|signature|password)=[^&\s]+", re.I)


def redact(text: str) -> str:
    """Hide the credentials in any URL in `text`."""
    return _QUERY.sub(r"\1=****", _USERINFO.sub("****@", text))


class PinError(Exception):
    """Something that the user can repair. The message names the cause and the remedy."""

    def __init__(self, message: str) -> None:
        super().__init__(redact(message))


class Place(NamedTuple):
    path: str
    line: int = 1

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


@dataclass(frozen=True, order=True)
class Finding:
    place: Place
    severity: Literal["error", "warning"]
    message: str

    def __str__(self) -> str:
        return f"{self.place}: {self.severity}: {self.message}"

    def annotation(self) -> str:
        """The finding as a GitHub Actions workflow command."""

        def escape(text: str, special: str) -> str:
            return "".join(f"%{ord(c):02X}" if c in special else c for c in text)

        path = escape(self.place.path, "%\r\n:,")
        message = escape(self.message, "%\r\n")
        return f"::{self.severity} file={path},line={self.place.line}::{message}"


def error(place: Place, message: str) -> Finding:
    return Finding(place, "error", redact(message))


def warning(place: Place, message: str) -> Finding:
    return Finding(place, "warning", redact(message))


def errors(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.severity == "error"]


def refuse_on_errors(findings: Iterable[Finding]) -> None:
    if found := errors(findings):
        raise PinError("\n".join(map(str, sorted(set(found)))))


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def printable(text: str) -> str:
    """A path can hold bytes that are not UTF-8."""
    return text.encode(errors="backslashreplace").decode()
