import ast

import pytest
import tomlkit

from pants_flashinfer.core.adopt.choice import Setup
from pants_flashinfer.core.adopt.plan import adopt
from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.declarations.settings import Settings
from pants_flashinfer.core.model.project import Project
from support.projects import commit, git, write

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


def adopted(root, files, package="flashinfer-python", resolves=None, **setup):
    write(root, {"pants.toml": "[GLOBAL]  # mine\n", **files})
    default = {"python-default": "3rdparty/python/default.lock"}
    settings = Settings(str(root), resolves_enabled=bool(resolves), resolves=resolves or default)
    changes, lines = adopt(Project(str(root)), Setup(settings, **setup), package, None)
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
        "keep": {"Dockerfile": ["0.6.1"], "tests/requirements.txt": ["0.6.1"]},
    }
    assert "0.6.1: Dockerfile:1\n  0.6.1: tests/requirements.txt:1" in said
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
        python_options=frozenset(["interpreter_constraints"]),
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
    assert list(files) == ["pants.toml", ".gitignore", "BUILD.pants"]
    assert 'pants_ignore.add = ["!/flashinfer.lock*"]' in files["pants.toml"]


def test_with_no_version_anywhere(tmp_path):
    with pytest.raises(PinError, match="--init --to="):
        adopted(tmp_path, {"main.py": "import flashinfer\n"})
    assert adopted(tmp_path, {"requirements.txt": "flashinfer-python\n"})[0]["version"] == ">=0"


def test_what_differs_is_kept_and_history_tells_the_forgotten_from_the_rest(tmp_path):
    def bump(version, *paths):
        write(tmp_path, dict.fromkeys(paths, f"FLASHINFER_VERSION={version}\n"))
        write(tmp_path, {"requirements.txt": f"flashinfer-python=={version}\n"})
        return commit(tmp_path)

    bump("0.6.1", "forgotten.sh", "archived.sh")
    last = bump("0.6.2", "forgotten.sh")
    bump("0.6.4")
    fields, _, said = adopted(tmp_path, {})
    assert fields["keep"] == {"archived.sh": ["0.6.1"], "forgotten.sh": ["0.6.2"]}
    assert "look forgotten:\n  0.6.2: forgotten.sh:1 (" in said and last[:10] in said
    assert "delete its entry from `keep` and run `pants pin`" in said
    assert "never followed the pin:\n  0.6.1: archived.sh:1" in said


@pytest.mark.parametrize("settings", [{}, {"diff.interHunkContext": "9", "log.showSignature": "1"}])
def test_history_answers_what_is_unclear_and_the_rest_is_listed(tmp_path, settings):
    for version in "0.6.3", "0.6.4":
        files = {
            "requirements.txt": f"flashinfer-python=={version}\n",
            "Jenkinsfile": f"fetch 'flashinfer-{version}', 'v{version}'\n",
            "other.sh": "# flashinfer\n\n\n\n\nSOMETHING=0.6.4\n",
            "a/poetry.lock": f'[[package]]\nname = "flashinfer-python"\nversion = "{version}"\n'
            f'file = "flashinfer_python-{version}.whl"\n',
        }
        write(tmp_path, files)
        commit(tmp_path)
    for name, value in settings.items():
        git(tmp_path, "config", name, value)
    fields, _, said = adopted(tmp_path, {"tuned.json": '{"flashinfer_version": "0.6.4"}'})
    assert fields["follow"] == {
        "Jenkinsfile": [
            "fetch 'flashinfer-{version}',",
            "fetch 'flashinfer-{version}', 'v{version}'",
        ]
    }
    assert fields["keep"] == {"other.sh": ["0.6.4"]}
    assert "the next bump will ask about them:\n  tuned.json:1 (unclear)" in said


def test_a_first_resolve_gets_settings_that_read_only_metadata(tmp_path):
    files = {"a.sh": "TORCH_VERSION=2.9.1"}
    fields, written, _ = adopted(tmp_path, files, package="torch", prefers_uv=True)
    assert fields == {"name": "torch", "package": "torch", "version": "2.9.1", "resolve": "torch"}
    python = tomlkit.parse(written["pants.toml"])["python"]
    assert (python["pip_version"], python["resolver"]) == ("latest", "uv")
    assert "/.pants.d/" in written[".gitignore"]
