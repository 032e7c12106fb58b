"""What Python says about the version: constants, requirement strings and version checks."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from pants_flashinfer.core.base.source import Text, Unreadable
from pants_flashinfer.core.sites import reasons
from pants_flashinfer.core.sites.formats.json_toml import read_toml
from pants_flashinfer.core.sites.meaning import python_checks, tree
from pants_flashinfer.core.sites.meaning.evidence import DICT, Document
from pants_flashinfer.core.sites.meaning.names import Names
from pants_flashinfer.core.sites.statement import Statement, cleared
from pants_flashinfer.core.sites.syntax.python_strings import Module, last_name

# Calls that look for their strings, or change them. What they are given is not a value in use.
_HANDLES_TEXT = re.compile(
    r"format|write|replace|sub|search|match|find|index|remove|assert[A-Z]\w*"
)
# Calls that pair a name with its default.
_NAMES_A_DEFAULT = {"get", "getenv", "setdefault", "env", "add_argument", "option"}
_WRAPPERS = {"Version", "parse", "str", "Requirement", "frozenset", "set", "list", "tuple"}
# PEP 723.
_INLINE_METADATA = re.compile(r"(?m)^# /// script\n((?:#(?: .*)?\n){1,500}?)# ///$")
_COMMENT_PREFIX = re.compile(r"(?m)^#")
_DEFINITION = re.compile(r"(?m)^(?<=\n\n)(?:def |class |async def |@)")


def read(text: Text, names: Names) -> Iterator[Statement]:
    if script := "# /// script" in text.value and _INLINE_METADATA.search(text.value):
        metadata = text.group(script, 1).blanked(_COMMENT_PREFIX)
        yield from read_toml(metadata, names, Document.MANIFEST)
    for module in _modules(text):
        yield from python_checks.read(module, names)
        yield from _Reader(module, names).read()


def _modules(text: Text) -> list[Module]:
    """The whole file, or else each definition that this Python is new enough to parse."""
    try:
        return [Module(text)]
    except Unreadable:
        starts = [0, *(match.start() for match in _DEFINITION.finditer(text.value))]
        modules = []
        for start, end in zip(starts, [*starts[1:], len(text.value)]):
            try:
                modules.append(Module(text.cut(start, end)))
            except Unreadable:
                continue
        if not modules:
            raise
        return modules


class _Reader:
    """Turns statements into a tree of names and values."""

    def __init__(self, module: Module, names: Names) -> None:
        self._module = module
        self._names = names

    def read(self) -> Iterator[Statement]:
        for node in self._module.nodes:
            if isinstance(node, ast.Assign) and self._is_gate(node.targets[-1]):
                yield cleared(self._module.text_of(node.value), reasons.COMPARISON)
        nodes = list(self._block(self._module.tree.body))
        for each in tree.read(nodes, self._names, Document.PROGRAM):
            is_searched = any(at.start <= each.text.start < at.end for at in self._searched)
            yield each.doubted(reasons.ONLY_SEARCHED) if is_searched else each

    def _block(self, body: Sequence[ast.AST]) -> Iterator[tree.Node]:
        for statement in body:
            yield self._statement(statement)
            yield from map(self._value, getattr(statement, "decorator_list", ()))
            yield from (self._value(item.context_expr) for item in getattr(statement, "items", ()))
            for field in "body", "orelse", "finalbody", "handlers", "cases":
                yield from self._block(getattr(statement, field, ()))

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
            return {"def()": {argument.arg: self._value(default) for argument, default in pairs}}
        if isinstance(node, ast.Return) or (
            isinstance(node, ast.Expr) and not self._module.string(node.value)
        ):
            return self._value(node.value)
        return self._value(node.iter) if isinstance(node, ast.For) else None

    def _target(self, node: ast.AST) -> str:
        if isinstance(node, ast.Subscript):
            key = self._module.string(node.slice)
            if key and not key.value.isupper() and not self._names.role(key.value):
                return last_name(node.value)  # As in `extras["gpu"] = [...]`.
            return key.value if key else ""
        return "" if self._is_gate(node) else last_name(node)

    def _is_gate(self, target: ast.AST) -> bool:
        """`MLA_FLASHINFER_VERSION` is a feature gate if something is ordered against it."""
        name = last_name(target)
        return self._names.is_prefixed(name) and name in self._ordered

    @cached_property
    def _comparisons(self) -> list[ast.Compare]:
        return [node for node in self._module.nodes if isinstance(node, ast.Compare)]

    @cached_property
    def _ordered(self) -> set[str]:
        return {
            last_name(part)
            for node in self._comparisons
            if isinstance(node.ops[0], python_checks.ORDERINGS)
            for part in ast.walk(node)
        }

    @cached_property
    def _searched(self) -> list[Text]:
        """The collections that the code only tests with `in`."""
        tested = [
            last_name(node.comparators[0])
            for node in self._comparisons
            if isinstance(node.ops[0], (ast.In, ast.NotIn))
        ]
        uses = [n.id for n in self._module.nodes if isinstance(n, ast.Name)] if tested else []
        return [
            self._module.text_of(node.value)
            for node in self._module.tree.body
            if isinstance(node, ast.Assign)
            and (name := last_name(node.targets[-1])) in tested
            and uses.count(name) == tested.count(name) + 1
        ]

    def _value(self, node: ast.AST | None) -> tree.Node:
        if isinstance(node, (ast.List, ast.Tuple, ast.Set)):
            return [self._value(item) for item in node.elts]
        if isinstance(node, ast.Dict):
            keys = [self._module.string(key) if key else None for key in node.keys]
            items = {
                key.value if key else f"#{index}": self._value(value)
                for index, (key, value) in enumerate(zip(keys, node.values))
            }
            return {DICT: items}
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
        function = last_name(call.func)
        if _HANDLES_TEXT.fullmatch(function) or python_checks.has_no_values(function):
            return None
        arguments = [self._value(argument) for argument in call.args]
        if function in _WRAPPERS and len(arguments) == 1:
            return arguments[0]
        keywords = {keyword.arg or "**": self._value(keyword.value) for keyword in call.keywords}
        if function in _NAMES_A_DEFAULT and arguments and isinstance(arguments[0], Text):
            default = arguments[1] if len(arguments) == 2 else None
            return {f"{function}()": {"name": arguments[0], "default": default, **keywords}}
        own: tree.Node = {f"{function}()": [*arguments, keywords]}
        if isinstance(call.func, ast.Attribute) and isinstance(call.func.value, ast.Call):
            # In a chain such as `image.pip_install(...).env(...)`, each call counts.
            return [own, self._value(call.func.value)]
        return own
