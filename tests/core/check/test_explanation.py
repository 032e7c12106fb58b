"""`pin --why`."""

import pytest

from pants_flashinfer.core.base.findings import PinError
from support.bumps import Pinned

SCRIPT = """\
pip install flashinfer-python==0.6.4 audiokit==0.6.4  # not 0.6.1
cd flashinfer-0.6.4
FLASHINFER_REF=v0.3.1
FLASHINFER_TAG=v0.2.5  # pin: ignore
RETRIES=1.2.3
"""


@pytest.fixture
def repo(tmp_path):
    files = {"a.sh": SCRIPT, "old/a.sh": SCRIPT, "ignored.sh": SCRIPT, ".gitignore": "ignored.sh"}
    return Pinned(tmp_path, "0.6.4", files, ', exclude=["old"], keep={"a.sh": ["0.3.1"]}')


def test_each_version_has_a_kind_a_rule_and_a_way_to_overrule(repo):
    statements = repo.why("./a.sh").statements
    assert [(each.place.line, each.found, each.kind, each.rule) for each in statements] == [
        (1, "0.6.4", "pin", 3),
        (1, "0.6.4", "cleared", 2),
        (1, "0.6.1", "not live", 1),
        (2, "0.6.4", "unclear", 1),
        (3, "v0.3.1", "pin", 3),
        (4, "v0.2.5", "ignored", 3),
        (5, "1.2.3", "out of view", 1),
    ]
    assert "audiokit" in statements[1].reason and "`pin: follow`" in statements[3].overrule
    assert "`keep`" in statements[4].finding
    assert repo.why("a.sh:2").statements == statements[3:4]


def test_files_that_are_left_alone_say_why(repo):
    assert "`exclude`" in repo.why("old/a.sh:3").statements[0].finding
    assert "git ignores it" in repo.why("ignored.sh").notes[0]
    assert "no version of flashinfer-python in view" in repo.why("a.sh:99").notes[0]


@pytest.mark.parametrize("where", ["absent.sh", "../a.sh", "old", ""])
def test_a_path_that_is_no_file(repo, where):
    with pytest.raises(PinError):
        repo.why(where)
