from markdown_it import MarkdownIt

from pants_flashinfer.core.base.findings import PinError
from pants_flashinfer.core.report.output import fenced, refusal
from pants_flashinfer.core.report.plans import plan_report
from support.bumps import Pinned

UPSTREAM = "https://github.com/flashinfer-ai/flashinfer"


def report(root, to, files):
    return plan_report(Pinned(root, "0.6.4", files).bump(to), dry_run=False)


def test_it_has_the_versions_the_links_the_edits_and_a_checklist(tmp_path):
    files = {"a.sh": "pip install flashinfer-python==0.6.4\n", "b.py": "# flashinfer 0.6.4 hangs\n"}
    assert report(tmp_path, "0.6.12", files).markdown() == [
        "# Bump flashinfer-python to 0.6.12",
        "",
        f"- `flashinfer-python`: `0.6.4` to `0.6.12`, [release]({UPSTREAM}/releases/tag/v0.6.12), "
        f"[comparison]({UPSTREAM}/compare/v0.6.4...v0.6.12)",
        *("", "## Needs a person", ""),
        "- [ ] `b.py:1` has the old version: `# flashinfer 0.6.4 hangs`",
        *("", "## Edited lines", ""),
        "- `BUILD:1`: `0.6.4` to `0.6.12`",
        "- `a.sh:1`: `0.6.4` to `0.6.12`",
        *("", "## Generated again", ""),
        "- `default.lock`",
    ]


def test_a_downgrade_says_so_in_every_format(tmp_path):
    down, up = report(tmp_path / "a", "0.6.1", {}), report(tmp_path / "b", "0.6.5", {})
    assert down.lines[0] == "//:flashinfer: 0.6.4 -> 0.6.1 (a downgrade)"
    assert down.markdown()[0] == "# Downgrade flashinfer-python to 0.6.1"
    assert [each.json["pins"][0]["is_downgrade"] for each in (down, up)] == [True, False]
    assert "downgrade" not in "".join([*up.lines, *up.markdown()]).lower()


def test_users_text_stays_text(tmp_path):
    line = "# flashinfer 0.6.4 `` @all <img src=x> [a](b) `"
    text = "\n".join(report(tmp_path, "0.6.12", {"`*a*\n# b.py": line}).markdown())
    parts = [part for token in MarkdownIt().parse(text) for part in token.children or ()]
    assert {"`*a* # b.py:1", line} <= {part.content for part in parts if part.type == "code_inline"}
    assert not any("@" in part.content for part in parts if part.type != "code_inline")
    [block] = MarkdownIt().parse("\n".join(fenced(["```", "# x"])))
    assert block.content == "```\n# x\n"


def test_it_fits_githubs_limit(tmp_path):
    script = "pip install flashinfer-python==0.6.4\n" * 3000
    text = "\n".join(report(tmp_path, "0.6.12", {"a.sh": script}).markdown())
    assert len(text) < 65_536 and "more, which `--format=json` lists" in text


def test_a_warning_from_before_is_not_on_the_checklist(tmp_path):
    lines = report(tmp_path, "0.6.12", {"a.sh": "pip install flashinfer-python\n"}).markdown()
    assert lines[-3] == "## Warnings from before" and lines[-1].startswith("- `a.sh:1` warning")
    assert not any("[ ]" in line for line in lines)


def test_a_refusal_is_markdown_too():
    shown = refusal(PinError("no `a`"), "markdown")
    assert shown == (
        "# Nothing was written\n\n````text\nno `a`\n````",
        "Nothing was written.\nno `a`",
        1,
    )
