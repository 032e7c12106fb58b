"""The options of Pants that pins depend on."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar, cast

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.base.lazy import regex
from pants_flashinfer.core.base.toml import load_toml
from pants_flashinfer.core.declarations.settings import CONFIG_FILE, Settings
from pants_flashinfer.core.locks.reading import decode

_Value = TypeVar("_Value", str, bool, list[str], dict[str, Any])
_USERS_FILE = ".pants.rc"
_DEFAULT_RESOLVES = {"python-default": "3rdparty/python/default.lock"}
_IGNORED_BY_PANTS = [".*/", "/dist/", "__pycache__", "!.semgrep/", "!.github/"]
_PLACEHOLDER = regex(r"%\(([\w.]+)\)s")
_DEEPEST = 10


class Options:
    """A later file overrules an earlier one, and a `PANTS_` variable overrules them all."""

    def __init__(
        self, root: str, read: Callable[[str], bytes | None], environment: Mapping[str, str]
    ) -> None:
        self._root = root
        self._environment = environment
        self._files: dict[str, dict[str, Any]] = {}
        for path in *self.get("GLOBAL", "pants_config_files", [CONFIG_FILE]), _USERS_FILE:
            try:
                self._files[path] = load_toml(decode(read(path) or b""))
            except ValueError as e:
                raise PinError(f"{path} is not valid TOML: {e}") from e

    @property
    def build_patterns(self) -> list[str]:
        return self.get("GLOBAL", "build_patterns", ["BUILD", "BUILD.*"])

    @property
    def preludes(self) -> list[str]:
        return self.get("GLOBAL", "build_file_prelude_globs", list[str]())

    @property
    def ignored(self) -> list[str]:
        """Patterns for the paths where Pants reads no BUILD file, as in a `.gitignore`."""
        everywhere = self.get("GLOBAL", "pants_ignore", _IGNORED_BY_PANTS)
        return [*everywhere, *self.get("GLOBAL", "build_ignore", list[str]())]

    def settings(self) -> Settings:
        folders = {"distdir": "dist", "workdir": ".pants.d", "subprocessdir": ".pids"}
        return Settings(
            root=self._root,
            command=self.get("GLOBAL", "pants_bin_name", "pants"),
            resolves_enabled=self.get("python", "enable_resolves", False),
            default_resolve=self.get("python", "default_resolve", "python-default"),
            resolves=self.get("python", "resolves", _DEFAULT_RESOLVES),
            constraints_files=self.get("python", "resolves_to_constraints_file", dict[str, str]()),
            overrides=self.get("python", "resolves_to_overrides", dict[str, list[str]]()),
            own_folders=tuple(self.get("GLOBAL", f"pants_{n}", f) for n, f in folders.items()),
        )

    def get(self, scope: str, name: str, default: _Value) -> _Value:
        value = default
        for origin, given in self._given(scope, name):
            try:
                value = _updated(value, given, has_lists=name == "resolves_to_overrides")
            except (ValueError, SyntaxError, TypeError) as e:
                raise PinError(
                    f"{origin}: `[{scope}].{name}` cannot be read without Pants. Write it out as a "
                    f"plain {type(default).__name__}."
                ) from e
        return value

    def _given(self, scope: str, name: str) -> Iterator[tuple[str, Any]]:
        for path, document in self._files.items():
            own = {**_table(document, "DEFAULT"), **_table(document, scope)}
            if name in own:
                yield path, self._filled(own[name], {**own, "buildroot": self._root})
        variables = [f"PANTS_{scope}_{name}".upper()]
        if scope == "GLOBAL":
            variables.append(f"PANTS_{name.removeprefix('pants_')}".upper())
        yield from ((v, self._environment[v]) for v in variables if v in self._environment)

    def _filled(self, value: Any, known: Mapping[str, Any]) -> Any:
        """With each `%(name)s` replaced, as far as it is known."""
        if isinstance(value, dict):
            return {key: self._filled(each, known) for key, each in value.items()}
        if isinstance(value, list):
            return [self._filled(each, known) for each in value]
        for _ in range(_DEEPEST if isinstance(value, str) else 0):
            value = _PLACEHOLDER.sub(lambda name: str(known.get(name[1], name[0])), value)
        return value


def _table(document: Mapping[str, Any], name: str) -> dict[str, Any]:
    table = document.get(name)
    return table if isinstance(table, dict) else {}


def _updated(value: _Value, given: Any, has_lists: bool) -> _Value:
    """Raises ValueError, SyntaxError or TypeError if `given` is no change to such a value."""
    if _PLACEHOLDER.search(repr(given)):
        raise ValueError(given)
    if isinstance(given, str) and not isinstance(value, str):
        given = _from_text(given.strip(), value)
    if isinstance(value, list) and isinstance(given, dict):
        added = [*cast("list[str]", value), *given.get("add", [])]
        given = [each for each in added if each not in given.get("remove", [])]
    elif isinstance(value, dict) and isinstance(given, dict) and list(given) == ["add"]:
        given = {**value, **given["add"]}
    if not _is_like(given, value, has_lists):
        raise TypeError(given)
    updated: _Value = given
    return updated


def _from_text(text: str, like: object) -> object:
    """Pants takes any option as text too, as in `+['a']`."""
    if isinstance(like, bool):
        return ast.literal_eval(text.capitalize())
    if text.startswith(("+", "-")):
        return {"add" if text[0] == "+" else "remove": ast.literal_eval(text[1:])}
    return ast.literal_eval(text) if text.startswith(("[", "{", "@")) else {"add": [text]}


def _is_like(given: object, example: object, has_lists: bool = False) -> bool:
    if isinstance(given, list) and isinstance(example, list):
        return all(isinstance(each, str) for each in given)
    if isinstance(given, dict) and isinstance(example, dict):
        return all(_is_like(each, [] if has_lists else "") for each in given.values())
    return type(given) is type(example)
