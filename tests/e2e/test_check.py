import pytest
from packaging.version import Version

from support.pants import RESOLVER, VERSION

ENV = 'pin_env_file(name="env", pin="//:flashinfer", generate_to="fi.env", checked_in=True)\n'


def test_no_pin_is_no_trouble(repo):
    repo.write({"BUILD": 'file(name="f", source="f.txt")', "f.txt": "flashinfer-python==0.1.0"})
    assert "flashinfer-pin" not in repo.ok("check", "export-codegen", "::").output
    repo.refuses("pin", saying="pants pin --init")


def test_a_missing_lock_stops_only_what_needs_it(repo):
    images = 'pin_docker_images(name="i", pin=":flashinfer", instructions=["FROM scratch"])'
    repo.write({"BUILD": f'flashinfer_pin(name="flashinfer", version="0.6.4")\n{ENV}{images}'})
    assert "//:flashinfer#flashinfer-python" in repo.ok("list", "::").stdout
    repo.ok("peek", "::")
    missing = "BUILD:1", "default.lock is missing", "pants generate-lockfiles --resolve=default"
    for goal in "check", "export-codegen", "package", "pin":
        repo.refuses(goal, "::", saying=missing)


def test_one_line_changes_everything_in_a_running_daemon(pinned):
    pinned.write({"ci/BUILD": ENV})
    pinned.refuses("check", "::", saying=["ci/fi.env:1", "missing", "`pants pin`"])
    assert "1 checked-in file" in pinned.ok("pin", "check", "::").stderr
    pinned.replace("BUILD", "0.6.4", "0.6.12")
    for goal in "check", "export-codegen", "pin":
        pinned.refuses(goal, "::", saying=["stale", "flashinfer-python==0.6.12", "generate-lock"])
    pinned.lock()
    pinned.refuses("check", "::", saying=["ci/fi.env:1", "stale"])
    pinned.ok("pin", "check", "export-codegen", "::")
    assert "FLASHINFER_VERSION=0.6.12\n" in pinned.read("ci/fi.env")
    assert pinned.read("dist/codegen/ci/fi.env") == pinned.read("ci/fi.env")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[: len(text) // 2], "default.lock"),
        (lambda text: f"<<<<<<< ours\n{text}=======\n>>>>>>> theirs\n", "merge conflict markers"),
    ],
    ids=["truncated", "conflicted"],
)
def test_a_broken_lock_is_named_and_can_be_regenerated(pinned, damage, cause):
    pinned.write({"default.lock": damage(pinned.read("default.lock"))})
    pinned.refuses("check", "::", saying=[cause, "Delete default.lock", "generate-lockfiles"])
    pinned.ok("pin", "--to=0.6.4", "check", "::")


def test_every_finding_comes_at_once_from_hidden_folders_too(pinned):
    pinned.write(
        {
            ".buildkite/build.yml": "env:\n  FLASHINFER_VERSION: 0.6.1\n",
            "docker/Dockerfile": "FROM scratch\nRUN pip install flashinfer-python\n",
            "lib/setup.py": 'setup(install_requires=["flashinfer-python>=0.7"])\n',
            ".gitignore": "ignored/\n",
            "ignored/x.sh": "FLASHINFER_VERSION=0.1.0\n",
        }
    )
    run = pinned.refuses("check", "::", env={"GITHUB_ACTIONS": "true"})
    assert ".buildkite/build.yml:2: error: flashinfer-python is 0.6.1 here" in run.stderr
    assert "docker/Dockerfile:2: warning" in run.stderr
    assert "lib/setup.py:1: error" in run.stderr
    assert "\n::error file=.buildkite/build.yml,line=2::" in run.stderr
    assert "ignored/" not in run.stderr
    # Nothing that Pants watches changes here.
    pinned.replace(".buildkite/build.yml", "0.6.1", "0.6.4")
    again = pinned.fails("check", "::", env={"GITHUB_ACTIONS": "true"})
    assert ".buildkite" not in again.stderr


def test_targets_with_default_names_are_checked(pinned):
    build = pinned.read("BUILD").replace('name="flashinfer", ', "")
    images = 'pin_docker_images(pin="3rdparty/fi", instructions=["FROM scratch"])'
    files = {"BUILD": "", "3rdparty/fi/BUILD": build, "docker/BUILD": images}
    pinned.write({**files, "a.sh": "FLASHINFER_VERSION=0.6.1"})
    for spec in "3rdparty/fi", "docker#default":
        pinned.fails("check", spec, saying="a.sh:1")
        assert "a.sh:1" in pinned.ok("pin", "--list", spec).stdout


