"""What shell text says about the version: assignments, installs and checkouts."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from enum import Enum

from pants_flashinfer.core.base.source import Text, Unreadable
from pants_flashinfer.core.base.versions import WHOLE_VERSION, parse_version
from pants_flashinfer.core.sites.meaning import values
from pants_flashinfer.core.sites.meaning.checkouts import Checkouts
from pants_flashinfer.core.sites.meaning.names import Names, holds_other_versions
from pants_flashinfer.core.sites.statement import BESIDE_HASH, Kind, Statement
from pants_flashinfer.core.sites.syntax.shell_words import Command, statements

_ASSIGNMENT = re.compile(r"(?:-D|--(?:build-arg|env|set)=|--)?([A-Za-z_*][\w.*-]*)(?::\w+)?\+?=")
_INSTALLS = re.compile(r"(?<!un)install|^(?:download|wheel|add|for|--with|--spec)$", re.I)
_INSTALLER = re.compile(r"pip|uv|conda|mamba|poetry|pdm", re.I)
# Commands that talk about text, or look for it, without acting on it.
_TALKS = re.compile(
    r"(?:echo|printf|cat|[ef]?grep|rg|sed|awk|perl|test|\[\[?|case|gh|log\w*|\w*(?:_|\b)"
    r"(?:info|warn|warning|error|die|fail|usage|msg|print|note))"
)
_TESTS = re.compile(r"[ef]?grep|test|\[\[?|case|python[\d.]*")
_FETCHES = re.compile(r"curl|wget|aria2c|tar|cp|mv|unzip")
_PROSE = re.compile(r"[A-Z][a-z]+[:,]?|please|try|use|see|then|or|to")
LIVE_FILE = re.compile(r".*(?:\.(?:txt|in|env|sh|cfg|toml)|Dockerfile.*|GITHUB_(?:ENV|OUTPUT)\}?)")
_RUNS_NEXT_WORD = re.compile(r"-[a-z]*c|eval|--?command")
_ESCAPED_NEWLINE = re.compile(r"\\n")
_QUOTE_AT_END = re.compile(r"""^\\?['"]|\\?['"]$""")
_NOT_A_PACKAGE = {"-e", "-r", "-c", "-t", "--target", "--extra", "--group", "--no-binary"}
_PULLS = {"run", "pull", "create"}
_PROSE_NAMES = re.compile(
    r"(?i)(?:^|[_.-])(?:body|comments?|desc|description|docs?|doc_?string|epilog|err|error|"
    r"examples?|help|hint|if|label|message|msg|notes?|placeholder|prompt|reason|summary|text|"
    r"title|usage|warning)s?_*$"
)
_VERSIONS = re.compile(WHOLE_VERSION)
_VERSION_OF = re.compile(r"""\b(\w{1,80})\.__version__|version\(\\?["']([\w.-]+)""")
_DEEPEST = 8
_TESTED = "the command that installs it also tests for that version"


class Trust(Enum):
    """How sure it is that the text is run."""

    SCRIPT = "a script or a Dockerfile"
    VALUE = "a string in a configuration file or a program"
    EXAMPLE = "a code block in a document"


