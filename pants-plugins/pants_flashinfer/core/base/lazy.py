"""Work that is put off until it is needed, or done once for a file however many pins read it."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])
_MOST_RESULTS = 1024
_forgetters: list[Callable[[], None]] = []


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """As `re.compile`, at the first use. Compiling them all takes as long as a whole check."""
    return cast("re.Pattern[str]", _Uncompiled(pattern, flags))


class _Uncompiled:
    def __init__(self, pattern: str, flags: int) -> None:
        self._arguments = pattern, flags

    def __getattr__(self, name: str) -> Any:
        value = getattr(re.compile(*self._arguments), name)
        setattr(self, name, value)
        return value


def once_per_file(function: _Function) -> _Function:
    """Its results are shared until `forget_file`, so no caller may change one."""
    remembering = lru_cache(maxsize=_MOST_RESULTS)(function)
    _forgetters.append(remembering.cache_clear)
    return cast(_Function, remembering)


@once_per_file
def all_matches(pattern: re.Pattern[str], text: str) -> Sequence[re.Match[str]]:
    return list(pattern.finditer(text))


def forget_file() -> None:
    for forget in _forgetters:
        forget()
