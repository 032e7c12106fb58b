"""Why a statement is read as it is. The rules are numbered as in docs/sites.md."""

from __future__ import annotations

from typing import NamedTuple


class Reason(NamedTuple):
    rule: int
    # It completes "because ...".
    template: str
    subject: str = ""

    def about(self, subject: object) -> Reason:
        return self._replace(subject=str(subject))

    def is_a(self, other: Reason) -> bool:
        return self.template == other.template

    def __str__(self) -> str:
        return self.template.format(self.subject)


# Rule 1: text that is not live.
COMMENT = Reason(1, "it is in a comment")
PROSE = Reason(1, "it is in prose")
MESSAGE = Reason(1, "it is in a message")
OUTPUT = Reason(1, "it is in a program's output")
CHANGELOG = Reason(1, "the file is a changelog or a dated post")
PATCH = Reason(1, "the file is a patch or a backup")
TEST_DATA = Reason(1, "it is test data")
INSTALLED_CODE = Reason(1, "the file belongs to an installed package")
DECLARATION = Reason(1, "it is in the declaration of a pin")
OUT_OF_VIEW = Reason(1, "it neither stands with the package's name nor repeats its version")

# Rule 1: versions that are in view, and that no reader knows.
BESIDE_NAME = Reason(1, "it stands with the package's name, in a form that no reader knows")
REPEATED = Reason(1, "it repeats the package's version, in a file that names the package")
TESTED = Reason(1, "something tests for exactly this version")
INSTALLED_IS_TESTED = Reason(1, "something tests that exactly this version is installed")
UNPARSED = Reason(1, "it stands with the package's name, and {}")
UNKNOWN_CHECKOUT = Reason(1, "the folder that it is checked out in may be the package's clone")
ALMOST_MARKED = Reason(1, "its comment has `pin: {}` inside a sentence, where that is no marker")

# Rule 2: what clears a statement.
ANOTHER_PACKAGE = Reason(2, "it is the version of another package, {}")
ANOTHER_THING = Reason(2, "it is the version of {}")
ANOTHER_ECOSYSTEM = Reason(2, "it is the version of a package that is not Python's")
ANOTHER_RELEASE = Reason(2, "its name, {}, means a limit or a past version")
COMPARISON = Reason(2, "it is in a comparison that picks a code path")
UNINSTALLED = Reason(2, "it is being uninstalled")

# Rule 2: words nearby, which only raise a doubt.
DOUBTFUL_KEY = Reason(2, "it is under `{}`, which may not mean the version in use")
DOUBTFUL_PATH = Reason(2, "the file's name suggests a record, a test or one particular version")
RECORD = Reason(2, "the keys beside it suggest a record of something that happened")
SHARED_VALUE = Reason(2, "the same value is also used for something else")

# Rule 3: evidence that something uses it.
REQUIREMENT = Reason(3, "it is in a requirement")
INSTALLED = Reason(3, "an install command names it")
NAMED = Reason(3, "its name, {}, means the package's version")
DOWNLOADED = Reason(3, "it is in the address of the package's own release")
CHECKED_OUT = Reason(3, "it is checked out from the package's repository")
ATTRIBUTED = Reason(3, "it is in the package's entry in a list of attributions")
MINIMUM = Reason(3, "it is the minimum in a check that stops the program")
LOCKED_ELSEWHERE = Reason(3, "another tool writes this lock")
CONSTRAINT = Reason(3, "the lock is made from it")
MARKED = Reason(3, "a `pin: {}` marker says so")
FOLLOWED = Reason(3, "a `follow` pattern matches it")

# Rule 3: no such evidence.
BARE_KEY = Reason(3, "it is under a bare key, and nothing shows that it is used")
ONE_OF_SEVERAL = Reason(3, "it is one of a list of versions")
ONLY_SEARCHED = Reason(3, "the program looks things up in this list, and may not install it")
OTHER_HOST = Reason(3, "the file is not on the package's own host, so the next may not be there")
UNKNOWN_LANGUAGE = Reason(3, "it looks like an install, in a language that no reader knows")

# Rule 5: what an edit alone would break.
BESIDE_HASH = Reason(5, "it stands beside a hash, which must change with it")
IMAGE_TAG = Reason(5, "it is in the tag of an image, which must be built or published first")
ONE_BUILD = Reason(5, "its {} names one particular build")
OTHER_REPOSITORY = Reason(5, "it is a tag of another repository")
RENAMED = Reason(5, "the package is now named {}")
LINKED_OUTSIDE = Reason(5, "the file is a link to one outside the build root")
NO_INDEX = Reason(5, "its install has no way to {}. Add that index there, or mark it `pin: follow`")
OUTSIDE = Reason(5, "the file is outside the build root, where nothing is written")
SPARSE = Reason(
    5, "the sparse checkout leaves the file out. `git sparse-checkout add {}` brings it in"
)
OTHER_RESOLVE = Reason(5, "it feeds the resolve `{}`, which has no pin to relock it")

# Installs that can float.
NO_VERSION = Reason(3, "it is installed with no version")
ANY_IN_RANGE = Reason(3, "it is installed with a range")
NO_REF = Reason(3, "it is fetched with no tag or commit")
CHECK_OFF = Reason(3, "{} turns off the package's own check that its parts have one version")
