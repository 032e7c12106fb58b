import os

import pytest

from pants_flashinfer.core.base.forks import in_background, spread

# pytest-xdist has a thread in each worker.
pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded")


@pytest.mark.parametrize("size", [0, 1, 127, 128, 129, 1000])
def test_every_item_is_done_once_and_in_order(size):
    assert [each for batch in spread(list, range(size)) for each in batch] == list(range(size))


def test_the_work_of_a_child_that_dies_is_done_again():
    parent = os.getpid()

    def job(items=(1,)):
        return sum(items) if os.getpid() == parent else os._exit(1)

    assert sum(spread(job, range(1000))) == sum(range(1000))
    with in_background(job) as result:
        assert result() == 1
