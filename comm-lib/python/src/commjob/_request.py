"""Calls that are under way, and the waits for them."""

from __future__ import annotations

import concurrent.futures
import ctypes
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from commjob import _native
from commjob._elements import TYPES, Element
from commjob._errors import Error, Reason, invalid

if TYPE_CHECKING:
    from commjob._link import Link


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
    return Status(message.source, message.tag, received.name, message.count // received.parts)


def _turns(timeout: float | None) -> Iterator[int]:
    """Cuts a wait into turns in milliseconds, between which Python looks at its signals."""
    if timeout is not None and math.isnan(timeout):
        raise invalid("A time-out cannot be NaN.")
    deadline = math.inf if timeout is None else time.monotonic() + timeout
    while (left_ms := 1000 * (deadline - time.monotonic())) > _native.PATIENCE_MS:
        yield _native.PATIENCE_MS
    yield math.ceil(max(0, left_ms))


class Request:
    """An async call. It moves on whether or not anyone waits for it, and keeps its buffers alive until it ends."""

    __module__ = "commjob"

    def __init__(self, link: Link, handle: int, buffers: object, finish: Callable[[], None] | None) -> None:
        self._link = link
        self._handle = handle
        self._buffers = buffers
        self._finish = finish
        self._received: Element | None = None
        self._is_copying_get = False
        self._lock = threading.Lock()
        self._ended = False
        self._error: Exception | None = None
        self._message = _native.Message()
        self._callbacks: list[Callable[[], None]] = []

    def test(self) -> bool:
        """Whether the call has ended, without waiting. Raises if it has failed."""
        return self.wait(0)

    def wait(self, timeout: float | None = None) -> bool:
        """Waits for the call, and raises if it failed. False means that it goes on after so many seconds."""
        if not self._ends_within(timeout):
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
        """Cancels a receive that no message has matched; waiting for it then raises. Any other call goes on: False."""
        if not self._ended:
            self._link.library.commjob_cancel(self._handle, None)
            self._ends_within(0)
        return isinstance(self._error, Error) and self._error.reason is Reason.CANCELLED

    def future(self) -> concurrent.futures.Future[Request]:
        """A future that completes by itself with this request, or its error. Its callbacks may make calls."""
        future: concurrent.futures.Future[Request] = concurrent.futures.Future()
        future.set_running_or_notify_cancel()
        self._when_ended(lambda: future.set_result(self) if self._error is None else future.set_exception(self._error))
        return future

    def _when_ended(self, callback: Callable[[], None]) -> None:
        with self._lock:
            pending = not self._ended
            if pending:
                self._link.completer.watch(self._handle)
                self._callbacks.append(callback)
        if not pending:
            callback()

    def _ends_within(self, timeout: float | None) -> bool:
        if self._ended:
            return True
        for turn_ms in _turns(timeout):
            code = self._link.library.commjob_wait(self._handle, turn_ms, self._message)
            if code != _native.PENDING:
                self._end(None if code == _native.OK else _native.failure(code))
                return True
        return False

    def _end(self, error: Exception | None) -> None:
        """The first caller decides the result. A call that still goes on is abandoned."""
        with self._lock:
            if self._ended:
                return
            if error is None and self._finish is not None:
                try:
                    self._finish()
                except Exception as failure:  # noqa: BLE001
                    error = failure
            self._error = error
            self._link.library.commjob_request_free(self._handle)
            self._ended = True
            self._link.forget(self._handle)
            self._buffers = self._finish = None
            callbacks, self._callbacks = self._callbacks, []
        for callback in callbacks:
            callback()


def wait_all(requests: Sequence[Request], timeout: float | None = None) -> bool:
    """Waits until all have ended, then raises the first failure in the list. False means that some go on."""
    deadline = None if timeout is None else time.monotonic() + timeout
    for request in requests:
        if not request._ends_within(None if deadline is None else deadline - time.monotonic()):
            return False
    return all(request.wait() for request in requests)


def wait_any(requests: Sequence[Request], timeout: float | None = None) -> int | None:
    """Waits until one has ended, well or badly, and returns its index; None means that all go on."""
    handles = (ctypes.c_uint64 * len(requests))(*(request._handle for request in requests))
    index = ctypes.c_int()
    for turn_ms in _turns(timeout):
        code = _native.library().commjob_wait_any(len(requests), handles, turn_ms, index)
        if code == _native.OK:
            requests[index.value]._ends_within(0)
            return index.value
        if code == Reason.CLOSED:
            # One has ended before, and given its handle back.
            return next(found for found, request in enumerate(requests) if request._ends_within(0))
        if code != _native.PENDING:
            raise _native.failure(code)
    return None
