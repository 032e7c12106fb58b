"""A bump is resolved with the project's own requirements, and `--also` moves them with it."""

import re
import shlex

import pytest
from packaging.version import Version

from support.pants import RESOLVER, VERSION

PIN = 'flashinfer_pin(name="flashinfer", version="8.0.0")\n'


def manifest(*requirements):
    lines = "".join(f'  "{each}",\n' for each in requirements)
    return f'[project]\nname = "app"\ndependencies = [\n{lines}]\n'


def follow_the_advice(repo, run):
    [command] = re.findall(r"To move them together, run `([^`]+)`", run.stderr)
    repo.ok(*shlex.split(command)[1:])
    repo.ok("check", "::")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("dsl==1.0.0", "dsl==2.0.0"),
        ("dsl>=1,<2", "dsl==2.0.0"),
        ("cudalib==1.0.0", "cudalib==2.0.0"),
        ("server==1.0.0", "server==2.0.0"),
    ],
    ids=["dependency", "range", "extra's dependency", "dependent"],
)
def test_a_conflict_names_both_sides_and_the_command_that_resolves(locked_once, before, after):
    repo = locked_once(PIN)
    unrelated = "not-published==1.0", "tensors==2.1.0", "x @ git+https://example.invalid/x.git"
    path = "python/pyproject.toml"
    repo.write({path: manifest("flashinfer-python[cu13]==8.0.0", before, *unrelated)})
    run = repo.refuses("pin", "--to=8.1.0", saying=[f"{path}:4", f"{path}:5: {before}"])
    follow_the_advice(repo, run)
    assert repo.read(path) == manifest("flashinfer-python[cu13]==8.1.0", after, *unrelated)


def test_a_version_beside_a_site_is_not_left_behind(locked_once):
    repo = locked_once(PIN)
    dockerfile = (
        "RUN pip install flashinfer-python=={} dsl-libs=={}\nRUN pip install tensors==0.1\n"
    )
    repo.write({"Dockerfile": dockerfile.format("8.0.0", "1.0.0")})
    repo.write({"other.sh": "DSL_LIBS_VERSION=1.0.0\n", "old.sh": "DSL_LIBS_VERSION=0.9.0\n"})
    follow_the_advice(repo, repo.refuses("pin", "--to=8.1.0", saying="Dockerfile:1: dsl-libs"))
    assert repo.read("Dockerfile") == dockerfile.format("8.1.0", "2.0.0")
    assert (
        repo.read("other.sh") + repo.read("old.sh")
        == "DSL_LIBS_VERSION=2.0.0\nDSL_LIBS_VERSION=0.9.0\n"
    )


def test_what_depends_on_the_package_beside_a_site_is_not_left_behind(locked_once):
    repo = locked_once(PIN)
    repo.write({"a.sh": "pip install flashinfer-python==8.0.0 server==1.0.0\n"})
    follow_the_advice(repo, repo.refuses("pin", "--to=8.1.0", saying="a.sh:1: server==1.0.0"))
    assert repo.read("a.sh") == "pip install flashinfer-python==8.1.0 server==2.0.0\n"


def test_packages_that_move_together_wait_for_each_other(locked_once):
    repo = locked_once(PIN)
    text = "RUN pip install flashinfer-python==8.0.0 dsl==1.0.0\nCOPY dsl-1.0.0.diff /\n"
    repo.write({"Dockerfile": text})
    repo.fails("pin", "--to=8.1.0", "--also=dsl", saying="Dockerfile:2: error")
    assert repo.read("Dockerfile") == text


@pytest.mark.parametrize("has_pin", [False, True])
def test_also_moves_as_little_as_resolves_both_ways(repo, has_pin):
    build = 'package_pin(name="tensors", package="tensors", version="2.1.0")\n'
    build += 'package_pin(name="vision", package="vision", version="0.1.0")\n' if has_pin else ""
    texts = {"requirements.txt": "tensors=={}\nvision=={}\n", "ci.sh": "VISION_VERSION={1}\n"}
    repo.write({"BUILD": build, **{p: text.format("2.1.0", "0.1.0") for p, text in texts.items()}})
    repo.lock()
    for tensors, vision in ("2.2.0", "0.2.0"), ("2.0.0", "0.0.0"):
        repo.ok("pin", f"--to={tensors}", "//:tensors", "--also=vision")
        repo.ok("check", "::")
        assert repo.read("requirements.txt") == f"tensors=={tensors}\nvision=={vision}\n"
        assert repo.locked().get("vision") == (vision if has_pin else None)
        assert repo.read("ci.sh") == f"VISION_VERSION={vision}\n"


def test_a_conflict_inside_the_resolve(repo):
    build = 'flashinfer_pin(name="fi")\npython_requirements(name="r")\n'
    repo.write({"BUILD": build, "requirements.txt": "flashinfer-python==8.0.0\ndsl==1.0.0\n"})
    repo.lock()
    run = repo.refuses("pin", "--to=8.1.0", saying=["requirements.txt:1", "requirements.txt:2"])
    follow_the_advice(repo, run)
    assert repo.locked()["dsl"] == "2.0.0"


@pytest.mark.parametrize(
    ("also", "words"),
    [
        ("dsl>=2", "`--also` takes"),
        ("flashinfer-cubin", "moves with //:flashinfer anyway"),
        ("nothing", "nothing here states or locks"),
        ("dsl==1.0.0", "No other versions"),
    ],
)
def test_an_also_that_cannot_be_met(locked_once, also, words):
    locked_once(PIN).refuses("pin", "--to=8.1.0", f"--also={also}", saying=words)


def test_a_requirement_that_feeds_two_resolves_relocks_both(repo):
    requirements = 'python_requirements(name="r", resolve=parametrize("default", "cu130"))'
    repo.write({"BUILD": f'flashinfer_pin(name="fi")\n{requirements}'})
    repo.write({"requirements.txt": "flashinfer-python==0.6.4\n"})
    repo.lock("default", "cu130")
    repo.ok("pin", "--to=0.6.12")
    assert repo.locked("cu130.lock")["flashinfer-python"] == "0.6.12"


@pytest.mark.skipif(
    Version(VERSION) < Version("2.29") or RESOLVER != "pex", reason="Pex on 2.29 or later"
)
def test_an_override_is_a_constraint(repo):
    override = 'resolves_to_overrides = { default = ["flashinfer-python==0.6.1"] }\n'
    engine = 'python_requirement(name="engine", requirements=["engine"])'
    repo.write(
        {"BUILD": f'flashinfer_pin(name="fi")\n{engine}', "a.sh": "FLASHINFER_VERSION=0.6.1"}
    )
    repo.write({"pants.toml": repo.read("pants.toml") + override})
    repo.lock()
    repo.refuses("pin", "--to=0.6.12", saying="Change it to `flashinfer-python==0.6.12` by hand")
    repo.replace("pants.toml", "==0.6.1", "==0.6.12")
    repo.fails("check", "::", saying=["pants.toml:", "stale"])
    repo.ok("pin", "--to=0.6.12", "check", "::")
    assert repo.read("a.sh") == "FLASHINFER_VERSION=0.6.12"
