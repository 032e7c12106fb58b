"""Finds the code blocks of a Markdown document."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from pants_flashinfer.core.base.lazy import once_per_file, regex
from pants_flashinfer.core.base.source import Text

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock

LINE = regex(r"(?m)^.*\n?")
_FENCE = "```"
_OTHER_FENCES = ("````", "~~~")
# MyST's fenced directives that have Markdown inside.
_ADMONITION = regex(r"\{(?!code|sourcecode|literal|eval)")
_INDENTED_COMMAND = regex(
    r"(?m)^(?: {4}|\t)[ \t]*(?:\$ )?(?:sudo |python[\d.]* -m |uv )?pip3? install (?:.*\\\n)*.*"
)
_NOTHING_MORE = regex(r"[ \t]*(?:\n|\Z)")
_DEEPEST = 4


class Block(NamedTuple):
    language: str
    # Without the indentation and the `>` that belong to the document.
    lines: list[Text]


@once_per_file
def code_blocks(text: Text) -> Sequence[Block]:
    is_all_prose = plain_prose(text) == [text]
    return [] if is_all_prose else list(_blocks(list(text.find(LINE)), depth=0))


@once_per_file
def plain_prose(text: Text) -> Sequence[Text]:
    """What it takes no parser to know as prose: all between the fences, if they plainly pair up."""
    parts, start = [], text.start
    for part in text.value.split(_FENCE):
        parts.append(Text(part, start))
        start += len(part) + len(_FENCE)
    prose = parts[::2]
    is_plain = (
        len(parts) % 2
        and not any(fence in text.value for fence in _OTHER_FENCES)
        and all(each.value.rstrip(" \t")[-1:] in ("\n", "") for each in parts[:-1])
        and all(_NOTHING_MORE.match(each.value) for each in prose[1:])
    )
    return [each for each in prose if not _indented_commands(each)] if is_plain else []


@once_per_file
def without_dots_in_prose(text: str) -> str:
    """So prose has no versions. Its words stay: they can say whose the code's version is."""
    whole = Text(text)
    return whole.changed_in(plain_prose(whole), lambda prose: prose.replace(".", " ")).value


def _indented_commands(prose: Text) -> list[Text]:
    return list(prose.find(_INDENTED_COMMAND)) if " install " in prose.value else []


@cache
def _parser() -> MarkdownIt:
    # It would add to every start of Pants.
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import html_block

    def comment(state: StateBlock, line: int, end: int, silent: bool) -> bool:
        is_comment = state.src.startswith("<!--", state.bMarks[line] + state.tShift[line])
        return is_comment and html_block(state, line, end, silent)

    # MkDocs and MDX indent fences as they like, so indentation alone does not make code here.
    parser = MarkdownIt("commonmark").disable(["code", "inline", "lheading", "reference"])
    # They also put fences right inside of tags, so only a comment hides one.
    parser.block.ruler.at("html_block", comment, {"alt": ["paragraph", "blockquote"]})
    return parser


def _blocks(lines: list[Text], depth: int) -> Iterator[Block]:
    for token in _parser().parse("".join(line.value for line in lines)):
        if not token.map:
            continue
        own = lines[token.map[0] : token.map[1]]
        if token.type == "fence":
            contents = token.content.splitlines(keepends=True)
            code = [_ending(line, content) for line, content in zip(own[1:], contents)]
            if _ADMONITION.match(token.info.strip()) and depth < _DEEPEST:
                yield from _blocks(code, depth + 1)
            else:
                language = re.sub(r"^\{[\w-]*\}", "", token.info.strip()).lower()
                yield Block("".join(re.findall(r"\w+", language)[:1]), code)
        elif token.type == "paragraph_open":
            yield from (Block("", [each]) for each in _indented_commands(Text.spliced(own)))


def _ending(line: Text, content: str) -> Text:
    """The end of a line that is a block's content. The parser may have turned tabs into spaces."""
    content = content if line.value.endswith(content) else content.lstrip(" ")
    return line.cut(len(line.value) - len(content))
