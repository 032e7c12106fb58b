"""Parses Python, and BUILD files, into `ast` nodes whose strings can be found in the text."""

from __future__ import annotations

import ast
import re
import symtable
import sys
from functools import cached_property

from pants_flashinfer.core.base.lazy import regex
from pants_flashinfer.core.base.source import OPAQUE, Text, Unreadable

_LONG_STRING = r"""(?P<long>"{3}|'{3})(?P<long_text>(?s:\\.|.)*?)(?P=long)"""
_SHORT_STRING = r"""(?P<short>["'])(?P<short_text>(?:\\(?s:.)|.)*?)(?P=short)"""
_STRING_OR_COMMENT = regex(rf"#.*|{_LONG_STRING}|{_SHORT_STRING}")
_MATCH_STATEMENT = regex(r"(?m)^([ \t]*)((?:match|case) .*):(?=[ \t]*(?:#.*)?$)")
# Python warns of an unknown escape, such as `\d`, and Pants would print that warning.
_ESCAPED_CHARACTER = regex(r"""\\(?:(?P<kept>[\\'"\n])|.)""")
# Up to Python 3.10, code this long can nest deeply enough to overflow the stack.
_LONG_ENOUGH_TO_CRASH = 4000


class Module:
    def __init__(self, text: Text) -> None:
        self._text = text
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", text.value))]
        code = text.value.replace(OPAQUE, "_")
        code = _ESCAPED_CHARACTER.sub(lambda escape: escape[0] if escape["kept"] else "__", code)
        if sys.version_info < (3, 10):
            # The repository's Python is often newer than the one that runs Pants.
            code = _MATCH_STATEMENT.sub(lambda m: f"{m[1]}{'if 1'.ljust(len(m[2]))}:", code)
        try:
            if sys.version_info < (3, 11) and len(code) > _LONG_ENOUGH_TO_CRASH:
                symtable.symtable(code, "", "exec")  # It guards its recursion.
            self.tree = ast.parse(code)
        except SyntaxError as e:
            version = "{}.{}".format(*sys.version_info)
            raise Unreadable(f"it is not valid Python {version} ({e.msg})", e.lineno or 1) from e
        except MemoryError as e:
            raise RecursionError from e

    @cached_property
    def nodes(self) -> list[ast.AST]:
        """Every node but those inside an f-string, which have no true positions before 3.12."""
        nodes: list[ast.AST] = [self.tree]
        for node in nodes:
            if not isinstance(node, ast.JoinedStr):
                nodes.extend(ast.iter_child_nodes(node))
        return nodes

    def text_of(self, node: ast.expr | ast.stmt) -> Text:
        start = self._line_starts[node.lineno - 1] + node.col_offset
        end = self._line_starts[(node.end_lineno or 1) - 1] + (node.end_col_offset or 0)
        return self._text.cut(start, end)

    def string(self, node: ast.AST) -> Text | None:
        """The text of a string literal. Adjacent literals are one, with spaces where they meet."""
        is_plain = isinstance(node, ast.Constant) and isinstance(node.value, str)
        if not (is_plain or isinstance(node, ast.JoinedStr)) or not isinstance(node, ast.expr):
            return None
        literal = self.text_of(node)
        parts = [
            literal.group(match, "long_text" if match["long"] else "short_text")
            for match in _STRING_OR_COMMENT.finditer(literal.value)
            if match["long"] or match["short"]
        ]
        return Text.spliced(parts).unescaped() if parts else None


def dotted_name(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return f"{dotted_name(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def last_name(node: ast.AST) -> str:
    """`c` for `a.b.c`."""
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""
