"""Writes fields of a pin into a BUILD file, and keeps its comments and layout."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterator, Mapping, Sequence

from pants_flashinfer.core.base.findings import PinError, Place
from pants_flashinfer.core.base.source import Source, Text, Unreadable
from pants_flashinfer.core.sites.syntax import comments
from pants_flashinfer.core.sites.syntax.python_strings import Module, last_name
from pants_flashinfer.core.workspace import edits
from pants_flashinfer.core.workspace.edits import Edit

_INDENT = "    "
_NARROWEST_LIMIT = 79
_PINS = ("flashinfer_pin", "package_pin")


def literal(value: object) -> str:
    """Python's spelling of a string or a list of them."""
    is_simpler_in_single_quotes = isinstance(value, str) and '"' in value
    if is_simpler_in_single_quotes and not re.search(r"['\\\x00-\x1f]", str(value)):
        return f"'{value}'"
    return json.dumps(value, ensure_ascii=False)


def dict_lines(name: str, entries: Mapping[str, Sequence[str]]) -> list[str]:
    """A field whose value is a dict of lists, one entry to a line."""
    lines = []
    for key, items in entries.items():
        *first, last = list_lines(f"{literal(key)}: ", items, depth=2)
        lines += [*first, f"{last},"]
    return [f"{name}={{", *(_INDENT + line for line in lines), "}"]


def list_lines(lead: str, items: Sequence[str], depth: int) -> list[str]:
    """On one line if that fits at this depth, so that no formatter has anything to change."""
    line = f"{lead}[{', '.join(map(literal, items))}]"
    if len(_INDENT * depth + line) < _NARROWEST_LIMIT:
        return [line]
    return [f"{lead}[", *(f"{_INDENT}{literal(item)}," for item in items), "]"]


def with_entries(data: bytes, pin: Place, name: str, entries: Mapping[str, Sequence[str]]) -> bytes:
    """`data` with more entries in a field of the pin at `pin`, which is a dict of lists."""
    source = Source(data)
    newline = "\r\n" if b"\r\n" in data else "\n"
    try:
        insertions = list(_insertions(Module(Text(source.text)), data, source, pin, name, entries))
    except (Unreadable, ValueError) as e:
        wanted = ", ".join(_entry(key, items) for key, items in entries.items())
        raise PinError(
            f"{pin}: the pin's `{name}` is computed, so it cannot be edited. Add {wanted} by hand."
        ) from e
    by_position: dict[int, str] = {}
    for position, text in insertions:
        by_position[position] = by_position.get(position, "") + text.replace("\n", newline)
    changes = [Edit.of(data, source, Text("", at), text) for at, text in by_position.items()]
    return edits.apply(pin.path, data, changes)


def _entry(key: str, items: Sequence[str]) -> str:
    return f"{literal(key)}: [{', '.join(map(literal, items))}]"


def _insertions(
    module: Module,
    data: bytes,
    source: Source,
    pin: Place,
    name: str,
    entries: Mapping[str, Sequence[str]],
) -> Iterator[tuple[int, str]]:
    """Raises ValueError if the pin or the field is not written out."""
    [call] = [
        node
        for node in module.nodes
        if isinstance(node, ast.Call) and last_name(node.func) in _PINS
        if node.lineno <= pin.line <= (node.end_lineno or 0)
    ]
    fields = {keyword.arg: keyword.value for keyword in call.keywords}
    if name not in fields and None not in fields:
        one_line = f"{name}={{{', '.join(_entry(key, items) for key, items in entries.items())}}}"
        yield from _appended(
            module.text_of(call), [one_line], ["\n".join(dict_lines(name, entries))]
        )
        return
    table = fields.get(name)
    if not isinstance(table, ast.Dict) or None in table.keys:
        raise ValueError(name)
    lists = {}
    for written, value in zip(table.keys, table.values):
        text = module.text_of(written or table)
        raw = data[source.byte_offset(text.start) : source.byte_offset(text.end)]
        lists[ast.literal_eval(raw.decode())] = value
    for key in entries.keys() & lists.keys():
        if not isinstance(lists[key], ast.List):
            raise ValueError(key)
        items = list(map(literal, entries[key]))
        yield from _appended(module.text_of(lists[key]), items, items)
    new = [_entry(key, items) for key, items in entries.items() if key not in lists]
    yield from _appended(module.text_of(table), new, new)


def _appended(
    bracketed: Text, inline: Sequence[str], on_own_lines: Sequence[str]
) -> Iterator[tuple[int, str]]:
    """Add items before the closing bracket, in the form that suits how it is laid out."""
    if not inline:
        return
    inside = bracketed.cut(0, -1)
    code = comments.blanked(inside, comments.HASH).value.rstrip()
    needs_comma = code[-1] not in "([{,"
    *_, last_line = inside.value.split("\n")
    if last_line.strip() or "\n" not in inside.value:
        lead = ", " if needs_comma else " " if code[-1] == "," else ""
        yield inside.start + len(code), lead + ", ".join(inline)
        return
    if needs_comma:
        yield inside.start + len(code), ","
    lines = [line for item in on_own_lines for line in f"{item},".split("\n")]
    yield inside.end - len(last_line), "".join(f"{last_line}{_INDENT}{line}\n" for line in lines)
