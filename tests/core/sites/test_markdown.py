import random

import pytest

from pants_flashinfer.core.base.source import Text
from pants_flashinfer.core.sites.syntax.markdown import code_blocks, plain_prose

PARTS = [
    "Some words.\n",
    "\n",
    "# Title\n",
    "<Tab>\n",
    "```sh\ncode\n\ncode\n```\n",
    "- item\n  ```\n  code\n  ```\n",
    "<!--\n```\nhidden\n```\n-->\n",
    "\n    pip install code\n",
]
ODD_PARTS = ["```\n", "```sh\n", "````\n", "~~~\n", "> ```\n> code\n> ```\n", "a ``` b\n"]


@pytest.mark.parametrize("seed", range(200))
def test_plain_prose_is_in_no_code_block(seed):
    rng = random.Random(seed)
    parts = [*rng.choices(PARTS, k=6), *rng.choices(ODD_PARTS, k=seed % 3)]
    rng.shuffle(parts)
    text = Text("".join(parts))
    code = {line.start for block in code_blocks(text) for line in block.lines}
    assert [p for p in plain_prose(text) if not code.isdisjoint(range(p.start, p.end))] == []


def test_all_between_plain_fences_is_plain_prose():
    text = Text("before\n```sh\ncode\n```\nafter\n")
    assert [each.value for each in plain_prose(text)] == ["before\n", "\nafter\n"]
