"""Async calls, and the functions that wait for them."""

from __future__ import annotations

import concurrent.futures
import ctypes
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from commjob import _native
from commjob._completer import Completer
from commjob._elements import TYPES, Element
from commjob._errors import Error, Reason, invalid


class Status(NamedTuple):
    """A message that was received or probed. Its source is a rank of the communicator."""

    source: int
    tag: int
    dtype: str
    size: int
    """In elements."""


def status_of(message: _native.Message, received: Element | None) -> Status:
    if received is None:
        return Status(message.source, message.tag, TYPES[message.type], message.count)
    return Status(message.source, message.tag, received.name, message.count // received.components)


def _wait_slices(timeout: float | None) -> Iterator[int]:
    """Cuts a wait into short ones, in milliseconds, so that Python can handle signals between them."""
    if timeout is not None and math.isnan(timeout):
        raise invalid("A timeout cannot be NaN.")
    deadline = math.inf if timeout is None else time.monotonic() + timeout
    while (left_ms := 1000 * (deadline - time.monotonic())) > _native.SIGNAL_CHECK_MS:
        yield _native.SIGNAL_CHECK_MS
    yield math.ceil(max(0, left_ms))


class Request:
    """An async call. It makes progress without being waited for, and keeps its buffers alive until it completes."""

    __module__ = "commjob"

    def __init__(
        self,
        handle: int,
        buffers: object,
        finish: Callable[[], None] | None,
        in_flight: dict[int, Request],
        completer: Completer,
    ) -> None:
        self._in_flight = in_flight
        self._completer = completer
        self._handle = handle
        self._buffers = buffers
        self._finish = finish
        self._received: Element | None = None
        self._is_copying_get = False
        self._lock = threading.Lock()
        self._completed = False
        self._error: Exception | None = None
        self._message = _native.Message()
        self._callbacks: list[Callable[[], None]] = []

    def test(self) -> bool:
        """Whether the call has completed, without waiting. Raises if it has failed."""
        return self.wait(0)

    def wait(self, timeout: float | None = None) -> bool:
        """Waits for the call, and raises if it failed. Returns False if it is pending after timeout seconds."""
        if not self._completes_within(timeout):
            return False
        if self._error is not None:
            raise self._error
        return True

    def status(self) -> Status:
        """Waits for a receive or send-receive, and describes its message."""
        if self._received is None:
            raise invalid("Only a receive has a status.")
        self.wait()
        return status_of(self._message, self._received)

    def cancel(self) -> bool:
        """Cancels an unmatched receive; waiting for it then raises. Returns False for any other call."""
        if not self._completed:
            _native.library().commjob_cancel(self._handle, None)
            self._completes_within(0)
        return isinstance(self._error, Error) and self._error.reason is Reason.CANCELLED

    def future(self) -> concurrent.futures.Future[Request]:
        """A future that a background thread completes with this request or its error. Its callbacks may make calls."""
        future: concurrent.futures.Future[Request] = concurrent.futures.Future()
        future.set_running_or_notify_cancel()
        self._on_completion(
            lambda: future.set_result(self) if self._error is None else future.set_exception(self._error)
        )
        return future

    def _on_completion(self, callback: Callable[[], None]) -> None:
        with self._lock:
            pending = not self._completed
            if pending:
                self._completer.watch(self._handle)
                self._callbacks.append(callback)
        if not pending:
            callback()

    def _completes_within(self, timeout: float | None) -> bool:
        if self._completed:
            return True
        for slice_ms in _wait_slices(timeout):
            code = _native.library().commjob_wait(self._handle, slice_ms, self._message)
            if code != _native.PENDING:
                self._complete(None if code == _native.OK else _native.failure(code))
                return True
        return False

    def _complete(self, error: Exception | None) -> None:
        """The first caller decides the result. A call that is still in flight is abandoned."""
        with self._lock:
            if self._completed:
                return
            if error is None and self._finish is not None:
                try:
                    self._finish()
                except Exception as failure:  # noqa: BLE001
                    error = failure
            self._error = error
            _native.library().commjob_request_free(self._handle)
            self._completed = True
            self._in_flight.pop(self._handle, None)
            self._completer.forget(self._handle)
            self._buffers = self._finish = None
            callbacks, self._callbacks = self._callbacks, []
        for callback in callbacks:
            callback()


def wait_all(requests: Sequence[Request], timeout: float | None = None) -> bool:
    """Waits until all have completed, then raises the first failure in the list. Returns False on a timeout."""
    deadline = None if timeout is None else time.monotonic() + timeout
    for request in requests:
        if not request._completes_within(None if deadline is None else deadline - time.monotonic()):
            return False
    return all(request.wait() for request in requests)


def wait_any(requests: Sequence[Request], timeout: float | None = None) -> int | None:
    """Waits until one has succeeded or failed, and returns its index. Returns None on a timeout."""
    handles = (ctypes.c_uint64 * len(requests))(*(request._handle for request in requests))
    index = ctypes.c_int()
    for slice_ms in _wait_slices(timeout):
        code = _native.library().commjob_wait_any(len(requests), handles, slice_ms, index)
        if code == _native.OK:
            requests[index.value]._completes_within(0)
            return index.value
        if code == Reason.CLOSED:
            # One of them completed earlier, and has freed its handle.
            return next(found for found, request in enumerate(requests) if request._completes_within(0))
        if code != _native.PENDING:
            raise _native.failure(code)
    return None
