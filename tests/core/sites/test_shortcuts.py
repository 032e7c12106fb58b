"""What spares a file, or a part of one, from being read never changes its sites."""

import random
from itertools import product

import pytest

from pants_flashinfer.core.model.family import Family
from pants_flashinfer.core.sites.accounting import is_unaffected
from pants_flashinfer.core.sites.formats import python
from pants_flashinfer.core.sites.query import Query
from pants_flashinfer.core.sites.scan import scan
from pants_flashinfer.core.sites.statement import SITE_KINDS, Kind
from support.cases import CASES, content
from support.projects import COMMIT, locked, pin, scanned

OTHERS = [locked("2.9.1", pin(f"//:p{n}", family=Family.of_package(f"p{n}"))) for n in range(6)]
SITE = 'FLASHINFER_VERSION = "0.6.1"\n'
FUNCTION = "def f(x):\n    return flashinfer.decode(x, 2.5)\n\n\n"
UPSTREAM = "https://github.com/flashinfer-ai/flashinfer"
GAP = "\n" * 900


def query(version, others=(), commit=""):
    pins = [locked(version, commit=commit), *others]
    return Query.of([each.pin for each in pins], pins)


def sites(path, data, of, explain=False):
    found = scan(path, data, of, explain)
    own = [s for s in (found.sites if found else ()) if s.package == "flashinfer-python"]
    return [each for each in own if each.kind in SITE_KINDS]


@pytest.mark.parametrize("others", [[], OTHERS], ids=["one pin", "many pins"])
@pytest.mark.parametrize("stated", ["0.6.4", "0.5.2", "9.1.0", "0.6"])
def test_every_case_has_the_sites_that_a_full_reading_finds(others, stated):
    of = query("0.6.4", others)
    files = {case["path"]: content(case, stated, "0.6.4") + GAP.encode() for case in CASES}
    assert [p for p, d in files.items() if sites(p, d, of) != sites(p, d, of, explain=True)] == []


KEYED = [
    ("a.sh", "export {key}={value}"),
    ("a.sh", "cmake -D{key}={value}"),
    ("a.sh", "printf 'a\\n{key}=={value}' > a.txt"),
    ("a.sh", "git clone https://example.invalid/{key}.git\ncd {key}\ngit checkout {value}"),
    ("a.sh", "pip install ./{key}-{value}-py3-none-any.whl"),
    ("Dockerfile", "FROM a\nLABEL org.{key}.version={value}"),
    ("compose.yml", "{key}:\n  a: 1\n  b: 2\n  c: 3\n  d: 4\n  version: '{value}'"),
    ("compose.yml", "- name: {key}\n  value: '{value}'"),
    ("pyproject.toml", "[tool.{key}]\nrev = '{value}'"),
    ("NOTICES.md", "# {key} ({value})"),
    ("a.cmake", "set({key} {value})"),
    ("a.md", "```sh\n{key}={value}\n```"),
    ("a.md", "For {key}:\n```yaml\nversion: {value}\n```"),
    ("a.md", "{key} {value} is old.\n```sh\nexport TUNED=0.6.4\n```"),
]


@pytest.mark.parametrize("name", ["flashinfer", "torch"])
def test_any_key_has_the_sites_that_a_full_reading_finds(name):
    own = [locked("0.6.4", pin("//:torch", family=Family.of_package("torch"))), *OTHERS]
    of, found = query("0.6.4", own), 0
    keys = ["{}", "{}_VERSION", "MY_{}_SHA", "{}_AOT_REF", "{}-src", "py{}", "deps.{}"]
    values = ["0.5", "v0.5.2", "9.1.0", COMMIT, "abcdef1"]
    for (path, shape), key, value in product(KEYED, keys, values):
        data = f"{shape.format(key=key.format(name), value=value)}{GAP}".encode()
        quick, full = (scan(path, data, of, explain).sites for explain in (False, True))
        assert list(quick) == [each for each in full if each.kind in SITE_KINDS], data.strip()
        found += len(quick)
    assert found > 50


@pytest.mark.parametrize("stated", ["0.6.4", "0.6.12", "0.5.2"])
def test_a_scan_that_outlives_a_bump_is_the_one_that_it_would_make(stated):
    before, after, kept = query("0.6.4"), query("0.6.12"), 0
    for case in CASES:
        path, data = case["path"], content(case, stated, "0.3.3")
        found = scan(path, data, before)
        if found and is_unaffected(path, data, found, after, after.versions_apart_from(before)):
            kept += 1
            assert found == scan(path, data, after), path
    assert kept > len(CASES) / 5


@pytest.mark.parametrize("others", [[], OTHERS], ids=["one pin", "many pins"])
@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ('REQUIRED = ["flashinfer-python>=1"]', Kind.BOUND),
        ('REQUIRED = ["flashinfer-python <2, >0"]', Kind.BOUND),
        ('image.pip_install("flashinfer-python")', Kind.FLOATING),
        ('FLASHINFER_COMMIT = "abcdef1"', Kind.PIN),
        (f'fetch(git_repository="{UPSTREAM}.git",\n    git_tag="{COMMIT[::-1]}")', Kind.PIN),
        (f'run("""pip install \\\n git+{UPSTREAM}.git@abcdef1\n""")', Kind.PIN),
        ('TUNED = "0.6.4"', Kind.UNCLEAR),
        ('TUNED = "0_6_4"', Kind.UNCLEAR),
        (f'TUNED = "{COMMIT[:9]}"', Kind.UNCLEAR),
        (f'V = "0.5.2"{GAP}{"f();" * 900}get(f"{UPSTREAM}/archive/{{V}}");', Kind.UNCLEAR),
        (f'V = "0.5.2"{GAP}get(f"{UPSTREAM}/archive/{{V}}")', Kind.UNCLEAR),
    ],
    ids=range(11),
)
def test_a_lone_statement_in_much_code(others, line, kind):
    data = f"{FUNCTION * 50}{GAP}{line}{GAP}".encode()
    assert [each.kind for each in sites("a.py", data, query("0.6.4", others, COMMIT))] == [kind]


@pytest.mark.parametrize("seed", range(20))
def test_python_is_split_only_between_statements(seed):
    """A site is a pin in code, wherever it stands, and never in a string that looks like code."""
    pins_in = {
        FUNCTION: 0,
        SITE: 1,
        f"@d(\n1)\nclass A(\n    B,\n):\n    '''A: a'''\n    @d\n    def f(s): 0\n    {SITE}": 1,
        f"if x:\n    pass\n# else\nelse:\n    {SITE}": 1,
        f"try:\n\timport a\nexcept E:\n\t{SITE}": 1,
        f"print('''\n\ndef f(): ...\n{SITE}''')\n": 0,
        'KNOWN_BAD = [\n"flashinfer-python==0.6.1",\n]\n': 0,
        'x = "\\"(" + \\\n"[" # )\n': 0,
        "class B: pass\n": 0,
    }
    chosen = random.Random(seed).choices(list(pins_in), k=12)
    found = scanned("a.py", "".join(chosen)).sites
    assert [each.kind for each in found] == [Kind.PIN] * sum(map(pins_in.get, chosen))


def test_only_what_is_in_view_is_parsed_and_only_up_to_a_limit(monkeypatch):
    monkeypatch.setattr(python, "LONGEST_PARSED", 1000)
    assert [each.kind for each in scanned("a.py", FUNCTION * 500 + SITE).sites] == [Kind.PIN]
    [site] = scanned("a.py", "def f():\n" + "    x = 1\n" * 500 + f"    {SITE}").sites
    assert site.kind is Kind.UNCLEAR and "is over" in str(site.reason)
