"""Markdown and reStructuredText: only code blocks are live, and an attribution's headings."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from pants_flashinfer.core.base.lazy import all_matches, once_per_file, regex
from pants_flashinfer.core.base.source import Text
from pants_flashinfer.core.base.versions import VERSION
from pants_flashinfer.core.sites import reasons
from pants_flashinfer.core.sites.formats import code_blocks
from pants_flashinfer.core.sites.meaning import leads
from pants_flashinfer.core.sites.meaning.names import Names
from pants_flashinfer.core.sites.statement import WARNING_KINDS, Statement, not_live
from pants_flashinfer.core.sites.syntax import markdown
from pants_flashinfer.core.sites.syntax.excerpt import Excerpt
from pants_flashinfer.core.sites.syntax.markdown import Block
from pants_flashinfer.core.sites.syntax.numbers import numbers

_RST_BLOCK = regex(r"(?:\.\. (?:code-block|code|sourcecode|prompt)::.*|(?!\.\. )\S.*::|::)")
_ATTRIBUTION = regex(
    r"(?m)^(?:#{1,6} |[-*] |\| ?)?[ *`\[]{0,4}(?P<name>[\w.-]{1,100})[*`]{0,2}(?:\]\(\S{1,200}\))?"
    rf"(?: {{1,60}}\(| {{1,60}}\| {{0,60}}| {{1,60}}|==)v?(?P<version>{VERSION})(?![\w.])"
)
_PIP_INSTALL = regex(r"pip3? install [^\n;&|`$]*")
_SETTING = regex(
    r"(?:ver|version|ref|tag|rev|revision|commit|branch|default|value|checkout|hard|-b)"
    r"""["']?[ =:]{1,3}["']?v?(?:\d+\.\d|[0-9a-f]{7})"""
    r"""|(?<!=)=["']?v?(?:\d+\.\d+\.\d|[0-9a-f]{7})"""
)


def read_markdown(text: Text, names: Names) -> Iterator[Statement]:
    return _read_blocks(text, markdown.code_blocks(text), names)


def may_state(text: str, names: Names) -> bool:
    """Whether the name has a lead, or is a key between the same fences as a version or a ref."""
    if leads.has_any(text, names, can_float=False):
        return True
    named = (each for each in _stretches(text) if names.mentioned_in(each))
    return any(_has_a_setting(each) and leads.has_a_key(each, names) for each in named)


@once_per_file
def _stretches(text: str) -> list[str]:
    """Without what pip is given, which has a lead if it has a version."""
    return [part for each in _PIP_INSTALL.sub("", text).split("```") for part in each.split("~~~")]


@once_per_file
def _has_a_setting(text: str) -> bool:
    return bool(_SETTING.search(numbers(text).excerpt.lower()))


def read_rst(text: Text, names: Names) -> Iterator[Statement]:
    blocks: list[Block] = []
    indent = None
    for line in text.find(markdown.LINE):
        content = line.value.strip()
        depth = len(line.value) - len(line.value.lstrip())
        if indent is not None and (depth > indent or not content):
            blocks[-1].lines.append(line)
        elif "::" in content and _RST_BLOCK.fullmatch(content):
            blocks.append(Block(content.rpartition("::")[2].strip().lower(), []))
            indent = depth
        else:
            indent = None
    return _read_blocks(text, map(_dedented, blocks), names)


def _dedented(block: Block) -> Block:
    filled = [line for line in block.lines if line.value.strip()]
    indent = min((len(line.value) - len(line.value.lstrip()) for line in filled), default=0)
    return Block(block.language, [line.cut(indent) for line in filled])


def read_attributions(text: Text, names: Names) -> Iterator[Statement]:
    for entry in all_matches(_ATTRIBUTION, text.value):
        if member := names.member(entry["name"]):
            yield Statement(text.group(entry, "version"), reasons.ATTRIBUTED, member=member)
    yield not_live(text, reasons.PROSE)


def _read_blocks(text: Text, blocks: Iterable[Block], names: Names) -> Iterator[Statement]:
    prose_start = 0
    for language, lines in blocks:
        if not lines:
            continue
        yield not_live(text.cut(prose_start, lines[0].start - text.start), reasons.PROSE)
        prose_start = lines[-1].end - text.start
        code = Excerpt(lines, text)
        if leads.is_of_note(code.text.value) or leads.named(code.text.value, names):
            # An example may leave the version open: its reader wants the newest.
            found = code_blocks.read(code, language, names)
            yield from (each for each in found if each.kind not in WARNING_KINDS)
    yield not_live(text.cut(prose_start), reasons.PROSE)
