"""Rule 5 for hashes: whether a file checks the digest of one of the package's downloads."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable
from typing import NamedTuple

from pants_flashinfer.core.base.lazy import all_matches, regex
from pants_flashinfer.core.sites.meaning import vocabulary
from pants_flashinfer.core.sites.meaning.names import Names, Role

# An image's `@sha256:...` and a requirement's `--hash=...` say themselves what they belong to.
_HEX = r"(?<![0-9a-zA-Z])(?<!@sha256:)(?<!hash=sha256:)(?:[0-9a-f]{56,128}|[0-9a-f]{32})(?!\w)"
_BASE64 = r"\bsha(?:256|384|512)-[A-Za-z0-9+/]{4}"
_CHECK_COMMAND = r"\b(?:sha\d*|md5|b2)sum\b[^\n|&;]{0,40}\s(?:-\w*c|--check)\b|--checksum="
# Most places fail the first test, which is quick.
_DIGEST = regex(rf"(?=[0-9a-f]{{32}}|sha|md5|b2|--)(?:{_HEX}|{_BASE64}|{_CHECK_COMMAND})")
_DOWNLOAD = regex(
    r"\b(?:curl|wget|aria2c|gh release download|pip download)\s(?:[^\n&;|\\]|\\\n?){1,600}"
    r"|(?<!\S)(?=[^\s/]*/)\S*?(?:/archive/|/download/|://\S{1,300}\.(?:whl|tar|tgz|zip))\S{0,300}"
)
_ASSIGNED_TO = regex(r"""([\w-]{1,80})["']?[ \t]{0,9}[:?=]{1,2}[^=]{0,20}$""")
_FILE_NAME = regex(r"[\w${}.-]{1,200}\.(?:whl|tar|tgz|zip|gz|xz|bz2|sh|deb|run)\b")
# A blank line, a closing bracket, an instruction of a Dockerfile, or an item of a YAML list.
_BLOCK_BREAK = regex(r"(?m)^(?:[ \t]*$|[ \t]*[)}]|RUN |ADD |[ \t]*- \w+:)")
_CONTEXT = 300


class _Download(NamedTuple):
    start: int
    text: str
    is_ours: bool


def has_digest(text: str) -> bool:
    return bool(_DIGEST.search(text))


def checks_own_download(text: str, names: Names, is_live: Callable[[int], bool]) -> bool:
    digests = [match.start() for match in all_matches(_DIGEST, text) if is_live(match.start())]
    if not digests:
        return False
    downloads = [
        _Download(match.start(), match[0], names.mentioned_in(match[0]))
        for match in all_matches(_DOWNLOAD, text)
        if is_live(match.start())
    ]
    breaks = [match.start() for match in all_matches(_BLOCK_BREAK, text)]
    starts = [download.start for download in downloads]
    for at in digests:
        before = text[max(0, at - _CONTEXT) : at].rpartition("\n")[2]
        line = before + text[at : at + _CONTEXT].partition("\n")[0]
        assigned = _ASSIGNED_TO.search(before)
        name = assigned[1] if assigned else ""
        if names.role(name) is Role.DIGEST:
            return True
        if not any(download.is_ours for download in downloads) or _is_anothers(name):
            continue
        # It belongs to the download whose file it names, else to one in its block, else to either
        # of those that it stands between.
        files = _FILE_NAME.findall(line)
        index = bisect_right(starts, at)
        neighbours = downloads[max(0, index - 1) : index + 1]
        owners = (
            [each for each in downloads if any(file in each.text for file in files)]
            or [e for e in neighbours if bisect_right(breaks, e.start) == bisect_right(breaks, at)]
            or neighbours
        )
        if any(owner.is_ours for owner in owners):
            return True
    return False


def _is_anothers(name: str) -> bool:
    """`CMAKE_SHA256` is. `WHEEL_SHA256` and `FI_SHA256` may be ours."""
    parts = set(vocabulary.words(name))
    return bool(parts & vocabulary.DIGEST) and any(len(p) > 2 for p in parts - vocabulary.PLAIN)
