"""The five rules through real Pants."""

import re
import shlex

import pytest

from pants_flashinfer.cli.config import schema
from support import command
from support.cases import CASES, assert_verdict, content

TWO_PINS = """\
flashinfer_pin(name="flashinfer", version="0.6.4")
package_pin(name="ffi", package="apache-tvm-ffi", version="0.1.2")
"""


def test_every_case(pinned):
    pinned.write({case["path"]: content(case, "0.6.4", "0.6.4") for case in CASES})
    run = pinned.fails("pin", "--to=0.6.12", "--format=json")
    for case in CASES:
        named = [f for f in run.json()["findings"] if f["path"] == case["path"]]
        before, moved = (content(case, site, "0.6.4") for site in ("0.6.4", "0.6.12"))
        after = (pinned.root / case["path"]).read_bytes()
        assert_verdict(case, before, moved, after, [(f["severity"], f) for f in named])


@pytest.fixture
def two_pins(locked_once):
    return locked_once(TWO_PINS)


@pytest.mark.parametrize(
    ("found", "purpose", "text_after", "locked_after"),
    [
        ("0.1.1", "move it", "0.1.2", "0.1.2"),
        ("0.1.1", "keep it", "0.1.1", "0.1.2"),
        ("0.1.6", "finish that bump", "0.1.6", "0.1.6"),
        ("0.1.6", "undo it", "0.1.2", "0.1.2"),
    ],
)
def test_a_printed_command_does_what_it_says(two_pins, found, purpose, text_after, locked_after):
    path = "[ci] it's/a b.sh"
    two_pins.write({path: f"pip install apache-tvm-ffi=={found}\n"})
    [command] = re.findall(rf"To {purpose}, run `([^`]+)`", two_pins.fails("check", "::").stderr)
    two_pins.ok(*shlex.split(command)[1:])
    two_pins.ok("check", "::")
    assert two_pins.read(path) == f"pip install apache-tvm-ffi=={text_after}\n"
    locked = two_pins.locked()
    assert (locked["flashinfer-python"], locked["apache-tvm-ffi"]) == ("0.6.4", locked_after)


def test_the_printed_commands_for_a_stale_lock_a_floor_and_one_of_several_versions(two_pins):
    def follow(pattern):
        command = re.findall(pattern, two_pins.fails("check", "::").stderr)[0]
        two_pins.run(*shlex.split(command)[1:])

    images = 'pin_docker_images(name="i", pin=":flashinfer", gpus=["thor"], instructions=["x"])'
    forks = "FLASHINFER_VERSION=0.2.5\nFLASHINFER_VERSION={}\n"
    two_pins.write({"BUILD": TWO_PINS.replace("0.6.4", "0.2.14") + images})
    two_pins.write({"a.sh": forks.format("0.2.14")})
    follow(r"Run `(pants generate-lockfiles[^`]+)`")
    follow(r"run `(pants pin --keep[^`]+)`")
    follow(r"or later, not 0.2.14. Run `([^`]+)`")
    two_pins.ok("check", "::")
    assert two_pins.read("a.sh") == forks.format("0.3.1")


def test_list_and_why_give_the_reason(pinned):
    pinned.write({"a.sh": "FLASHINFER_VERSION=0.6.4\ncd flashinfer-0.6.4\n"})
    plain, unclear = pinned.ok("pin", "--list").stdout.splitlines()[1:]
    assert plain.split() == ["a.sh:1", "pin", "0.6.4", "0.6.4"]
    assert "unclear" in unclear and "it stands with the package's name" in unclear
    said = pinned.ok("pin", "--why=a.sh:2").stdout
    assert "a.sh:2: for //:flashinfer, 0.6.4 is unclear by rule 1" in said and "pin: follow" in said
    [constraint] = pinned.ok("pin", "--why=BUILD", "--format=json").json()["statements"]
    assert constraint["kind"] == "constraint"
    pinned.refuses("pin", "--why=a.sh", "--to=0.6.12", saying="one at a time")


def test_the_command_reads_and_repairs_every_case_as_pants_does(pinned):
    def own(*arguments):
        cache = pinned.root.parent / "command-cache"
        return command.run(pinned.root, *arguments, cache=cache, env={"PANTS_BIN_NAME": "pants"})

    for site in "0.6.4", "0.6.1":
        pinned.write({case["path"]: content(case, site, "0.6.1") for case in CASES})
        pinned.fails("check", "::")
        listing = "pin", "--list", "--format=json"
        assert own(*listing).json() == pinned.ok(*listing).json()
    ours, theirs = (run("pin", "--dry-run", "--format=json").json() for run in (own, pinned.run))
    assert ours["diff"] == theirs["diff"] != []


def test_the_command_knows_the_fields_that_pants_does(repo):
    targets = repo.ok("help-all").json()["name_to_target_type_info"]
    for alias, shapes in schema.FIELDS.items():
        fields = {
            each["alias"]: each["required"] for each in targets.get(alias, {}).get("fields", ())
        }
        own = {name: shape.is_required for name, shape in shapes.items()}
        if alias in {**schema.PINS, **schema.OUTPUTS}:
            assert {n: r for n, r in fields.items() if n not in schema.COMMON_FIELDS} == own
        elif alias in schema.IMAGES:
            assert own.items() <= fields.items()
