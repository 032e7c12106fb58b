"""What the command makes of `pants.toml` and BUILD files."""

import itertools
from contextlib import suppress

import pytest

from pants_flashinfer.cli.config import schema
from pants_flashinfer.cli.config.project import load_project
from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.workspace.git import Git
from pants_flashinfer.core.workspace.tree import Tree
from support.standalone import CONFIG, DRIFTED, PIN, lock

FOLLOWING = 'flashinfer_pin(name="flashinfer")\n'
MACROS = '[GLOBAL]\nbuild_file_prelude_globs = ["macros/*.py"]\n' + CONFIG


@pytest.mark.parametrize(
    "build",
    [
        'V = "0.6"\nflashinfer_pin(name="flashinfer", version=f"{V}" + ".4", tags=tags_of(1))',
        'COMMON = dict(version="0.6.4")\nflashinfer_pin(name="flashinfer", **COMMON)',
        '\ufeffflashinfer_pin(\r\n  name="flashinfer",  # é\r\n  version="0.6.4")\r\n',
        FOLLOWING + 'python_requirement(name="r", requirements=["flashinfer_python == 0.6.4"])',
    ],
)
def test_values_that_are_written_out(repo, build):
    repo.write({"BUILD": build})
    assert repo.ok("check").stderr == ""


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("BUILD", "flashinfer_pin(", "BUILD:1: this is not valid Python"),
        ("BUILD", "flashinfer_pin(version=0.6)", "`version` field of // is invalid"),
        ("BUILD", 'flashinfer_pin(name="f", keep={"a": "1.0"})', "a dict of lists"),
        ("BUILD", 'flashinfer_pin(name="f", verison="1.0")', "no field `verison`"),
        ("BUILD", 'package_pin(name="f")', "`package` field"),
        ("BUILD", "", "declares no pin"),
        ("BUILD", 'flashinfer_pin(name="f", version=env("V"))', "the value of `version`"),
        ("BUILD", 'for name in "ab":\n    flashinfer_pin(name=name)', "the code around"),
        ("BUILD", 'E = []\nE.append("a")\nflashinfer_pin(name="f", exclude=E)', "of `exclude`"),
        ("pants.toml", "[python", "not valid TOML"),
        ("pants.toml", '[python]\nresolves = "@resolves.json"', "`[python].resolves` cannot"),
        ("pants.toml", '[python]\nresolves = { a = "%(env.A)s" }', "`[python].resolves` cannot"),
        ("pants.toml", "[python]\nresolves = { a = 1 }", "`[python].resolves` cannot"),
    ],
)
def test_what_is_wrong_or_unknown_fails_and_nothing_is_written(repo, path, text, cause):
    repo.write({path: text, "b.sh": DRIFTED})
    for command in "check", "pin":
        repo.fails(command, saying=cause)
    assert repo.read("b.sh") == DRIFTED


def test_a_pin_in_a_macro_is_never_passed_as_checked(repo):
    macros = 'def inner():\n    package_pin(package="torch")\ndef pins():\n    inner()\n'
    repo.write({"pants.toml": MACROS, "macros/m.py": macros, "gpu/BUILD": "\npins()\n"})
    for command in "check", "pin":
        repo.fails(command, saying="gpu/BUILD:2: error: this `package_pin` is not checked")
    repo.ok("check", "//:flashinfer")


def test_a_requirement_in_a_macro_is_said_to_be_unchecked(repo):
    macros = "def needs(text):\n    python_requirement(requirements=[text])\n"
    build = FOLLOWING + 'needs("flashinfer-python==0.6.4")'
    repo.write({"pants.toml": MACROS, "macros/m.py": macros, "BUILD": build})
    assert "stale is not checked for the macro `needs`" in repo.ok("check").stderr


def test_images_are_checked_as_far_as_they_can_be(repo):
    images = 'pin_docker_images(name="i", pin=":flashinfer", cuda=["13.0.1"], gpus=["thor"])\n'
    bake = 'pin_bake_file(name="b", images=[":i"], checked_in=True)\n'
    repo.write(
        {"BUILD": PIN + images + bake, "docker-bake.json": '{"FLASHINFER_VERSION": "0.6.4"}'}
    )
    run = repo.ok("check")
    assert run.stderr.count("Pants's Docker options") == 2
    assert run.stdout.endswith("In agreement: 1 site.\n")
    repo.write({"docker-bake.json": '{"FLASHINFER_VERSION": "0.6.1"}'})
    repo.fails("pin", saying="docker-bake.json:1: error: this file is stale")
    repo.write({"BUILD": PIN + images.replace("13.0.1", "12.9.1")})
    repo.fails("check", saying="thor needs CUDA 13.0")


def test_defaults_parameters_and_options_choose_the_resolve(repo):
    config = (
        '[DEFAULT]\nlocks = "locks"\n[GLOBAL]\nbuild_ignore.add = ["bazel"]\n[python]\n'
        'enable_resolves = true\nresolves.add = { a = "%(locks)s/a", b = "%(locks)s/b" }\n'
    )
    locked = lock("flashinfer-python==0.6.4")
    repo.write(
        {
            "pants.toml": config,
            "BUILD": '__defaults__(all=dict(resolve=parametrize("a", "b")))\n' + FOLLOWING,
            "deps/BUILD": "python_requirements()",
            "deps/requirements.txt": "flashinfer-python==0.6.4  # ours\n",
            **{f"{folder}/BUILD": "flashinfer_pin(" for folder in ("bazel", ".hidden")},
            **{"locks/a": locked, "locks/b": locked},
        }
    )
    assert "//:flashinfer@resolve=b locks" in repo.ok("check").stdout
    repo.write({"deps/requirements.txt": "flashinfer-python==0.6.5\n"})
    repo.fails("check", saying="deps/requirements.txt:1: error: the lockfile locks/b is stale")
    repo.fails("check", env={"PANTS_PYTHON_ENABLE_RESOLVES": "false"}, saying="needs a lockfile")


JUNK = ["1", "None", "True", "[]", "[1]", "{}", '{"a": 1}', '{"a": ["b"]}', '""', '"a"', '"//"']
JUNK += ['"../.."', 'parametrize("a", b=1)', "parametrize()", "parametrize([])", "f()", "[[]]"]
JUNK += ['"flashinfer-python=="', '{"flashinfer-python": {"resolve": []}}', '"\\0"', '"a" + 1']


@pytest.mark.parametrize("alias", schema.FIELDS)
def test_no_value_of_any_field_ends_in_a_traceback(repo, alias):
    repo.write({"requirements.txt": "flashinfer-python==0.6.4"})
    plain = {"pin": ":flashinfer", "requirements": ["flashinfer-python"], "generate_to": "a.py"}
    valid = {n: repr(plain.get(n, "a")) for n, s in schema.FIELDS[alias].items() if s.is_required}
    for name, value in itertools.product(["name", *schema.FIELDS[alias]], JUNK):
        fields = ", ".join(f"{n}={v}" for n, v in {"name": '"x"', **valid, name: value}.items())
        repo.write({"BUILD": f"{PIN}{alias}({fields})"})
        with suppress(PinError):
            assert load_project(Tree(Git(str(repo.root))), {}, "").project.pins
