import re
import textwrap

from support.command import CHECKOUT


def snippets(page, language):
    text = (CHECKOUT / page).read_text()
    blocks = re.findall(rf"(?ms)^ *```{language}\n(.*?)^ *```$", text)
    assert blocks, (page, language)
    return [textwrap.dedent(block) for block in blocks]
