"""The words that names are made of.

No list here has to be complete. A name with a word that is in none of them makes its statement
unclear, and a person is asked.
"""

from __future__ import annotations

from functools import lru_cache

from pants_flashinfer.core.base.lazy import regex

_WORD = regex(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")
_LONGEST_NAME = 200


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


DIGEST = _set("sha256 sha512 sha256sum md5 checksum digest hash")
REF = _set("ref tag rev revision commit branch sha")
VERSION = _set("version ver pin release spec")
REPOSITORY = _set("repo repository url remote")
# Words that add nothing to what a name means.
_FILLER = _set(
    "arg build ci current default docker env expected git id llm locked package pinned pip pkg py "
    "pypi python source src str string target tarball upstream use value wheel whl"
)
PLAIN = DIGEST | REF | VERSION | REPOSITORY | _FILLER

# In a statement's own name, one of these clears it.
ANOTHER_RELEASE = _set(
    "bad banned before blacklist blocked blocklist broken buggy denylist deprecated earliest fake "
    "highest incompatible introduced least lowest max maximum min minimal minimum mock old older "
    "oldest prev previous since unsupported until"
)
# With one of these, a name may or may not mean the version in use.
DOUBTFUL = ANOTHER_RELEASE | _set(
    "after amd base baseline below compat compatible fallback first fix fixed from has installed "
    "known last latest legacy needs new newer next no not required requires rocm skip supported "
    "tested tuned wanted"
)
# A list or a table under one of these may not be installed.
NOT_INSTALLED = ANOTHER_RELEASE | _set(
    "avoid baseline changelog choices conflicts deny enum exclude excluded history ignore"
)
# Keys below one of these are packages, or labels of groups of them.
DEPENDENCIES = _set(
    "constraints dependencies dependency deps extras packages pins require requirements requires"
)
# Keys below one of these are variables.
VARIABLES = _set("args env envs environment variable variables vars")
# Keys that a record of a measurement has.
MEASURED = _set("timestamp date latency throughput elapsed results measured tactic purl spdxid")


@lru_cache(maxsize=8192)
def words(name: str) -> tuple[str, ...]:
    """Split up `FlashInferVersion`, `flashinfer-version` and `FLASHINFER_VERSION` alike."""
    return tuple(word.lower() for word in _WORD.findall(name[:_LONGEST_NAME]))


def means_other_releases(name: str) -> bool:
    """Whether a name says nothing but that it has limits or past versions, like `KNOWN_BAD`."""
    parts = set(words(name)) - {"known", "versions", "list"}
    return bool(parts) and parts <= ANOTHER_RELEASE
