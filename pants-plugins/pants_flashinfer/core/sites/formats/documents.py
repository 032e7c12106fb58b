"""Markdown and reStructuredText: only code blocks are live, and an attribution's headings."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from pants_flashinfer.core.base.lazy import all_matches, once_per_file, regex
from pants_flashinfer.core.base.source import Text
from pants_flashinfer.core.base.versions import VERSION
from pants_flashinfer.core.sites import reasons
from pants_flashinfer.core.sites.formats import code_blocks
from pants_flashinfer.core.sites.meaning import leads
from pants_flashinfer.core.sites.meaning.names import Names
from pants_flashinfer.core.sites.statement import WARNING_KINDS, Statement, not_live
from pants_flashinfer.core.sites.syntax.excerpt import Excerpt
from pants_flashinfer.core.sites.syntax.numbers import numbers

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_LINE = regex(r"(?m)^.*\n?")
_FENCE = regex(r"```|~~~")
# MyST's fenced directives that have Markdown inside.
_ADMONITION = regex(r"\{(?!code|sourcecode|literal|eval)")
_INDENTED_COMMAND = regex(
    r"(?m)^(?: {4}|\t)[ \t]*(?:\$ )?(?:sudo |python[\d.]* -m |uv )?pip3? install (?:.*\\\n)*.*"
)
_RST_BLOCK = regex(r"(?:\.\. (?:code-block|code|sourcecode|prompt)::.*|(?!\.\. )\S.*::|::)")
_ATTRIBUTION = regex(
    r"(?m)^(?:#{1,6} |[-*] |\| ?)?[ *`\[]{0,4}(?P<name>[\w.-]{1,100})[*`]{0,2}(?:\]\(\S{1,200}\))?"
    rf"(?: {{1,60}}\(| {{1,60}}\| {{0,60}}| {{1,60}}|==)v?(?P<version>{VERSION})(?![\w.])"
)
_SETTING = regex(
    r"(?:ver|version|ref|tag|rev|revision|commit|branch|default|value|checkout|hard|-b)"
    r"""["']?[ =:]{1,3}["']?v?(?:\d+\.\d|[0-9a-f]{7})"""
    r"""|(?<!=)=["']?v?(?:\d+\.\d+\.\d|[0-9a-f]{7})"""
)
_DEEPEST = 4


class _Block(NamedTuple):
    language: str
    # Without the indentation and the `>` that belong to the document.
    lines: list[Text]


def read_markdown(text: Text, names: Names) -> Iterator[Statement]:
    return _read_blocks(text, _code_blocks(text), names)


def may_state(text: str, names: Names) -> bool:
    """Whether the name has a lead, or shares a stretch between fences with a version or a ref."""
    if leads.has_any(text, names):
        return True
    named = (each for each in _stretches(text) if names.mentioned_in(each))
    return any(_has_a_setting(each) and leads.has_a_key(each, names) for each in named)


@once_per_file
def _stretches(text: str) -> list[str]:
    return [part for each in text.split("```") for part in each.split("~~~")]


@once_per_file
def _has_a_setting(text: str) -> bool:
    return bool(_SETTING.search(numbers(text).excerpt.lower()))


@once_per_file
def _code_blocks(text: Text) -> list[_Block]:
    has_code = _FENCE.search(text.value) or _INDENTED_COMMAND.search(text.value)
    return list(_markdown_blocks(list(text.find(_LINE)), depth=0)) if has_code else []


@cache
def _markdown_parser() -> MarkdownIt:
    from markdown_it import MarkdownIt  # It would add to every start of Pants.

    # MkDocs and MDX indent fences as they like, so indentation alone does not make code here.
    return MarkdownIt("commonmark").disable(["code", "inline", "lheading", "reference"])


def _markdown_blocks(lines: list[Text], depth: int) -> Iterator[_Block]:
    for token in _markdown_parser().parse("".join(line.value for line in lines)):
        if not token.map:
            continue
        own = lines[token.map[0] : token.map[1]]
        if token.type == "fence":
            contents = token.content.splitlines(keepends=True)
            code = [_ending(line, content) for line, content in zip(own[1:], contents)]
            if _ADMONITION.match(token.info.strip()) and depth < _DEEPEST:
                yield from _markdown_blocks(code, depth + 1)
            else:
                language = re.sub(r"^\{[\w-]*\}", "", token.info.strip()).lower()
                yield _Block("".join(re.findall(r"\w+", language)[:1]), code)
        elif token.type == "html_block" and not token.content.lstrip().startswith("<!--"):
            if _FENCE.search(token.content) and depth < _DEEPEST:
                yield from _markdown_blocks([_without_tag(line) for line in own], depth + 1)
        elif token.type == "paragraph_open":
            paragraph = Text.spliced(own)
            yield from (_Block("", [each]) for each in paragraph.find(_INDENTED_COMMAND))


def _ending(line: Text, content: str) -> Text:
    """The end of a line that is a block's content. The parser may have turned tabs into spaces."""
    content = content if line.value.endswith(content) else content.lstrip(" ")
    return line.cut(len(line.value) - len(content))


def _without_tag(line: Text) -> Text:
    return line.blanked(re.compile(r"^\s*</?[A-Za-z].*>\s*$"))


def read_rst(text: Text, names: Names) -> Iterator[Statement]:
    blocks: list[_Block] = []
    indent = None
    for line in text.find(_LINE):
        content = line.value.strip()
        depth = len(line.value) - len(line.value.lstrip())
        if indent is not None and (depth > indent or not content):
            blocks[-1].lines.append(line)
        elif "::" in content and _RST_BLOCK.fullmatch(content):
            blocks.append(_Block(content.rpartition("::")[2].strip().lower(), []))
            indent = depth
        else:
            indent = None
    return _read_blocks(text, map(_dedented, blocks), names)


def _dedented(block: _Block) -> _Block:
    filled = [line for line in block.lines if line.value.strip()]
    indent = min((len(line.value) - len(line.value.lstrip()) for line in filled), default=0)
    return _Block(block.language, [line.cut(indent) for line in filled])


def read_attributions(text: Text, names: Names) -> Iterator[Statement]:
    for entry in all_matches(_ATTRIBUTION, text.value):
        if member := names.member(entry["name"]):
            yield Statement(text.group(entry, "version"), reasons.ATTRIBUTED, member=member)
    yield not_live(text, reasons.PROSE)


def _read_blocks(text: Text, blocks: Iterable[_Block], names: Names) -> Iterator[Statement]:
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
