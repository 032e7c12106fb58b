"""The shell tokenizer finds the commands and words that tree-sitter-bash finds."""

import random

import pytest

from pants_flashinfer.core.base.source import Text
from pants_flashinfer.core.sites.syntax import shell_words

tree_sitter = pytest.importorskip("tree_sitter")
tree_sitter_bash = pytest.importorskip("tree_sitter_bash")

WORDS = [
    "plain",
    "name==1.0",
    "'single \" #quoted'",
    '"double \' #quoted"',
    '"an \\" escape"',
    "glued\"to 1\"'and 2'",
    "$VAR",
    "${VAR:-1.0}",
    '"${VAR:-"1 0"}"',
    "${#VAR}",
    "url#egg=x",
    "$'it\\'s'",
    "back\\ slash",
    "--flag=$(one two)",
    '"$(inner "it\'s late")"',
    '"a $(outer "$(inner \')\')") b"',
    "$(piped a | then_to b)",
    "<(process sub)",
    '"two\nlines"',
]
FRAMES = [
    "{0}\n{1}",
    "{0} && {1}",
    "{0} ||\n  {1}",
    "{0} | {1}  # it's a comment",
    "{0}; {1} &",
    "( {0} )\n{1}",
    "if {0}; then\n  {1}\nfi",
    "while {0}; do {1}; done",
    "{0} > out.txt 2>&1\n{1} < in.txt",
    "{0} \\\n  continued\n{1}",
    "{0} <<END-OF\ndon't (\nEND-OF\n{1}",
    "{0} <<-'EOF'\n\t\"\n\tEOF\n{1}",
    "A=(one 'two )' # it's\n three) {0}\n{1}",
]


def ours(commands):
    for command in commands:
        if command.words:
            yield tuple(word.value for word in command.words)
        for inner in command.substitutions:
            yield from ours(inner)


def theirs(node):
    if node.type == "command":
        yield tuple(child.text.decode() for child in node.named_children)
    for child in node.named_children:
        yield from theirs(child)


@pytest.mark.parametrize("seed", range(5))
def test_against_tree_sitter(seed):
    rng = random.Random(seed)
    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))

    def command():
        return " ".join(["run", *rng.choices(WORDS, k=rng.randint(0, 4))])

    for _ in range(300):
        frames = rng.choices(FRAMES, k=rng.randint(1, 3))
        script = "".join(frame.format(command(), command()) + "\n" for frame in frames)
        tree = parser.parse(script.encode()).root_node
        assert not tree.has_error, script
        assert sorted(ours(shell_words.commands(Text(script)))) == sorted(theirs(tree)), script
