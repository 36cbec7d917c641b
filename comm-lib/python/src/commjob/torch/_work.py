"""PyTorch's handle for calls in flight."""

from __future__ import annotations

import datetime as dt
import itertools
from collections.abc import Sequence
from typing import Any

import torch
import torch.distributed as dist

from commjob._errors import Error, Reason
from commjob._request import Request, wait_all


def with_timeout_hint(error: Error) -> Error:
    if error.reason is not Reason.TIMEOUT:
        return error
    return Error(error.reason, f"{error} If it is only slow, raise the timeout of the process group.")


def _wait(requests: Sequence[Request], seconds: float | None) -> bool:
    try:
        return wait_all(requests, seconds)
    except Error as error:
        raise with_timeout_hint(error) from None


class Work(dist.Work):
    def __init__(self, requests: Sequence[Request], outputs: list[torch.Tensor]) -> None:
        super().__init__()
        self._requests = requests
        self._outputs = outputs
        self._future: torch.futures.Future[Any] | None = None

    def wait(self, timeout: dt.timedelta = dt.timedelta(0)) -> bool:
        """As in PyTorch, 0 means the group's timeout."""
        if self._requests and not _wait(self._requests, timeout.total_seconds() or None):
            raise Error(
                Reason.TIMEOUT, f"Operation timed out! The call is still pending after {timeout.total_seconds()} s."
            )
        return True

    def is_completed(self) -> bool:
        return all(request._completes_within(0) for request in self._requests)

    def is_success(self) -> bool:
        return self.exception() is None

    def exception(self) -> Exception | None:
        errors = (request._error for request in self._requests if request._completes_within(0))
        return next(filter(None, errors), None)

    def result(self) -> list[torch.Tensor]:
        self.wait()
        return self._outputs

    def source_rank(self) -> int:
        return self._requests[0].status().source

    _source_rank = source_rank

    def get_future(self) -> torch.futures.Future[Any]:
        if self._future is None:
            self._future = _future_of(self._requests, self._outputs)
        return self._future


def _future_of(requests: Sequence[Request], outputs: list[torch.Tensor]) -> torch.futures.Future[Any]:
    # set_exception() would fail the future only for Python; a callback that raises fails it for DDP's C++ too.
    def outcome(_: object) -> list[torch.Tensor]:
        _wait(requests, None)
        return outputs

    ended: torch.futures.Future[None] = torch.futures.Future()
    future = ended.then(outcome)
    count = itertools.count()

    def count_one() -> None:
        if next(count) == len(requests):
            ended.set_result(None)

    for request in requests:
        request._on_completion(count_one)
    count_one()
    return future
