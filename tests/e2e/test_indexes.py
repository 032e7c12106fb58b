"""Indexes laid out as PyPI and FlashInfer's own are."""

import pytest
import tomlkit

from support.docs import snippets
from support.indexes import publish, served
from support.pants import RESOLVER

PIN = 'flashinfer_pin(name="flashinfer", version="7.0.0", companions=["flashinfer-cubin"])\n'


@pytest.fixture
def url(tmp_path):
    for version in "7.0.0", "7.1.0":
        publish(tmp_path / "default", "flashinfer-python", version, ["shared"])
        publish(tmp_path / "whl", "flashinfer-cubin", version)
        publish(tmp_path / "private", "flashinfer-cubin", version)
    publish(tmp_path / "default", "flashinfer-cubin", "7.0.0")
    publish(tmp_path / "default", "shared", "1.0")
    publish(tmp_path / "whl", "shared", "9.0")
    with served(tmp_path) as url:
        yield url


def test_the_documented_setting_locks_the_cubin_and_nothing_else_from_there(repo, url):
    [page] = tomlkit.parse(snippets("docs/adopting.md", "toml")[-1])["python-repos"]["find_links"][
        "add"
    ]
    default = f"--python-repos-indexes=['{url}/default']"
    repo.write({"BUILD": PIN})
    repo.ok(default, "generate-lockfiles", "--resolve=default")
    repo.refuses(default, "pin", "--to=7.1.0", saying=f'find_links.add = ["{page}"]')
    mirrored = page.replace("https://flashinfer.ai", url)
    repo.ok(default, f"--python-repos-find-links=+['{mirrored}']", "pin", "--to=7.1.0")
    assert repo.locked() == {
        "flashinfer-python": "7.1.0",
        "flashinfer-cubin": "7.1.0",
        "shared": "1.0",
    }


def test_a_failure_keeps_its_cause(repo, url):
    repo.write({"BUILD": PIN})
    private = url.replace("//", "//me:wrong-secret@") + "/private"
    run = repo.refuses(f"--python-repos-indexes=['{private}']", "pin", "--to=7.1.0", saying="401")
    assert "not published" not in run.output and "wrong-secret" not in run.output
    if RESOLVER == "uv":
        order = f"--python-repos-indexes=['{url}/default', '{url}/whl']"
        run = repo.refuses(order, "pin", "--to=7.1.0", saying="only from the first index")
        assert "not published" not in run.output
