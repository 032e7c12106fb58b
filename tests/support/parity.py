"""Holds `pants-flashinfer check` to the findings of `pants check ::`."""

import re

from support import command

_FINDING = re.compile(r"(?m)^(.+:\d+: (?:error|warning): .*)$")
_NOT_CHECKED = re.compile(r"(?:is|are) not checked")
# What Pants finds with its Docker options.
_OF_IMAGES = re.compile(r"build arg\b|are both named|bake|only `pants package` knows")


def _findings(output):
    text = output.replace("pants-flashinfer pin", "pants pin").replace(" (that needs Pants)", "")
    # Pants 2.17 prints a requirement's URL with no space before it.
    return set(_FINDING.findall(text.replace(" @ ", "@ ")))


def assert_same_findings(root, environment, pants):
    """`pants` is a run of `check ::`. The command keeps its cache from one test to the next."""
    own = command.run(root, "check", cache=root.parent / "command-cache", env=environment)
    said = f"Pants:\n{pants.output}\nThe command:\n{own.output}"
    theirs, ours = _findings(pants.stderr), _findings(own.stderr)
    unchecked = set(filter(_NOT_CHECKED.search, ours))
    if "flashinfer-pin" not in pants.stderr or "Nothing was checked" in own.stderr:
        # One of them refused the configuration, or it has no pin.
        assert own.code == 1 or unchecked, said
        assert pants.code == 1 or unchecked or "flashinfer-pin" not in pants.stderr, said
    elif any("Docker options" not in each for each in unchecked):
        assert own.code or not pants.code or any("stale" in each for each in theirs), said
    else:
        left_to_pants = set(filter(_OF_IMAGES.search, theirs - ours)) if unchecked else set()
        assert ours - unchecked == theirs - left_to_pants, said
        assert left_to_pants or own.code == pants.code, said
