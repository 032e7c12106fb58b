"""Splits shell text into lines, commands and words, without running or expanding it.

It never fails on text that is not shell: a quote or a bracket that is not closed is a plain
character. tests/core/sites/test_shell_words.py compares it with tree-sitter-bash.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from functools import cached_property

from pants_flashinfer.core.base.lazy import once_per_file, regex
from pants_flashinfer.core.base.source import Text, Unreadable

HEREDOC = r"(?<!<)<<-?[ \t]*\\?(?P<quote>['\"]?)(?P<delimiter>[A-Za-z_][\w.-]*)(?P=quote)"
# Any other word takes `_end_of_word`.
_TOKEN = regex(
    rf"""
      (?P<plain>[\w./=:@+,-]+)(?:[ \t]+|(?=\n))
    | (?P<space>[ \t]+ | \\[ \t]*\n | \#.*)
    | (?P<heredoc>{HEREDOC})
    | (?P<output>(?:\d|&)?>>?&?(?!\())
    | (?P<input>\d?<<?<?&?(?!\())
    | (?P<operator>&& | \|\| | ;; | [;|&()`\n])
    """,
    re.VERBOSE,
)
# The parts of a word that nothing can nest in. The second is a template's `${{ x }}` or `{{ x }}`.
_FLAT = regex(
    r"""(?: \$?\{\{[^\n}]{0,200}\}\} | [^\s;|&()<>`\\'"${]+ | \$\{[^\n}]{0,200}\}
          | \$'(?:[^'\\]|\\.)*' | '[^']*' | \\[^\n] | \{ )+""",
    re.VERBOSE,
)
_INSIDE_QUOTES = regex(r'(?:[^"\\$]+|\\[\s\S]|\$\{[^\n}(]{0,200}\}|\$(?!\())*')
_SUBSTITUTIONS = ("$(", "<(", ">(")
# Words around a command that are not part of it. `$` and `%` are prompts.
_KEYWORDS = {"if", "then", "else", "elif", "fi", "while", "until", "do", "done", "{", "}", "!"}
_KEYWORDS |= {"time", "$", "%"}
_DEEPEST = 30


class Command:
    def __init__(self) -> None:
        self.words: list[Text] = []
        # The file that its output goes to.
        self.output = ""
        self.heredoc: Text | None = None
        # The commands of each `$(...)` in its words.
        self.substitutions: list[list[Command]] = []
        # The operator that follows it.
        self.then = ""

    @cached_property
    def text(self) -> str:
        return " ".join(word.value for word in self.words)


@once_per_file
def commands(text: Text) -> list[Command]:
    """Every command in `text`, in order. One that only carries an operator has no words."""
    return _Parser(text).commands(0, is_nested=False)[0]


def words(text: Text) -> list[Text]:
    return [word for command in commands(text) for word in command.words]


def heredoc_body(text: Text, start: int, delimiter: str) -> tuple[Text | None, int]:
    """The body that begins at `start`, and where the line of its delimiter ends."""
    ends = _lone_words(text.value).get(delimiter, [])
    index = bisect_left(ends, (start, 0))
    if index == len(ends):
        return None, start  # It was a shift, as in `$((1<<n))`.
    body_end, line_end = ends[index]
    return text.cut(start, body_end), line_end


@once_per_file
def _lone_words(text: str) -> dict[str, list[tuple[int, int]]]:
    spans: dict[str, list[tuple[int, int]]] = {}
    for line in re.finditer(r"(?m)^[ \t]*([\w.-]+)[ \t]*$", text):
        spans.setdefault(line[1], []).append(line.span())
    return spans


class _Parser:
    def __init__(self, text: Text) -> None:
        self._text = text
        self._code = text.value
        self._depth = 0
        # Openers that ran to the end of the text. Trying them again would take quadratic time.
        self._unclosed: set[str] = set()

    def commands(self, position: int, is_nested: bool) -> tuple[list[Command], int | None]:
        """The commands from `position` on, and for nested ones the end of their closing `)`."""
        found = [Command()]
        heredocs: list[tuple[Command, str]] = []
        redirect, open_brackets, open_cases = "", 0, 0
        while position < len(self._code):
            command = found[-1]
            token = _TOKEN.match(self._code, position)
            if token is None or token.lastgroup == "plain":
                end = token.end("plain") if token else self._end_of_word(position, command)
                word, position = self._text.cut(position, end), token.end() if token else end
                if redirect == "output":
                    command.output = command.output or word.value.strip("'\"")
                elif not redirect and (command.words or word.value not in _KEYWORDS):
                    if not command.words:
                        open_cases += {"case": 1, "esac": -1}.get(word.value, 0)
                    command.words.append(word)
                redirect = ""
                continue
            position = token.end()
            if token.lastgroup == "heredoc":
                heredocs.append((command, token["delimiter"]))
            elif token.lastgroup in ("input", "output"):
                redirect = token.lastgroup
            elif token.lastgroup == "operator":
                if token[0] == ")" and is_nested and not open_brackets and open_cases <= 0:
                    return found, position
                open_brackets = max(0, open_brackets + {"(": 1, ")": -1}.get(token[0], 0))
                if token[0] == "\n":
                    for owner, delimiter in heredocs:
                        owner.heredoc, position = heredoc_body(self._text, position, delimiter)
                    heredocs = []
                command.then, redirect = token[0], ""
                found.append(Command())
        return found, None

    def _end_of_word(self, start: int, command: Command) -> int:
        code, position = self._code, start
        while position < len(code):
            if flat := _FLAT.match(code, position):
                position = flat.end()
            elif code[position] == '"':
                position = self._end_of_quotes(position + 1, command) or position + 1
            elif code.startswith(_SUBSTITUTIONS, position):
                position = self._end_of_brackets(position + 2, command) or position + 2
            elif code[position] == "(" and code[position - 1] == "=" and position > start:
                # An array. Its items are not commands.
                position = self._end_of_brackets(position + 1, Command()) or position + 1
            elif code[position] in "$'":
                position += 1
            else:
                break
        return max(position, start + 1)

    def _end_of_quotes(self, position: int, command: Command) -> int | None:
        while '"' not in self._unclosed:
            inside = _INSIDE_QUOTES.match(self._code, position)
            position = inside.end() if inside else position
            if self._code.startswith('"', position):
                return position + 1
            if self._code.startswith("$(", position):
                position = self._end_of_brackets(position + 2, command) or position + 2
            else:
                self._unclosed.add('"')
        return None

    def _end_of_brackets(self, position: int, command: Command) -> int | None:
        if "(" in self._unclosed:
            return None
        if self._depth == _DEEPEST:
            raise Unreadable(f"its commands nest more than {_DEEPEST} deep")
        self._depth += 1
        inner, end = self.commands(position, is_nested=True)
        self._depth -= 1
        if end is None:
            self._unclosed.add("(")
        else:
            command.substitutions.append(inner)
        return end
