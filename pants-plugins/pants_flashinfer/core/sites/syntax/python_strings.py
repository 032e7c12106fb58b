"""Parses Python, and BUILD files, into `ast` nodes whose strings can be found in the text."""

from __future__ import annotations

import ast
import re
import symtable
import sys
import warnings

from pants_flashinfer.core.base.source import OPAQUE, Text, Unreadable

_OPENING_QUOTE = re.compile(r"""[A-Za-z]{0,2}("{3}|'{3}|"|')""")
_MATCH_STATEMENT = re.compile(r"(?m)^([ \t]*)((?:match|case) .*):(?=[ \t]*(?:#.*)?$)")
_ESCAPE = re.compile(r"""\\(?=["'])|\\[nt]""")


class Module:
    def __init__(self, text: Text) -> None:
        self._text = text
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", text.value))]
        code = text.value.replace(OPAQUE, "_")
        if sys.version_info < (3, 10):
            # The repository's Python is often newer than the one that runs Pants.
            code = _MATCH_STATEMENT.sub(lambda m: f"{m[1]}{'if 1'.ljust(len(m[2]))}:", code)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                if sys.version_info < (3, 11) and len(code) > 4000:
                    # It guards its recursion, where `ast.parse` overflows the stack.
                    symtable.symtable(code, "", "exec")
                self.tree = ast.parse(code)
        except SyntaxError as e:
            version = "{}.{}".format(*sys.version_info)
            raise Unreadable(f"it is not valid Python {version} ({e.msg})", e.lineno or 1) from e
        except MemoryError as e:
            raise RecursionError from e

    def string(self, node: ast.AST) -> Text | None:
        """The text between the quotes of a string literal, as it is written."""
        is_plain = isinstance(node, ast.Constant) and isinstance(node.value, str)
        if not (is_plain or isinstance(node, ast.JoinedStr)) or not isinstance(node, ast.expr):
            return None
        start = self._line_starts[node.lineno - 1] + node.col_offset
        end = self._line_starts[(node.end_lineno or 1) - 1] + (node.end_col_offset or 0)
        literal = self._text.cut(start, end)
        quote = _OPENING_QUOTE.match(literal.value)
        return literal.cut(quote.end(), -len(quote[1])).blanked(_ESCAPE) if quote else None


def dotted_name(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return f"{dotted_name(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""
