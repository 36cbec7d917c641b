import contextlib
import time
from collections.abc import Callable, Iterator

import pytest

import commjob


@contextlib.contextmanager
def fails(reason: str, pattern: str = "") -> Iterator[None]:
    with pytest.raises(commjob.Error, match=pattern or None) as caught:
        yield
    assert caught.value.reason is commjob.Reason[reason], caught.value


def eventually(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
