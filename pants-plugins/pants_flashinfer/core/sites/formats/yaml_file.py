"""YAML. Only aliases of strings are followed, so a file's cost is its size."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from pants_flashinfer.core.base.lazy import once_per_file, regex
from pants_flashinfer.core.base.source import OPAQUE, Text, Unreadable
from pants_flashinfer.core.sites.meaning import tree
from pants_flashinfer.core.sites.meaning.evidence import Document
from pants_flashinfer.core.sites.meaning.names import Names
from pants_flashinfer.core.sites.statement import Statement

_ANCHOR_AND_TAG = regex(r"\A(?:[&!]\S*\s+)*")
_FOLDED_BY_ESCAPE = regex(r"\\(?=\n)")
# A longer string is not a version, and is read once, where it stands.
_LONGEST_ALIASED = 200
# Top-level keys of CI files, Compose files, Kubernetes objects, conda files and playbooks.
_MANIFEST_KEYS = {"jobs", "steps", "stages", "pipelines", "runs", "services", "spec"}
_MANIFEST_KEYS |= {"channels", "tasks"}


def read(text: Text, names: Names, document: Document = Document.DATA) -> Iterator[Statement]:
    documents, anchors = _parse(text)
    if document is Document.DATA and any(map(_is_manifest, documents)):
        document = Document.MANIFEST
    # An anchor's name can say what its value is, as a key does.
    named = {name: value for name, value in anchors.items() if names.role(name)}
    return tree.read([*documents, named], names, document)


def _is_manifest(node: tree.Node) -> bool:
    if isinstance(node, list):
        return any(map(_is_manifest, node))
    if not isinstance(node, dict):
        return False
    return any(isinstance(node.get(key), (dict, list)) for key in _MANIFEST_KEYS)


@once_per_file
def _parse(text: Text) -> tuple[list[tree.Node], dict[str, tree.Node]]:
    import yaml  # It would add to every start of Pants.

    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    open_nodes: list[list[Any]] = [[]]
    anchors: dict[str, tree.Node] = {}
    try:
        for event in yaml.parse(text.value.replace(OPAQUE, "_"), Loader=loader):
            if isinstance(event, yaml.ScalarEvent):
                scalar = _scalar(text, event)
                open_nodes[-1].append(scalar)
                if event.anchor and len(scalar.value) <= _LONGEST_ALIASED:
                    anchors[event.anchor] = scalar
            elif isinstance(event, yaml.AliasEvent):
                open_nodes[-1].append(anchors.get(event.anchor or ""))
            elif isinstance(event, yaml.CollectionStartEvent):
                open_nodes.append([])
                if len(open_nodes) > tree.DEEPEST:
                    raise Unreadable(tree.TOO_DEEP)
            elif isinstance(event, yaml.CollectionEndEvent):
                items = open_nodes.pop()
                is_mapping = isinstance(event, yaml.MappingEndEvent)
                open_nodes[-1].append(_mapping(items) if is_mapping else items)
    except yaml.MarkedYAMLError as e:
        line = e.problem_mark.line + 1 if e.problem_mark else 1
        raise Unreadable(f"it is not valid YAML ({e.problem})", line) from e
    return open_nodes[0], anchors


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
        raw = raw.cut(1, -1)
    if event.style == "|":
        return raw
    if event.style == '"':
        raw = raw.blanked(_FOLDED_BY_ESCAPE)
    folded = Text(raw.value.replace("\n", " "), raw.start)
    return folded.unescaped() if event.style == '"' else folded
