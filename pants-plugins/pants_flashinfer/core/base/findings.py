"""What the plugin tells people: findings, and the error that carries a refusal."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from pants_flashinfer.core.base.lazy import regex

_USERINFO = regex(r"(?<=://)[^/\s]{1,2000}@")
# Any value in a query may be a token, whatever its name.
_QUERY = regex(r"""(://[^\s?]{1,2000}\?)([^\s"'`#)]+)""")
_WORKFLOW_COMMAND = regex(r"(?:^|(?<=[\r\n]))([^\S\r\n]*)::")
_QUERY_VALUE = regex(r"(^|&)([^&=]*=)?[^&]*")


def redact(text: str) -> str:
    """Hide the credentials in any URL in `text`."""
    if "://" not in text:
        return text
    text = _USERINFO.sub("****@", text)
    return _QUERY.sub(lambda url: url[1] + _QUERY_VALUE.sub(r"\1\2****", url[2]), text)


def has_credentials(url: str) -> bool:
    """SSH's `git@` is a user with no secret, and `${TOKEN}` is only a variable's name."""
    from urllib.parse import urlsplit  # It is slow to load.

    parts = urlsplit(url)
    userinfo = re.sub(r"\$\{\w+\}", "", parts.netloc.rpartition("@")[0])
    has_password = bool(userinfo.partition(":")[2])
    is_token = bool(userinfo) and ":" not in userinfo and "ssh" not in parts.scheme
    return has_password or is_token or bool(parts.query)


def defused(text: str) -> str:
    """`text` with nothing in it that GitHub Actions would take for a command."""
    return _WORKFLOW_COMMAND.sub(r"\1\\::", text).replace("##[", r"##\[")


class PinError(Exception):
    """Something that the user can repair. The message names the cause and the remedy."""

    def __init__(self, message: str) -> None:
        super().__init__(defused(redact(message)))


class Place(NamedTuple):
    path: str
    line: int = 1

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


class Finding(NamedTuple):
    place: Place
    severity: Literal["error", "warning"]
    message: str

    def __str__(self) -> str:
        return defused(f"{self.place}: {self.severity}: {self.message}")

    def annotation(self, prefix: str = "") -> str:
        """As a GitHub Actions workflow command. `prefix` leads from the repository to the root."""

        def escape(text: str, special: str) -> str:
            return "".join(f"%{ord(c):02X}" if c in special else c for c in text)

        path = escape(posixpath.normpath(prefix + self.place.path), "%\r\n:,")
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
