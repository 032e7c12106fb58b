"""The strings in Python that are not values: messages, comparisons and start-up minimums."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator

from pants_flashinfer.core.base.source import Text
from pants_flashinfer.core.base.versions import VERSION
from pants_flashinfer.core.sites import reasons
from pants_flashinfer.core.sites.meaning import prose
from pants_flashinfer.core.sites.meaning.names import Names
from pants_flashinfer.core.sites.meaning.vocabulary import words
from pants_flashinfer.core.sites.statement import Kind, Statement, cleared, not_live
from pants_flashinfer.core.sites.syntax.python_strings import Module, dotted_name, last_name

_OWN_TARGETS = ("flashinfer_pin", "package_pin", "pin_template")
# Words in the name of a function that answers a question, and of one that insists on the answer.
_ASKS = {"available", "can", "exists", "has", "is", "should", "supported", "supports"}
_ASKS |= {"least", "ge", "gt", "le", "lt", "newer", "older", "skip", "skipif", "xfail"}
_INSISTS = {"assert", "check", "ensure", "least", "min", "minimum", "require", "verify"}
_NOT_A_MINIMUM = {"max", "maximum", "most", "below", "less", "lt", "skip", "warn", "not"}
_NOT_A_MINIMUM |= {"equal", "equals", "eq", "exact"}
ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_OF_NOTE = (ast.Call, ast.Expr, ast.Compare, ast.If, ast.IfExp, ast.Assert, ast.Raise)


def has_no_values(function: str) -> bool:
    """Whether the strings that are passed to a function of this name are accounted for here."""
    return function in _OWN_TARGETS or prose.speaks(function) or _asks(function)


def _asks(function: str) -> bool:
    return not _ASKS.isdisjoint(words(function)) and "install" not in words(function)


def read(module: Module, names: Names) -> Iterator[Statement]:
    for node in module.nodes:
        if not isinstance(node, _OF_NOTE):
            continue
        if isinstance(node, ast.Expr) and (docstring := module.string(node.value)):
            yield not_live(docstring, reasons.PROSE)
        elif isinstance(node, ast.Call) and last_name(node.func) in _OWN_TARGETS:
            yield not_live(module.text_of(node), reasons.DECLARATION)
        yield from (not_live(text, reasons.MESSAGE) for text in _said(module, _message(node)))
        if comparison := _comparison(module, node, names):
            yield cleared(module.text_of(comparison), reasons.COMPARISON)
        yield from _minimum(module, node, names)


def _message(node: ast.AST) -> list[ast.AST]:
    if isinstance(node, ast.Assert) and node.msg:
        return [node.msg]
    if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
        return list(ast.iter_child_nodes(node.exc))
    if isinstance(node, ast.Call) and prose.speaks(last_name(node.func)):
        return list(ast.iter_child_nodes(node))
    return []


def _said(module: Module, nodes: Iterable[ast.AST]) -> Iterator[Text]:
    """The strings among `nodes`, but not those that they hand to other functions."""
    for node in nodes:
        if string := module.string(node):
            yield string
        elif not isinstance(node, ast.Call) or last_name(node.func) in ("format", "join", "dedent"):
            yield from _said(module, ast.iter_child_nodes(node))


def _comparison(module: Module, node: ast.AST, names: Names) -> ast.expr | None:
    """The part of `node` that picks a code path."""
    if isinstance(node, ast.Compare) and all(isinstance(op, ORDERINGS) for op in node.ops):
        return node
    if isinstance(node, ast.Call) and _asks(last_name(node.func)):
        return node
    if not isinstance(node, (ast.If, ast.IfExp)):
        return None
    if not re.search(r"\d\.\d", module.text_of(node.test).value):
        return None
    if isinstance(node, ast.If):
        branches = [*node.body, *node.orelse]
        code = " ".join(module.text_of(statement).value for statement in branches)
        if any(map(_stops, branches)) or ("install" in code and names.mentioned_in(code)):
            return None  # It may demand the version. Its own line will tell.
    return node.test


def _stops(statement: ast.AST) -> bool:
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        return last_name(statement.value.func) in ("exit", "fail", "abort", "die")
    return isinstance(statement, ast.Raise)


def _minimum(module: Module, statement: ast.AST, names: Names) -> Iterator[Statement]:
    """The minimum in a check that stops the program. One that picks a branch is a gate."""
    call: ast.AST | None = None
    if isinstance(statement, ast.Expr):
        call = statement.value
    elif isinstance(statement, ast.Assert):
        call = statement.test
    elif isinstance(statement, ast.If) and isinstance(statement.body[-1], ast.Raise):
        test = statement.test
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
            call = test.operand
    if not isinstance(call, ast.Call):
        return
    function = set(words(dotted_name(call.func)))
    if not function & _INSISTS or function & _NOT_A_MINIMUM:
        return
    nodes = [*call.args, *(keyword.value for keyword in call.keywords)]
    strings = list(filter(None, map(module.string, nodes)))
    members = [member for string in strings if (member := names.member(string.value))]
    versions = [string for string in strings if re.fullmatch(VERSION, string.value)]
    if members and len(versions) == 1:
        yield Statement(versions[0], reasons.MINIMUM, Kind.BOUND, member=members[0])
