"""Uses the other cores. Only a process with no threads may, so never the Pants daemon.

`multiprocessing` would take longer to load than these jobs take to run.
"""

from __future__ import annotations

import os
import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_SIGKILL = 9
_MOST_WORKERS = 8
# Each is named by one byte.
_BATCHES = 128


@contextmanager
def in_background(job: Callable[[], _Result]) -> Iterator[Callable[[], _Result]]:
    """Gives a function that waits for the result. If the child fails, it runs the job itself."""
    reader, writer = os.pipe()
    try:
        child = os.fork()
    except OSError:
        child = -1
    if child == 0:
        try:
            with open(writer, "wb") as pipe:
                pipe.write(pickle.dumps(job(), pickle.HIGHEST_PROTOCOL))
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, "rb") as results:

        def result() -> _Result:
            try:
                value: _Result = pickle.loads(results.read())
            except (EOFError, pickle.UnpicklingError):
                return job()
            return value

        try:
            yield result
        finally:
            if child > 0:
                os.kill(child, _SIGKILL)
                os.waitpid(child, 0)


def spread(job: Callable[[Sequence[_Item]], _Result], items: Sequence[_Item]) -> list[_Result]:
    """The results for batches of `items`, in order.

    Each worker starts on a run of neighbours, and then helps the others with theirs.
    """
    size = len(items) // _BATCHES + 1
    batches = [items[start : start + size] for start in range(0, len(items), size)]
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    workers = min(cores or 1, _MOST_WORKERS)
    with ExitStack() as stack:
        queues = []
        for worker in range(workers):
            reader, writer = os.pipe()
            stack.callback(os.close, reader)
            first, end = (len(batches) * each // workers for each in (worker, worker + 1))
            os.write(writer, bytes(range(first, end)))
            os.close(writer)
            queues.append(reader)

        def work(worker: int) -> dict[int, _Result]:
            own_first = queues[worker:] + queues[:worker]
            taken = (byte[0] for q in own_first for byte in iter(partial(os.read, q, 1), b""))
            return {number: job(batches[number]) for number in taken}

        others = [stack.enter_context(in_background(partial(work, n))) for n in range(1, workers)]
        done = work(0)
        for result in others:
            done.update(result())
    # A child that failed took its batches with it.
    return [done[n] if n in done else job(batch) for n, batch in enumerate(batches)]