class Shell:
    def __init__(self, names: Names, trust: Trust = Trust.SCRIPT) -> None:
        self._names = names
        self._trust = trust
        self._depth = 0
        self.checkouts = Checkouts(names)

    def read(self, text: Text) -> list[Statement]:
        return [hit for commands in statements(text) for hit in self._statement(commands)]

    def read_as_one(self, text: Text) -> list[Statement]:
        """For text that succeeds or fails as a whole, such as a `RUN`."""
        return self._statement([command for each in statements(text) for command in each])

    def _nested(self, text: Text) -> list[Statement]:
        if self._depth == _DEEPEST:
            raise Unreadable(f"its commands nest more than {_DEEPEST} deep")
        self._depth += 1
        hits = self.read_as_one(text)
        self._depth -= 1
        return hits

    def _statement(self, commands: Sequence[Command]) -> list[Statement]:
        hits: list[Statement] = []
        subshells = []
        for command in commands:
            if command.words:
                hits += self._command(command)
            elif command.heredoc:
                hits += self._nested(command.heredoc)
            if command.then == "(":
                subshells.append(self.checkouts.folder)
            elif command.then == ")" and subshells:
                self.checkouts.folder = subshells.pop()
        text = " ".join(command.text for command in commands)
        if hits and values.has_digest(text):
            hashed = "--hash" in text
            hits = [h.held(BESIDE_HASH) if hashed or h.is_download else h for h in hits]
        return self._hold_tested(hits, commands) if self._names.mentioned_in(text) else hits

    def _hold_tested(self, hits: list[Statement], commands: Sequence[Command]) -> list[Statement]:
        others = [command for command in commands if not _TESTS.fullmatch(_head(command))]
        others += [command for command in commands if "install" in command.text.split()]
        if not any(
            _installs_from(command.words) is not None and self._names.mentioned_in(command.text)
            for command in others
        ):
            return hits
        installed = {parse_version(hit.text.value) for hit in hits}
        tested = list(self._tested_versions(commands, installed))
        versions = {parse_version(text.value) for text in tested}
        held = [h.held(_TESTED) if parse_version(h.text.value) in versions else h for h in hits]
        return held + [Statement(text).held(_TESTED) for text in tested]

    def _tested_versions(
        self, commands: Sequence[Command], installed: Collection[object]
    ) -> Iterator[Text]:
        for before, command in zip([Command(), *commands], commands):
            if not _TESTS.fullmatch(_head(command)) or _installs_from(command.words) is not None:
                continue
            texts = [*command.words, *filter(None, [command.heredoc])]
            whole = " ".join(text.value for text in texts)
            if not self._names.mentioned_in(whole + (before.text if before.then in "|)" else "")):
                continue
            versions = [version for text in texts for version in text.find(_VERSIONS)]
            only = len({version.value for version in versions}) == 1
            subjects = ("".join(subject) for subject in _VERSION_OF.findall(whole))
            only &= all(map(self._names.mentioned_in, subjects))
            equality = not re.search(r"[<>]|-[gl][te]\b", whole)
            for version in versions:
                if parse_version(version.value) in installed or (
                    only and equality and version.value.count(".") > 1
                ):
                    yield version

    def _command(self, command: Command) -> list[Statement]:
        head, words = _head(command), command.words
        if head in ("cd", "pushd", "popd"):
            self.checkouts.enter(words[-1].value)
            return []
        plain = [word.value for word in words]
        if head == "git" or ("git" in plain[:4] and _installs_from(words[:4]) is None):
            start = plain.index("git") if head != "git" else 0
            return self.checkouts.git(words[start + 1 :])
        if self._trust is not Trust.SCRIPT and _PROSE.fullmatch(plain[0]):
            return []
        hits = []
        talks = _TALKS.fullmatch(head)
        writes_live_file = bool(LIVE_FILE.fullmatch(command.output))
        if command.heredoc and (writes_live_file or {"bash", "sh"} & {head, *plain}):
            hits += self._nested(command.heredoc)
        if not self._names.mentioned_in(command.text):
            return hits
        for word in words:
            hits += values.defaults(word, self._names)
            if talks and writes_live_file and head in ("echo", "printf"):
                hits += self._words([word.unquoted().blanked(_ESCAPED_NEWLINE).stripped()], "")
        return hits if talks else hits + self._words(words, head)

    def _words(self, words: Sequence[Text], head: str) -> list[Statement]:
        installs_from = _installs_from(words)
        is_list = self._trust is not Trust.EXAMPLE and _is_package_list(words)
        pulls = head == "docker" and any(word.value in _PULLS for word in words[1:2])
        hits = []
        for index, quoted in enumerate(words):
            word = quoted.unquoted()
            before = words[index - 1].value.strip('"') if index else ""
            installing = installs_from is not None and index > installs_from
            if before.startswith("--") and "=" not in before and not installing:
                hits += values.binding(before, word, self._names)
            if not self._names.mentioned_in(word.value):
                continue
            assignment = _ASSIGNMENT.match(word.value)
            if assignment and not word.value.startswith("=", assignment.end()):
                hits += self.assignment(assignment[1], word.cut(assignment.end()))
            elif (_RUNS_NEXT_WORD.fullmatch(before) and not head.startswith("python")) or (
                head == "ssh" and " " in word.value
            ):
                hits += self._nested(word)
            elif installing and before not in _NOT_A_PACKAGE:
                hits += self._installed(word, words)
            elif pulls and before not in ("-t", "--tag"):
                hits += values.image(word, self._names)
            elif is_list:
                hits += values.requirement(word, self._names)
            elif installing or _FETCHES.fullmatch(head):
                hits += values.url(word, self._names)
        return hits

    def _installed(self, word: Text, words: Sequence[Text]) -> list[Statement]:
        hits = values.requirement(word.blanked(_QUOTE_AT_END), self._names)
        by_pip = any(_INSTALLER.search(each.value) for each in words[:8])
        if self._trust is Trust.EXAMPLE:
            # A code block can as well hold what an installer printed.
            return hits if by_pip and not words[0].value.endswith(":") else []
        if not by_pip:
            return hits
        return [
            hit._replace(kind=Kind.UNPINNED)
            if hit.kind is Kind.UNVERSIONED and not hit.text.value
            else hit
            for hit in hits
        ]

    def assignment(self, name: str, value: Text) -> list[Statement]:
        value = value.unquoted()
        if hits := values.binding(name, value, self._names):
            return hits
        if (
            is_prose(name)
            or holds_other_versions(name)
            or not self._names.mentioned_in(value.value)
        ):
            return []
        return values.requirement(value, self._names) or self._nested(value)


def is_prose(name: str) -> bool:
    """Whether a variable or a key of this name holds words for people."""
    return bool(_PROSE_NAMES.search(name[-40:]))


def _head(command: Command) -> str:
    return posixpath.basename(command.words[0].value.strip("@'\"")) if command.words else ""


def _installs_from(words: Sequence[Text]) -> int | None:
    """The index of the word after which packages are named."""
    for index, word in enumerate(words):
        if "uninstall" in word.value.lower():
            return None
        if (
            " " not in word.value
            and "=" not in word.value
            and _INSTALLS.search(word.value.strip('"'))
        ):
            return index
    return None


def _is_package_list(words: Sequence[Text]) -> bool:
    """An array's items or a variable's value, and not a sentence that has a requirement in it."""
    versioned = sum("==" in word.value or ">=" in word.value for word in words)
    return len(words) == 1 or 2 * versioned > len(words) or "==" in words[0].value
