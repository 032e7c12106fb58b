"""What Python says about the version: constants, requirement strings and version checks."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from pants_flashinfer.core.base.source import Text, Unreadable
from pants_flashinfer.core.base.versions import VERSION
from pants_flashinfer.core.sites.formats.data_files import read_toml
from pants_flashinfer.core.sites.meaning import tree
from pants_flashinfer.core.sites.meaning.names import Names, words
from pants_flashinfer.core.sites.statement import Kind, Statement
from pants_flashinfer.core.sites.syntax.python_strings import Module, dotted_name

# Calls whose strings are said, searched for or declared to this plugin, and not used.
_ONLY_TALKS = re.compile(
    r"print|echo|exit|fail|format|write|log|debug|info|warn\w*|error|exception|critical|\w+Error|"
    r"\w*Exception|\w*Warning|replace|sub|search|match|startswith|endswith|find|index|remove|"
    r"\w*skip\w*|xfail|parametrize|assert[A-Z]\w*|\w+_once|flashinfer_pin|package_pin|pin_template"
)
# Calls that pair a name with its default.
_NAMES_A_DEFAULT = {"get", "getenv", "setdefault", "env", "add_argument", "option"}
_CHECK_WORDS = {"assert", "check", "ensure", "least", "min", "minimum", "require", "verify"}
_ASKING_WORDS = {"available", "can", "exists", "has", "is", "should", "supported", "supports"}
_NOT_A_MINIMUM = {"max", "maximum", "most", "below", "less", "lt", "skip", "warn", "not"}
# PEP 723.
_INLINE_METADATA = re.compile(r"(?m)^# /// script\n((?:#(?: .*)?\n){1,500}?)# ///$")
_COMMENT_PREFIX = re.compile(r"(?m)^#")
_DEFINITION = re.compile(r"(?m)^(?<=\n\n)(?:def |class |async def |@)")
_STATED = re.compile(
    r"""["'](?:(?:nightly-v|v|[=<>~^]=?)?\d{1,9}\.\d[^"'\n]{0,40}|[0-9a-f]{7,40})["']"""
)
_STATED_AFTER_NAME = re.compile(r".{0,150}?(?:[=@/<>-] ?|[ -]v)(?:v?\d{1,9}\.\d|[0-9a-f]{7})")
_INSTALL_BEFORE_NAME = re.compile(r"pip.{0,9}install.*\Z")
_NEARBY = 400
_WRAPPERS = {"Version", "parse", "str", "Requirement"}


def read(text: Text, names: Names) -> Iterator[Statement]:
    if script := "# /// script" in text.value and _INLINE_METADATA.search(text.value):
        yield from read_toml(text.group(script, 1).blanked(_COMMENT_PREFIX), names)
    if not _could_state_a_version(text.value, names):
        return
    try:
        modules = [Module(text)]
    except Unreadable:
        # Syntax newer than Pants's own Python matters only in a definition that may hold a site.
        starts = [0, *(match.start() for match in _DEFINITION.finditer(text.value)), None]
        parts = [text.cut(start or 0, end) for start, end in zip(starts, starts[1:])]
        try:
            modules = [Module(part) for part in parts if _could_state_a_version(part.value, names)]
        except Unreadable:
            modules = [Module(text)]
    for module in modules:
        yield from _Reader(module, names).statements(module.tree.body)


def _could_state_a_version(code: str, names: Names) -> bool:
    """Most code that names the package only calls it, and is not worth parsing."""
    return any(
        _STATED.search(code, max(0, at - _NEARBY), at + _NEARBY)
        or _STATED_AFTER_NAME.match(code, at)
        or _INSTALL_BEFORE_NAME.search(code, max(0, at - 80), at)
        for at in names.positions_in(code)
    )


class _Reader:
    def __init__(self, module: Module, names: Names) -> None:
        self._module = module
        self._names = names

    def statements(self, body: Sequence[ast.AST]) -> Iterator[Statement]:
        for statement in body:
            yield from self._minimums(statement)
            yield from tree.read(self._statement(statement), self._names)
            for field in "body", "orelse", "finalbody", "handlers", "cases":
                yield from self.statements(getattr(statement, field, ()))

    def _statement(self, node: ast.AST) -> tree.Node:
        if isinstance(node, ast.Assign):
            return {self._target(node.targets[-1]): self._value(node.value)}
        if isinstance(node, (ast.AnnAssign, ast.AugAssign)):
            return {self._target(node.target): self._value(node.value)}
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            arguments = node.args
            pairs = [
                *zip(reversed(arguments.args), reversed(arguments.defaults)),
                *zip(arguments.kwonlyargs, arguments.kw_defaults),
            ]
            return {argument.arg: self._value(default) for argument, default in pairs}
        if isinstance(node, (ast.Expr, ast.Return)) and not self._module.string(node.value or node):
            return self._value(node.value)
        return self._value(node.iter) if isinstance(node, ast.For) else None

    def _target(self, node: ast.AST) -> str:
        key = self._module.string(node.slice) if isinstance(node, ast.Subscript) else None
        name = key.value if key else dotted_name(node).rpartition(".")[2]
        # `MLA_FLASHINFER_VERSION` is a feature gate if something is ordered against it.
        is_gate = self._names.is_prefixed(name) and name in self._ordered
        return "" if is_gate else name

    @cached_property
    def _ordered(self) -> set[str]:
        return {
            dotted_name(part).rpartition(".")[2]
            for node in ast.walk(self._module.tree)
            if isinstance(node, ast.Compare) and not isinstance(node.ops[0], (ast.Eq, ast.NotEq))
            for part in ast.walk(node)
        }

    def _value(self, node: ast.AST | None) -> tree.Node:
        if isinstance(node, (ast.List, ast.Tuple, ast.Set)):
            return [self._value(item) for item in node.elts]
        if isinstance(node, ast.Dict):
            keys = [self._module.string(key) if key else None for key in node.keys]
            return {
                key.value if key else str(index): self._value(value)
                for index, (key, value) in enumerate(zip(keys, node.values))
            }
        if isinstance(node, ast.Call):
            return self._call(node)
        if isinstance(node, ast.BinOp):
            return [self._value(node.left), self._value(node.right)]
        if isinstance(node, ast.IfExp):
            return [self._value(node.body), self._value(node.orelse)]
        if isinstance(node, ast.BoolOp):
            return self._value(node.values[-1]) if isinstance(node.op, ast.Or) else None
        if isinstance(node, (ast.Starred, ast.Await)):
            return self._value(node.value)
        return self._module.string(node) if node else None

    def _call(self, call: ast.Call) -> tree.Node:
        function = dotted_name(call.func).rpartition(".")[2]
        if _ONLY_TALKS.fullmatch(function) or _ASKING_WORDS.intersection(words(function)):
            return None
        arguments = [self._value(argument) for argument in call.args]
        if function in _WRAPPERS and len(arguments) == 1:
            return arguments[0]
        node = {keyword.arg or "**": self._value(keyword.value) for keyword in call.keywords}
        if function in _NAMES_A_DEFAULT and arguments and isinstance(arguments[0], Text):
            default = arguments[1] if len(arguments) == 2 else None
            return {"name": arguments[0], "default": default, **node}
        # In a chain such as `image.pip_install(...).env(...)`, each call counts.
        chained = self._value(call.func.value) if isinstance(call.func, ast.Attribute) else None
        return {**node, "": [*arguments, chained]}

    def _minimums(self, statement: ast.AST) -> Iterator[Statement]:
        """The minimum in a check that stops the program. One that picks a branch is a gate."""
        call: ast.AST | None = None
        if isinstance(statement, ast.Expr):
            call = statement.value
        elif isinstance(statement, ast.Assert):
            call = statement.test
        elif isinstance(statement, ast.If) and isinstance(statement.body[-1], ast.Raise):
            test = statement.test
            negated = isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not)
            call = test.operand if negated else None  # type: ignore[attr-defined]
        if not isinstance(call, ast.Call):
            return
        function = set(words(dotted_name(call.func)))
        if not function & _CHECK_WORDS or function & _NOT_A_MINIMUM:
            return
        nodes = [*call.args, *(keyword.value for keyword in call.keywords)]
        strings = list(filter(None, map(self._module.string, nodes)))
        members = [member for s in strings if (member := self._names.member(s.value))]
        versions = [string for string in strings if re.fullmatch(VERSION, string.value)]
        if members and len(versions) == 1:
            yield Statement(versions[0], Kind.BOUND, member=members[0])
