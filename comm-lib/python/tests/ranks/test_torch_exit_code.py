"""Which of several failed ranks gives torchrun its exit code."""

import sys

import pytest
from torch.distributed.elastic.multiprocessing.errors import ChildFailedError, ProcessFailure


@pytest.mark.parametrize(
    ("codes_and_seconds", "expected"),
    [([(1, 0), (42, 0)], 42), ([(42, 1), (1, 0)], 1), ([(1, 0), (-15, 0), (143, 0)], 1), ([(-9, 0), (1, 0)], 137)],
)
def test_the_first_failure_counts(codes_and_seconds: list[tuple[int, int]], expected: int) -> None:
    failures = {}
    for rank, (code, second) in enumerate(codes_and_seconds):
        failures[rank] = ProcessFailure(local_rank=rank, pid=0, exitcode=code, error_file="")
        failures[rank].timestamp = second
    with pytest.raises(SystemExit) as caught:
        sys.excepthook(ChildFailedError, ChildFailedError("train.py", failures), None)
    assert caught.value.code == expected