def test_following_a_manifest_whose_companion_differs(repo):
    repo.write(
        {
            "BUILD": 'flashinfer_pin(name="flashinfer")\npython_requirements(name="reqs")\n',
            "requirements.txt": "# kernels\nflashinfer-python==0.6.4\nflashinfer-cubin==0.6.1\n",
        }
    )
    repo.lock()
    repo.refuses("check", "::", saying="flashinfer-cubin 0.6.1 beside flashinfer-python 0.6.4")
    repo.replace("requirements.txt", "0.6.1", "0.6.4")
    repo.refuses("pin", saying=["requirements.txt:3", "stale"])


def test_a_transitive_version_is_followed_but_not_bumped(repo):
    requirement = 'python_requirement(name="engine", requirements=["engine"])'
    repo.write({"BUILD": f'flashinfer_pin(name="flashinfer")\n{requirement}'})
    repo.lock()
    assert "locks flashinfer-python 0.6.4" in repo.ok("check", "::").stderr
    repo.refuses("pin", "--to=0.6.12", saying=["requirement of engine", 'version="0.6.12"'])


def test_two_resolves_pass_with_their_own_suffix_and_fail_when_crossed(repo):
    template = (
        'flashinfer_pin(name="{0}", resolve="{0}", version="0.6.4+{0}", '
        'companions=["flashinfer-jit-cache"], platforms=["linux_x86_64"])\n'
        'pin_docker_images(name="image-{0}", pin=":{0}", cuda=["{1}"], instructions=["FROM x"])\n'
    )
    repo.write({"BUILD": template.format("cu129", "12.9.1") + template.format("cu130", "13.0.1")})
    repo.lock("cu129", "cu130")
    assert "flashinfer-jit-cache 0.6.4+cu129" in repo.ok("check", "::").stderr
    repo.refuses("pin", "--to=0.6.12", saying="//:cu129, //:cu130")
    repo.ok("pin", "--to=0.6.12", "//:cu129", "//:cu130")
    assert repo.locked("cu130.lock")["flashinfer-jit-cache"] == "0.6.12+cu130"
    repo.replace("BUILD", 'pin=":cu130"', 'pin=":cu129"')
    crossed = "is for CUDA 13.0.1 (cu130)", "flashinfer-jit-cache 0.6.12+cu129"
    repo.fails("check", "::", saying=crossed)
    repo.fails("package", "//:image-cu130", saying=crossed)
    repo.replace("BUILD", "linux_x86_64", "linux_aarch64")
    repo.fails("check", "::", saying="no artifact of flashinfer-jit-cache 0.6.12+cu129")


@pytest.mark.skipif(
    Version(VERSION) < Version("2.30") or RESOLVER != "pex", reason="Pex on 2.30 or later"
)
def test_metadata_in_a_sibling_file(repo):
    separate = "--python-separate-lockfile-metadata-file"
    repo.write({"BUILD": 'flashinfer_pin(name="flashinfer", version="0.6.4")'})
    repo.ok(separate, "generate-lockfiles", "--resolve=default")
    repo.ok(separate, "pin", "--to=0.6.12", "check", "::")
    assert "0.6.12" in repo.read("default.lock.metadata")
    assert "einops" not in repo.read("default.lock.metadata")


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ('flashinfer_pin(name="p", version="latest")', "is not a version"),
        ('flashinfer_pin(name="p", companions=["cubin"])', "Choose from flashinfer-cubin"),
        ('flashinfer_pin(name="p", resolve="gpu")', "`gpu` is not in `[python].resolves`"),
        ('flashinfer_pin(name="p", follow={"a": ["x"]})', "needs {version}"),
        ('flashinfer_pin(name="p", index="https://me:pw@example.invalid")', "has credentials"),
        ('pin_bake_file(name="p", images=[":p"])', "is not a `pin_docker_images`"),
        ('pin_env_file(name="p", pin=":q", generate_to="../../x")', "outside the build root"),
        ('pin_env_file(name="p", pin=":p", generate_to="x")', "//:p is not a pin"),
        ('pin_docker_images(name="p", pin=":p", gpus=["thorr"])', "thor"),
        ('pin_docker_images(name="p", pin=":p", cuda=["12.9.0", "12.9.1"])', "both be named"),
    ],
)
def test_a_bad_field_names_its_target(repo, target, words):
    repo.write({"BUILD": target})
    repo.refuses("check", "::", saying=["//:p", words])


def test_every_target_and_own_field_has_an_example(repo):
    targets = repo.ok("help-all").json()["name_to_target_type_info"]
    inherited = {field["alias"] for field in targets["docker_image"]["fields"]}
    ours = (
        "flashinfer_pin package_pin pin_env_file pin_python_module pin_template pin_docker_images "
        "pin_requirements_file pin_bake_file"
    )
    for name in ours.split():
        assert "Example" in targets[name]["description"]
        for field in targets[name]["fields"]:
            assert field["alias"] in inherited or "Example" in field["description"], field
    assert inherited <= {field["alias"] for field in targets["pin_docker_images"]["fields"]}
