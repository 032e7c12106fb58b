import ast
from dataclasses import replace

import pytest
import tomlkit

from pants_flashinfer.core.adopt.plan import Setup, adopt
from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.model.project import Project
from support.projects import commit, write

NO_PANTS = Setup(
    build_patterns=("BUILD", "BUILD.*"),
    default_resolve="python-default",
    resolves={"python-default": "3rdparty/python/default.lock"},
    resolves_enabled=False,
    has_interpreters=False,
    indexes=(),
    has_python_targets=False,
    root_target_names=frozenset(),
    foreign_build_files=(),
    members_by_resolve={},
)
ENGINE = """\
def start():
    assert_pkg_version(
        "flashinfer_python",
        "{0}",
    )
    assert_pkg_version(
        "audiokit",
        "{0}",
    )


def gate():
    # flashinfer 0.6.3 added this
    assert_pkg_version("flashinfer_python", "0.6.3")
    print('Tested with flashinfer "{0}"')
"""


def adopted(root, files, **setup):
    write(root, {"pants.toml": "[GLOBAL]  # mine\n", **files})
    changes, lines = adopt(Project(str(root)), replace(NO_PANTS, **setup), None)
    call = ast.parse(changes[-1].after).body[-1].value
    fields = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
    return fields, {change.path: change.after.decode() for change in changes}, "\n".join(lines)


def test_what_moved_with_the_pin_follows_it(tmp_path):
    for version in "0.6.3", "0.6.4":
        manifest = f"flashinfer-python=={version}\naudiokit=={version}\n"
        write(tmp_path, {"requirements.txt": manifest, "engine.py": ENGINE.format(version)})
        commit(tmp_path)
    write(tmp_path, {"requirements.txt": "flashinfer-python[cu13]==0.6.4\n"})
    commit(tmp_path)
    fields, _, _ = adopted(tmp_path, {})
    assert fields["follow"] == {
        "engine.py": [
            '"flashinfer_python", "{version}",',
            "print('Tested with flashinfer \"{version}\"')",
        ]
    }


def test_the_main_manifest_wins_and_the_others_are_listed(tmp_path):
    fields, files, said = adopted(
        tmp_path,
        {
            "python/pyproject.toml": '[project]\ndependencies = ["flashinfer-python==0.6.4"]',
            "Dockerfile": "RUN pip install flashinfer-cubin==0.6.1 flashinfer-jit-cache==0.6.1",
            "tests/requirements.txt": "flashinfer-python==0.6.1",
        },
    )
    assert fields == {
        "name": "flashinfer",
        "version": "0.6.4",
        "resolve": "flashinfer",
        "companions": ["flashinfer-cubin"],
    }
    assert "0.6.1: Dockerfile:1, tests/requirements.txt:1" in said
    assert "not what your project installs from" in said and "whl/cuNNN" in said
    assert files["pants.toml"].startswith("[GLOBAL]  # mine\n")
    assert tomlkit.parse(files["pants.toml"])["python"]["default_resolve"] == "flashinfer"


@pytest.mark.parametrize(
    "resolves",
    [
        "",
        '[python]\nresolves = { main = "m.lock" }\n',
        '[python.resolves]\r\nmain = "m.lock" # x\r\n',
    ],
)
def test_a_pants_repository_keeps_its_resolves(tmp_path, resolves):
    _, files, _ = adopted(
        tmp_path,
        {"pants.toml": resolves, "BUILD": "files()", "a.sh": "FLASHINFER_VERSION=0.6.4"},
        resolves={"main": "m.lock"},
        resolves_enabled=True,
        has_interpreters=True,
        has_python_targets=True,
    )
    assert tomlkit.parse(files["pants.toml"]).unwrap()["python"] == {
        "enable_resolves": True,
        "resolves": {"main": "m.lock", "flashinfer": "flashinfer.lock"},
    }
    assert files["BUILD"].startswith("files()\n\nflashinfer_pin(")


@pytest.mark.parametrize("build", [{"build/x": ""}, {".gitignore": "*.lock\nbuild/\n"}])
def test_build_folders_and_ignored_locks_do_not_get_in_the_way(tmp_path, build):
    write(tmp_path, {".gitignore": "*.lock\n", "a.sh": "FLASHINFER_VERSION=0.6.4", **build})
    commit(tmp_path)
    _, files, _ = adopted(tmp_path, {})
    assert list(files) == ["pants.toml", "BUILD.pants"]
    assert 'pants_ignore.add = ["!/flashinfer.lock*"]' in files["pants.toml"]


def test_with_no_version_anywhere(tmp_path):
    with pytest.raises(PinError, match="--init --to="):
        adopted(tmp_path, {"requirements.txt": "flashinfer-python\n"})
