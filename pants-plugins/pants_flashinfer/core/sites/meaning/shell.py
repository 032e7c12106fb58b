"""What shell text says about the version: assignments, installs and checkouts."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence
from enum import Enum

from pants_flashinfer.core.base.lazy import regex
from pants_flashinfer.core.base.source import Text, Unreadable
from pants_flashinfer.core.sites import reasons
from pants_flashinfer.core.sites.meaning import leads, prose, values, vocabulary
from pants_flashinfer.core.sites.meaning.checkouts import Checkouts
from pants_flashinfer.core.sites.meaning.names import Names
from pants_flashinfer.core.sites.statement import Kind, Statement, cleared, not_live
from pants_flashinfer.core.sites.syntax import shell_words
from pants_flashinfer.core.sites.syntax.shell_words import Command

# `NAME=`, `-DNAME:STRING=`, `--name=` and `--build-arg=NAME=`.
_ASSIGNMENT = regex(r"(?:-D|--(?:build-arg|env|set)=|--)?([A-Za-z_*][\w.*-]*)(?::\w+)?\+?=(?!=)")
_INSTALLS = regex(r"(?<!un)install|^(?:download|wheel|add|for|--with|--spec)$", re.I)
# Commands that look for text or change it. What they are given is not a value in use.
_HANDLES_TEXT = regex(r"cat|[ef]?grep|rg|sed|awk|perl|test|\[\[?|case|gh")
_FETCHES = regex(r"curl|wget|aria2c|tar|cp|mv|unzip")
LIVE_FILE = regex(r".*(?:\.(?:txt|in|env|sh|cfg|toml)|Dockerfile.*|GITHUB_(?:ENV|OUTPUT)\}?)")
_TERMINAL = regex(r"|[12]|/dev/(?:std\w+|null|tty)|.*GITHUB_STEP_SUMMARY\}?|.*\.log")
_RUNS_NEXT_WORD = regex(r"-[a-z]*c|eval|--?command")
_UP_TO_ESCAPED_NEWLINE = regex(r"(?s)(.*?)(?:\\n|\Z)")
_QUOTES = regex(r"""\\?['"]""")
_NOT_A_PACKAGE = {"-r", "-c", "-t", "--target", "--extra", "--group", "--no-binary"}
_CONSTRAINED = regex(r"-c|--constraints?(?:=.*)?")
_PULLS = {"run", "pull", "create"}
_DEEPEST = 8
# How far into a command the name of its program can be, after `sudo`, variables and the like.
_LEADING_WORDS = 8


class Trust(Enum):
    """How sure it is that the text is run."""

    SCRIPT = "a script or a Dockerfile"
    VALUE = "a string in a configuration file or a program"
    EXAMPLE = "a code block in a document"


def read_script(text: Text, names: Names, trust: Trust = Trust.SCRIPT) -> list[Statement]:
    shell = Shell(names, trust)
    return [*shell.read(text), *shell.checkouts.floating()]


class Shell:
    def __init__(self, names: Names, trust: Trust = Trust.SCRIPT) -> None:
        self._names = names
        self._trust = trust
        self._depth = 0
        self.checkouts = Checkouts(names)

    def read(self, text: Text) -> list[Statement]:
        if self._depth > _DEEPEST:
            raise Unreadable(f"its commands nest more than {_DEEPEST} deep")
        self._depth += 1
        found = list(self._commands(shell_words.commands(text), is_captured=False))
        self._depth -= 1
        return found

    def assignment(self, name: str, value: Text) -> list[Statement]:
        value = value.unquoted()
        if found := values.binding(name, value, self._names):
            return found
        if not self._names.mentioned_in(value.value):
            return []
        is_requirements = all("==" in word for word in value.value.strip("() ").split())
        if is_requirements and vocabulary.means_other_releases(name):
            return [cleared(value, reasons.ANOTHER_RELEASE.about(name))]
        if value.value.startswith("("):
            items = shell_words.words(value.stripped("()"))
            found = [each for item in items for each in self._requirement(item)]
        elif prose.is_prose_name(name):
            return [not_live(value, reasons.MESSAGE)] if " " in value.value.strip() else []
        elif prose.is_sentence(value.value):
            return [not_live(value, reasons.MESSAGE)]
        else:
            found = values.requirement(value, self._names) or self.read(value)
        if not vocabulary.NOT_INSTALLED.isdisjoint(vocabulary.words(name)):
            return [each.doubted(reasons.DOUBTFUL_KEY.about(name)) for each in found]
        return found

    def _commands(self, commands: Sequence[Command], is_captured: bool) -> Iterator[Statement]:
        outer_folders = []
        for command in commands:
            for inner in command.substitutions:
                folder = self.checkouts.folder
                yield from self._commands(inner, is_captured=True)
                self.checkouts.folder = folder
            if command.words and (command.heredoc or leads.matters(command.text, self._names)):
                yield from self._command(command, is_captured or command.then == "|")
            elif command.heredoc:
                yield from self.read(command.heredoc)
            if command.then == "(":
                outer_folders.append(self.checkouts.folder)
            elif command.then == ")" and outer_folders:
                self.checkouts.folder = outer_folders.pop()

    def _command(self, command: Command, is_captured: bool) -> Iterator[Statement]:
        words = command.words
        plain = [word.value for word in words]
        program = posixpath.basename(plain[0].strip("@'\""))
        if program in ("cd", "pushd", "popd"):
            self.checkouts.change_folder(program, plain[-1] if len(plain) > 1 else "~")
        elif self._trust is not Trust.SCRIPT and prose.is_sentence(command.text):
            yield from (not_live(word, reasons.PROSE) for word in words)
        elif prose.speaks(program) or program == "cat":
            yield from self._output(command, is_captured)
        elif program == "git":
            yield from self.checkouts.git(words[1:])
        elif "git" in plain[:4] and _install_verb(words[:4]) is None:
            yield from self.checkouts.git(words[plain.index("git") + 1 :])
        else:
            if command.heredoc and (
                {"bash", "sh"} & {program, *plain} or LIVE_FILE.fullmatch(command.output)
            ):
                yield from self.read(command.heredoc)
            if self._names.mentioned_in(command.text):
                yield from (each for word in words for each in values.defaults(word, self._names))
                if not _HANDLES_TEXT.fullmatch(program):
                    yield from self._arguments(words, program)

    def _output(self, command: Command, is_captured: bool) -> Iterator[Statement]:
        """What `echo`, `cat` and their like write: a message, or a file that is used later."""
        for word in command.words:
            yield from values.defaults(word, self._names)
        if LIVE_FILE.fullmatch(command.output):
            if command.heredoc:
                yield from self.read(command.heredoc)
            for word in command.words[1:]:
                for line in word.unquoted().find(_UP_TO_ESCAPED_NEWLINE, 1):
                    yield from self._arguments([line.stripped()], "")
        elif _TERMINAL.fullmatch(command.output) and not is_captured:
            said = [*command.words, *filter(None, [command.heredoc])]
            yield from (not_live(text, reasons.MESSAGE) for text in said)

    def _arguments(self, words: Sequence[Text], program: str) -> Iterator[Statement]:
        if any("uninstall" in word.value.lower() for word in words[:_LEADING_WORDS]):
            yield from (cleared(word, reasons.UNINSTALLED) for word in words if "==" in word.value)
            return
        verb = _install_verb(words)
        is_list = self._trust is not Trust.EXAMPLE and _is_package_list(words)
        pulls = program == "docker" and any(word.value in _PULLS for word in words[1:2])
        by_pip = any(prose.INSTALLER.search(word.value) for word in words[:_LEADING_WORDS])
        is_constrained = any(_CONSTRAINED.fullmatch(w.value) for w in words[verb or len(words) :])
        is_hashed = any(word.value.startswith("--hash") for word in words)
        for index, quoted in enumerate(words):
            word = quoted.unquoted()
            before = words[index - 1].value.strip('"') if index else ""
            installing = verb is not None and index > verb
            if before.startswith("--") and "=" not in before and not installing:
                yield from values.binding(before, word, self._names)
            if not self._names.mentioned_in(word.value):
                continue
            found = []
            if assignment := _ASSIGNMENT.match(word.value):
                found = self.assignment(assignment[1], word.cut(assignment.end()))
            elif _runs(program, before, word):
                found = self.read(word)
            elif installing and before not in _NOT_A_PACKAGE:
                # A code block can as well hold what an installer printed. After `-e`, a bare name
                # is a folder.
                if by_pip or self._trust is not Trust.EXAMPLE:
                    can_float = (
                        by_pip and not is_constrained and (before != "-e" or ":" in word.value)
                    )
                    found = values.installed(_without_quotes(quoted), self._names, can_float)
            elif pulls and before not in ("-t", "--tag"):
                found = values.image(word, self._names)
            elif is_list:
                found = self._requirement(quoted)
            elif installing or _FETCHES.fullmatch(program):
                found = values.url(word, self._names)
            yield from (each.held(reasons.BESIDE_HASH) if is_hashed else each for each in found)

    def _requirement(self, word: Text) -> list[Statement]:
        found = values.requirement(_without_quotes(word), self._names)
        return [each for each in found if each.kind is not Kind.UNVERSIONED]


def _without_quotes(word: Text) -> Text:
    """The shell drops quotes wherever they stand, as in `name=="1.0"`."""
    return word.blanked(_QUOTES).stripped()


def _runs(program: str, option: str, word: Text) -> bool:
    """Whether a word is itself shell code."""
    if program == "ssh":
        return " " in word.value
    return bool(_RUNS_NEXT_WORD.fullmatch(option)) and not program.startswith("python")


def _install_verb(words: Sequence[Text]) -> int | None:
    """The index of the word after which packages are named."""
    for index, word in enumerate(words):
        is_one_word = " " not in word.value and "=" not in word.value
        if is_one_word and _INSTALLS.search(word.value.strip('"')):
            return index
    return None


def _is_package_list(words: Sequence[Text]) -> bool:
    """Whether the words are a variable's list of requirements, and not a command."""
    versioned = sum("==" in word.value or ">=" in word.value for word in words)
    return len(words) == 1 or 2 * versioned >= len(words) or "==" in words[0].value
