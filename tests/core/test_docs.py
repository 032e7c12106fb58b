"""What the docs say that needs no Pants to check. tests/e2e/test_docs.py runs their commands."""

import fnmatch
import json
import re
import shutil
import subprocess

import pytest
import yaml

from pants_flashinfer.core.model.flashinfer import FLASHINFER
from support.command import CHECKOUT
from support.docs import snippets

PAGES = [CHECKOUT / "README.md", CHECKOUT / "CHANGELOG.md", *(CHECKOUT / "docs").glob("*.md")]
PLUGIN = CHECKOUT / "pants-plugins/pants_flashinfer"
MEMBERS = [FLASHINFER.package, *FLASHINFER.companions, "flashinfer-jit-cache-sm90a"]


def yaml_snippet(key):
    return [each for each in snippets("docs/automation.md", "yaml") if key in yaml.safe_load(each)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        text = (page.parent / target if target else page).read_text()
        headings = re.findall(r"(?m)^#+ (.*)", text.lower())
        anchors = {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}
        assert not anchor or anchor in anchors, (target, anchor)


def test_the_map_of_the_code_has_every_folder_and_only_real_files():
    text = (CHECKOUT / "docs/code.md").read_text()
    for marker in PLUGIN.glob("*/**/__init__.py"):
        assert f"| `{marker.parent.relative_to(PLUGIN)}/` |" in text
    for name in re.findall(r"`([\w/]+\.py)`", text):
        assert any(PLUGIN.rglob(name)) or (CHECKOUT / name).exists(), name


def test_the_page_on_images_shows_this_repositorys_own_files():
    assert snippets("docs/images.md", "python")[0] == (CHECKOUT / "src/docker/BUILD").read_text()
    assert snippets("docs/images.md", "dockerfile") == [
        (CHECKOUT / "src/docker/Dockerfile").read_text()
    ]


def test_the_bots_leave_the_whole_family_and_nothing_else():
    [renovate] = snippets("docs/automation.md", "json")
    [pattern] = json.loads(renovate)["packageRules"][0]["matchPackageNames"]
    [dependabot] = yaml_snippet("updates")
    glob = yaml.safe_load(dependabot)["updates"][0]["ignore"][0]["dependency-name"]
    for name in *MEMBERS, "torch":
        assert bool(re.search(pattern.strip("/"), name)) == (name in MEMBERS)
        assert fnmatch.fnmatch(name, glob) == (name in MEMBERS)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_the_workflows_pass_actionlint():
    workflows = yaml_snippet("jobs")
    assert workflows
    for workflow in workflows:
        run = subprocess.run(["actionlint", "-"], input=workflow, capture_output=True, text=True)
        assert run.returncode == 0, run.stdout
