"""YAML as a tree. Aliases are not expanded, so a file's cost is its size."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

import yaml

from pants_flashinfer.core.base.source import OPAQUE, Text, Unreadable
from pants_flashinfer.core.sites.meaning import tree
from pants_flashinfer.core.sites.meaning.names import Names
from pants_flashinfer.core.sites.statement import Statement

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_ANCHOR_AND_TAG = re.compile(r"\A(?:[&!]\S*\s+)*")
_ESCAPE = re.compile(r'\\(?=")|\\[nt\n]')


def read(text: Text, names: Names) -> Iterator[Statement]:
    open_nodes: list[list[Any]] = [[]]
    try:
        for event in yaml.parse(text.value.replace(OPAQUE, "_"), Loader=_LOADER):
            if isinstance(event, yaml.ScalarEvent):
                open_nodes[-1].append(_scalar(text, event))
            elif isinstance(event, yaml.AliasEvent):
                open_nodes[-1].append(None)
            elif isinstance(event, yaml.CollectionStartEvent):
                open_nodes.append([])
                if len(open_nodes) > tree.DEEPEST:
                    raise Unreadable(tree.TOO_DEEP, event.start_mark.line + 1)  # type: ignore[union-attr]
            elif isinstance(event, yaml.CollectionEndEvent):
                items = open_nodes.pop()
                is_mapping = isinstance(event, yaml.MappingEndEvent)
                open_nodes[-1].append(_mapping(items) if is_mapping else items)
    except yaml.MarkedYAMLError as e:
        line = e.problem_mark.line + 1 if e.problem_mark else 1
        raise Unreadable(f"it is not valid YAML ({e.problem})", line) from e
    return tree.read(open_nodes[0], names)


def _mapping(items: list[Any]) -> tree.Node:
    keys = [key.value if isinstance(key, Text) else "" for key in items[::2]]
    pairs = list(zip(keys, items[1::2]))
    return dict(pairs) if len(set(keys)) == len(keys) else [{key: value} for key, value in pairs]


def _scalar(text: Text, event: Any) -> Text:
    raw = text.cut(event.start_mark.index, event.end_mark.index)
    if event.anchor or event.tag:
        raw = raw.blanked(_ANCHOR_AND_TAG).stripped()
    if event.style in ("|", ">"):
        raw = raw.cut(len(raw.value.partition("\n")[0]))
    elif event.style:
        raw = raw.cut(1, -1).blanked(_ESCAPE) if event.style == '"' else raw.cut(1, -1)
    return raw if event.style == "|" else Text(raw.value.replace("\n", " "), raw.start)
