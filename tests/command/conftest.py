import pytest

from support.standalone import Standalone


@pytest.fixture
def repo(tmp_path):
    return Standalone(tmp_path)
