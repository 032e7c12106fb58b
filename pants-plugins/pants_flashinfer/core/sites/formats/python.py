"""What Python says about the version: constants, requirement strings and version checks."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from pants_flashinfer.core.base.lazy import regex
from pants_flashinfer.core.base.source import Text, Unreadable, positions_of
from pants_flashinfer.core.sites import reasons
from pants_flashinfer.core.sites.formats.json_toml import read_toml
from pants_flashinfer.core.sites.meaning import leads, python_checks, tree
from pants_flashinfer.core.sites.meaning.evidence import DICT, Document
from pants_flashinfer.core.sites.meaning.names import Names
from pants_flashinfer.core.sites.statement import Statement, cleared
from pants_flashinfer.core.sites.syntax.numbers import numbers
from pants_flashinfer.core.sites.syntax.python_statements import parsed, statements_of
from pants_flashinfer.core.sites.syntax.python_strings import Module, last_name

# Calls that look for their strings, or change them. What they are given is not a value in use.
_HANDLES_TEXT = regex(r"format|write|replace|sub|search|match|find|index|remove|assert[A-Z]\w*")
# Calls that pair a name with its default.
_NAMES_A_DEFAULT = {"get", "getenv", "setdefault", "env", "add_argument", "option"}
_WRAPPERS = {"Version", "parse", "str", "Requirement", "frozenset", "set", "list", "tuple"}
# PEP 723.
_INLINE_METADATA = regex(r"(?m)^# /// script\n((?:#(?: .*)?\n){1,500}?)# ///$")
_COMMENT_PREFIX = regex(r"(?m)^#")
# Beside a version, these can change what a lead means: git's other commands, and versions that
# are spelled with underscores.
_ALSO_READ = [regex(r"git(?<!\wgit)\b"), regex(r"_(?<=\d_)\d+_\d")]
# What is assigned at the top of the file, or is given a version anywhere.
_ASSIGNED = regex(r"\n(?:(\w+)|[ \t]+(?:\w+\.)*(\w+)(?= ?[:=][^\n]{0,80}\d\.\d+\.\d)) ?[:=]")
# A syntax tree takes over 200 times the memory of its text.
LONGEST_PARSED = 1_000_000
_MOST_VARIABLES = 200


def read(text: Text, names: Names) -> Iterator[Statement]:
    if script := leads.INLINE_METADATA in text.value and _INLINE_METADATA.search(text.value):
        metadata = text.group(script, 1).blanked(_COMMENT_PREFIX)
        yield from read_toml(metadata, names, Document.MANIFEST)
    modules = _parse(_worth_parsing(text, names))
    for module in modules:
        yield from python_checks.read(module, names)
    usage = _Usage(modules)
    readers = [_Reader(module, names, usage) for module in modules]
    for reader in readers:
        yield from reader.gates()
    nodes = [node for reader in readers for node in reader.nodes()]
    for each in tree.read(nodes, names, Document.PROGRAM):
        is_searched = any(at.start <= each.text.start < at.end for at in usage.searched)
        yield each.doubted(reasons.ONLY_SEARCHED) if is_searched else each


def _worth_parsing(text: Text, names: Names) -> list[Text]:
    """The statements with a lead or a version, and those that use a name which they assign."""
    code, at = text.value, statements_of(text).at

    def with_uses(positions: Iterable[int]) -> set[Text]:
        found = set(map(at, positions))
        assigned = {
            "".join(name) for each in found for name in _ASSIGNED.findall(f"\n{each.value}")
        }
        uses = (
            use for name in sorted(assigned)[:_MOST_VARIABLES] for use in positions_of(name, code)
        )
        return found.union(map(at, uses))

    needed = with_uses(leads.stated(code, names))
    others = [start for start, _ in leads.named(code, names)]
    others += [match.start() for pattern in _ALSO_READ for match in pattern.finditer(code)]
    others += positions_of(names.family.check_off_variable, code)
    wanted = needed | with_uses(numbers(code).dotted) | set(map(at, others))
    for chosen in wanted, needed:
        if sum(len(each.value) for each in chosen) <= LONGEST_PARSED:
            return sorted(chosen, key=lambda each: each.start)
    raise Unreadable(f"the code to read around it is over {LONGEST_PARSED // 10**6} MB")


def _parse(statements: Sequence[Text]) -> list[Module]:
    """Each one that this Python is new enough to parse."""
    modules, problems = [], []
    for statement in statements:
        try:
            modules.append(parsed(statement))
        except Unreadable as e:
            problems.append(e)
    if problems and not modules:
        raise problems[0]
    return modules


class _Usage:
    """What the whole file does with its variables."""

    def __init__(self, modules: Sequence[Module]) -> None:
        self._modules = modules

    @cached_property
    def _comparisons(self) -> list[ast.Compare]:
        return [n for module in self._modules for n in module.nodes if isinstance(n, ast.Compare)]

    @cached_property
    def ordered(self) -> set[str]:
        return {
            last_name(part)
            for node in self._comparisons
            if isinstance(node.ops[0], python_checks.ORDERINGS)
            for part in ast.walk(node)
        }

    @cached_property
    def searched(self) -> list[Text]:
        """The collections that the code only tests with `in`."""
        tested = [
            last_name(node.comparators[0])
            for node in self._comparisons
            if isinstance(node.ops[0], (ast.In, ast.NotIn))
        ]
        uses = [n.id for m in self._modules if tested for n in m.nodes if isinstance(n, ast.Name)]
        return [
            module.text_of(node.value)
            for module in self._modules
            for node in module.tree.body
            if isinstance(node, ast.Assign)
            and (name := last_name(node.targets[-1])) in tested
            and uses.count(name) == tested.count(name) + 1
        ]


class _Reader:
    """Turns statements into a tree of names and values."""

    def __init__(self, module: Module, names: Names, usage: _Usage) -> None:
        self._module = module
        self._names = names
        self._usage = usage

    def gates(self) -> Iterator[Statement]:
        for node in self._module.nodes:
            if isinstance(node, ast.Assign) and self._is_gate(node.targets[-1]):
                yield cleared(self._module.text_of(node.value), reasons.COMPARISON)

    def nodes(self) -> Iterator[tree.Node]:
        return self._block(self._module.tree.body)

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
        return self._names.is_prefixed(name) and name in self._usage.ordered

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
