from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from support import wheels

SITES = {
    "docker/Dockerfile": "ARG FLASHINFER_VERSION=0.6.4\n# flashinfer 0.6.4 was slow\n",
    ".github/workflows/ci.yml": "env:\n  FLASHINFER_REF: v0.6.4\n",
}


def test_a_bump_and_its_summary(pinned):
    pinned.write({**SITES, "ci/install.sh": "FLASHINFER_VERSION=0.6.4\n"})
    before = pinned.files()
    diff = pinned.ok("pin", "--to=0.6.12", "--dry-run").stdout
    assert "+ARG FLASHINFER_VERSION=0.6.12" in diff
    assert pinned.files() == before

    run = pinned.ok("pin", "--to=0.6.12", "check", "::")
    assert "Locking the resolve `default`" in run.stderr
    assert "flashinfer-cubin 0.6.12. In agreement: 3 sites." in run.stderr
    words = " ".join(run.stdout.split())
    assert "ci/install.sh:1 0.6.4 -> 0.6.12 docker" in words
    assert "docker/Dockerfile:1 0.6.4 -> 0.6.12 Mentions" in words
    assert "docker/Dockerfile:2 # flashinfer 0.6.4 was slow" in words
    assert pinned.read("BUILD") == before["BUILD"].decode().replace("0.6.4", "0.6.12")

    after = pinned.files()
    assert "Nothing to change" in pinned.ok("pin", "--to=0.6.12").stdout
    pinned.lock()
    assert pinned.files() == after, "the lock is the one that generate-lockfiles writes"
    listed = pinned.ok("pin", "--list", "--format=json").json()
    assert [(s["path"], s["line"], s["kind"], s["found"], s["wanted"]) for s in listed] == [
        (".github/workflows/ci.yml", 2, "pin", "v0.6.12", "v0.6.12"),
        ("ci/install.sh", 1, "pin", "0.6.12", "0.6.12"),
        ("docker/Dockerfile", 1, "pin", "0.6.12", "0.6.12"),
    ]


def test_nightlies_post_releases_and_downgrades(pinned):
    pinned.write(SITES)
    before = pinned.files()
    for version, tag in [
        ("0.6.16.dev20260730", "nightly-v0.6.16-20260730"),
        ("0.6.7.post2", "v0.6.7.post2"),
        ("0.6.4", "v0.6.4"),
    ]:
        summary = pinned.ok("pin", f"--to={version}", "--format=json").json()
        assert summary["pins"][0]["to"] == pinned.locked()["flashinfer-cubin"] == version
        assert pinned.read(".github/workflows/ci.yml") == f"env:\n  FLASHINFER_REF: {tag}\n"
    assert pinned.files() == before


@pytest.mark.parametrize(
    ("version", "cause"),
    [
        ("0.6.99", ["flashinfer-python 0.6.99 is not published"]),
        ("0.6.14", ["flashinfer-cubin 0.6.14 is not published", "https://flashinfer.ai/whl"]),
        ("git+https://hunter2@example.invalid/f.git@1a2b3c4", ["has credentials in it"]),
        (">=0.6", ["not the range"]),
        ("newest", ["is not a version"]),
    ],
)
def test_a_failed_bump_writes_nothing(pinned, version, cause):
    pinned.write(SITES)
    pinned.refuses("pin", f"--to={version}", saying=["Nothing was written", *cause])


def test_only_what_must_move_moves(repo, tmp_path):
    requirement = 'python_requirement(name="audio", requirements=["audiokit"])'
    repo.write({"BUILD": f'flashinfer_pin(name="flashinfer", version="<0.6.5")\n{requirement}'})
    repo.lock()
    for name, version in ("audiokit", "2.0"), ("einops", "2.0"), ("apache-tvm-ffi", "0.1.9"):
        wheels.build(tmp_path, name, version)
    newer = f"--python-repos-find-links=+['{tmp_path.as_uri()}']"
    old = repo.locked()

    assert "a range, now exact" in repo.ok(newer, "pin", "--to=0.6.12").stdout
    assert repo.locked() == {**old, "flashinfer-python": "0.6.12"}
    repo.refuses(newer, "pin", "--to=0.6.15", saying=["could not lock", "audiokit"])

    summary = repo.ok(newer, "pin", "--to=0.6.14", "--format=json").json()
    assert {each["package"]: (each["from"], each["to"]) for each in summary["packages"]} == {
        "flashinfer-python": ("0.6.12", "0.6.14"),
        "apache-tvm-ffi": ("0.1.6", "0.1.9"),
        "einops": ("1.0", None),
        "tabulate": (None, "1.0"),
    }
    assert repo.locked()["audiokit"] == "1.0"


