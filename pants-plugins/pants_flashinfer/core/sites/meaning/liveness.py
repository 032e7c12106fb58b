"""What a file's path says about its text: that it is history or test data, or may be."""

from __future__ import annotations

import re

from pants_flashinfer.core.base.lazy import once_per_file, regex
from pants_flashinfer.core.sites import reasons
from pants_flashinfer.core.sites.reasons import Reason

_START = r"(?:^|/)"
_BELOW = r"/(?:[^/]+/)*"
_DOCUMENT = r"[^/]*\.(?:mdx?|rst|html|adoc)$"
_TESTS = r"(?:tests?|testing|__tests__|spec)"

_CHANGELOG_NAME = r"(?:change[-_]?log|release[-_]?notes|whats[-_]?new)"
_CHANGELOG_FILE = rf"{_START}{_CHANGELOG_NAME}(?:{_DOCUMENT}|\.txt$|$)"
# These words also name ordinary files, such as `requirements/history.txt`.
_CHANGELOG_BY_CUSTOM = (
    rf"{_START}(?:changes|history|news)\.(?:mdx?|rst)$|^(?:changes|news)(?:\.txt)?$"
)
_DATED_FOLDER = rf"(?:blogs?|_?posts|versioned_docs|{_CHANGELOG_NAME}s?(?:\.d)?)"
_DATED_DOCUMENT = rf"{_START}{_DATED_FOLDER}{_BELOW}{_DOCUMENT}|{_START}releasenotes/notes/"

_TEST_DATA_FOLDER = rf"{_START}(?:test[-_]?data|_*fixtures?_*|__snapshots__)/"
_DATA_AMONG_TESTS = rf"{_START}{_TESTS}{_BELOW}(?:data|resources|assets|goldens?|snapshots?)/"

_NOT_LIVE = {
    reasons.CHANGELOG: regex(f"{_CHANGELOG_FILE}|{_CHANGELOG_BY_CUSTOM}|{_DATED_DOCUMENT}"),
    reasons.TEST_DATA: regex(f"{_TEST_DATA_FOLDER}|{_DATA_AMONG_TESTS}"),
    reasons.PATCH: regex(r"\.(?:patch|diff|orig|rej|bak)$"),
    reasons.OUTPUT: regex(r"\.log$"),
    reasons.PROSE: regex(rf"{_START}issue_template/"),
    reasons.INSTALLED_CODE: regex(rf"{_START}(?:node_modules|site-packages)/"),
}
# A guide to one upgrade shows the versions of that time, and a guide to releasing shows today's.
_PERHAPS_HISTORY = regex(rf"{_START}(?:releases?|migrat\w+|upgrading){_DOCUMENT}")


@once_per_file
def why_not_live(path: str) -> Reason | None:
    lower = path.lower()
    return next((reason for reason, paths in _NOT_LIVE.items() if paths.search(lower)), None)


def is_test_module(path: str) -> bool:
    """Its strings are test data, unless it installs the package or tests what is installed."""
    name = path.lower().rpartition("/")[2]
    return name.endswith("_test.py") or (name.startswith("test_") and name.endswith(".py"))


def may_be_history(path: str, version: str) -> bool:
    """Whether a file may be about `version` in particular, and not about the version in use."""
    number = version.lstrip("v")
    is_named_after = number in path and re.search(rf"(?<![\d.]){re.escape(number)}(?!\.?\d)", path)
    return bool(is_named_after or _PERHAPS_HISTORY.search(path.lower()))
