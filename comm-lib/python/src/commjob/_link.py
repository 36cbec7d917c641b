"""Hands one session's calls to the library, and keeps their buffers alive while it may touch them."""

from __future__ import annotations

from collections.abc import Callable

from commjob import _native
from commjob._completer import Completer
from commjob._errors import Error
from commjob._native import OK, PATIENCE_MS, PENDING, Result
from commjob._request import Request

_FIRST_SWEEP_AT = 64


class Link:
    def __init__(self, session: int) -> None:
        self.library = _native.library()
        self.completer = Completer(session, self._complete)
        self.communicators: set[int] = set()
        self._run = self.library.commjob_binding_run
        self._under_way: dict[int, Request] = {}
        self._sweep_at = _FIRST_SWEEP_AT

    def run(self, order: bytes) -> Result:
        """Runs an order packed with PATIENCE_MS to its end. Ctrl-C abandons it, so that its buffers can go."""
        result = Result()
        try:
            code = self._run(order, result)
            while code == PENDING:
                code = self.library.commjob_wait(result.request, PATIENCE_MS, result.message)
            if code != OK:
                raise _native.failure(code)
        finally:
            if result.request:
                self.library.commjob_request_free(result.request)
        return result

    def start(self, order: bytes, buffers: object, finish: Callable[[], None] | None) -> Request:
        """Starts an order packed with no patience. If it succeeds, finish runs before anyone hears of that."""
        if len(self._under_way) >= self._sweep_at:
            self._sweep()
        result = Result()
        try:
            _native.check(self._run(order, result))
            request = self._under_way[result.request] = Request(self, result.request, buffers, finish)
        except BaseException:
            if result.request:
                self.library.commjob_request_free(result.request)
            raise
        return request

    def forget(self, handle: int) -> None:
        self._under_way.pop(handle, None)
        self.completer.forget(handle)

    def close(self, error: Error) -> None:
        """Ends every call, so that the library touches no buffer any more."""
        for communicator in self.communicators.copy():
            self.communicators.discard(communicator)
            self.library.commjob_comm_close(communicator)
        for request in self._under_way.copy().values():
            if not request._ends_within(0):
                request._end(error)

    def collect_copies(self) -> None:
        """Finishes the gets that have ended unnoticed."""
        for request in self._under_way.copy().values():
            if request._is_copying_get:
                request._ends_within(0)

    def _complete(self, handle: int) -> None:
        request = self._under_way.get(handle)
        if request is not None:
            request._ends_within(0)

    def _sweep(self) -> None:
        """Lets go of the calls that have ended unnoticed. Those with a future are the completer's."""
        for request in self._under_way.copy().values():
            if not request._callbacks:
                request._ends_within(0)
        self._sweep_at = max(_FIRST_SWEEP_AT, 2 * len(self._under_way))
