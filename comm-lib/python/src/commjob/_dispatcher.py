"""Submits one session's operations to libcommjob, and keeps their buffers alive while they are in flight."""

from __future__ import annotations

from collections.abc import Callable

from commjob import _native
from commjob._completer import Completer
from commjob._errors import Error
from commjob._native import OK, PENDING, SIGNAL_CHECK_MS, Result
from commjob._request import Request

_MIN_REAP_THRESHOLD = 64


class Dispatcher:
    def __init__(self, session: int) -> None:
        self.library = _native.library()
        self.completer = Completer(session, self._complete)
        self.communicators: set[int] = set()
        self._run = self.library.commjob_binding_run
        self._in_flight: dict[int, Request] = {}
        self._reap_threshold = _MIN_REAP_THRESHOLD

    def run(self, operation: bytes) -> Result:
        """Runs an operation packed with a wait of SIGNAL_CHECK_MS. Ctrl-C abandons it, so its buffers can be freed."""
        result = Result()
        try:
            code = self._run(operation, result)
            while code == PENDING:
                code = self.library.commjob_wait(result.request, SIGNAL_CHECK_MS, result.message)
            if code != OK:
                raise _native.failure(code)
        finally:
            if result.request:
                self.library.commjob_request_free(result.request)
        return result

    def start(
        self,
        operation: bytes,
        buffers: object,
        finish: Callable[[], None] | None,
        message: _native.Message | None = None,
    ) -> Request:
        """Starts an operation packed with a wait of 0. On success, message is filled in and finish runs first."""
        if len(self._in_flight) >= self._reap_threshold:
            self._reap()
        result = Result()
        try:
            _native.check(self._run(operation, result))
            request = Request(result.request, buffers, finish, self._in_flight, self.completer)
            if message is not None:
                request._message = message
            self._in_flight[result.request] = request
        except BaseException:
            if result.request:
                self.library.commjob_request_free(result.request)
            raise
        return request

    def close(self, error: Error) -> None:
        """Completes every call, so that the library no longer uses any buffer."""
        for communicator in self.communicators.copy():
            self.communicators.discard(communicator)
            self.library.commjob_comm_close(communicator)
        for request in self._in_flight.copy().values():
            if not request._completes_within(0):
                request._complete(error)

    def finish_copying_gets(self) -> None:
        """Copies back the non-contiguous buffers of gets that have completed but were not waited for."""
        for request in self._in_flight.copy().values():
            if request._is_copying_get:
                request._completes_within(0)

    def _complete(self, handle: int) -> None:
        request = self._in_flight.get(handle)
        if request is not None:
            request._completes_within(0)

    def _reap(self) -> None:
        """Frees the completed requests that nobody waited for. The completer frees those with a future."""
        for request in self._in_flight.copy().values():
            if not request._callbacks:
                request._completes_within(0)
        self._reap_threshold = max(_MIN_REAP_THRESHOLD, 2 * len(self._in_flight))