@pytest.mark.parametrize(
    ("target", "path", "text"),
    [
        (
            'python_requirements(name="r", source="pyproject.toml")',
            "pyproject.toml",
            '[project]\nname = "x"\ndependencies = [\n  "flashinfer_python==@",  # keep\n]\n'
            '[project.optional-dependencies]\nloose = ["flashinfer-python>=0.2"]\n',
        ),
        (
            'poetry_requirements(name="r")',
            "pyproject.toml",
            '[tool.poetry.dependencies]\nflashinfer-python = { version = "@" }\n',
        ),
        (
            "",
            "deps/BUILD",
            'V = "@"\npython_requirement(requirements=[f"flashinfer-python=={V}"])\n',
        ),
    ],
    ids=["pep621", "poetry", "build"],
)
def test_the_constraint_is_edited_where_it_is_written(repo, target, path, text):
    repo.write({"BUILD": f'flashinfer_pin(name="fi")\n{target}', path: text.replace("@", "0.6.4")})
    repo.ok("pin", "--to=0.6.12", "check", "::")
    assert repo.read(path) == text.replace("@", "0.6.12")


def test_a_pin_that_moved_down_its_file_in_a_running_daemon(pinned):
    pinned.ok("check", "::")
    pinned.write({"BUILD": "# The kernels.\n" + pinned.read("BUILD")})
    assert "BUILD:2" in pinned.ok("pin", "--to=0.6.12").stdout


def test_a_newer_site_is_not_undone_quietly(pinned):
    pinned.write({"a.sh": "FLASHINFER_VERSION=0.6.12\n", "b.sh": "FLASHINFER_VERSION=0.6.1\n"})
    pinned.refuses("pin", saying=["a.sh:1", "--to=0.6.12", "--to=0.6.4"])
    pinned.ok("pin", "--to=0.6.4")
    assert pinned.read("a.sh") == pinned.read("b.sh") == "FLASHINFER_VERSION=0.6.4\n"


def test_a_repository_shaped_like_tensorrt_llm(repo):
    licenses = "## other (0.6.12rc2)\n\n" + "Permission is hereby granted. " * 30 + "\n\n"
    texts = {
        "requirements.txt": "audiokit\nflashinfer-python==@\n",
        "scanning/pyproject.toml": '[project]\ndependencies = ["flashinfer-python (==@)"]\n',
        "ATTRIBUTIONS-Python.md": licenses * 1200 + "## flashinfer-python (@)\n" + licenses * 1200,
    }
    poetry = '[[package]]\nname = "flashinfer-python"\nversion = "0.6.12rc2"\n'
    repo.write({path: text.replace("@", "0.6.12rc2") for path, text in texts.items()})
    repo.write({"scanning/poetry.lock": poetry, "BUILD": 'python_requirements(name="r")\n'})
    assert "follows what the resolve `default` already holds" in repo.ok("pin", "--init").stdout
    repo.lock()
    run = repo.ok("pin", "--to=0.6.12")
    assert all(repo.read(path) == text.replace("@", "0.6.12") for path, text in texts.items())
    assert len(repo.read("ATTRIBUTIONS-Python.md")) > 2_000_000
    assert repo.read("scanning/poetry.lock") == poetry
    assert "poetry.lock:3: warning" in run.stderr
    assert "poetry update --lock flashinfer-python" in run.stderr


def test_a_held_site_is_left_and_fails_the_bump(pinned):
    pinned.write({**SITES, "Dockerfile": "FROM example.invalid/ci:flashinfer-0.6.4\n"})
    pinned.fails("pin", "--to=0.6.12", saying=["Dockerfile:1: error", "tag of an image"])
    assert "0.6.12" in pinned.read("docker/Dockerfile")
    assert "0.6.4" in pinned.read("Dockerfile")


def test_any_package_is_bumped_the_same_way(repo):
    pins = 'flashinfer_pin(name="fi", version="0.6.4")\n'
    pins += 'package_pin(name="ffi", package="apache-tvm-ffi", version="0.1.6")\n'
    repo.write({"BUILD": pins, "ci.sh": "pip install apache_tvm_ffi==0.1.6 audiokit==0.1.6\n"})
    repo.ok("pin", "--to=0.1.2", "//:ffi")
    assert repo.read("ci.sh") == "pip install apache_tvm_ffi==0.1.2 audiokit==0.1.6\n"
    assert repo.locked()["apache-tvm-ffi"] == "0.1.2"
    repo.ok("check", "::")


def test_index_credentials_stay_out_of_the_output(pinned, tmp_path):
    empty = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), empty) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        index = f"--python-repos-indexes=['http://me:hunter2@127.0.0.1:{server.server_port}/']"
        run = pinned.refuses(index, "pin", "--to=0.6.15")
        server.shutdown()
    assert "hunter2" not in run.output
