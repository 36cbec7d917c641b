"""Threads that complete futures in the background."""

from __future__ import annotations

import ctypes
import threading
import time
from collections.abc import Callable

from commjob import _native

_MAX_THREADS = 32
_IDLE_CHECK_MS = 200
_JOIN_TIMEOUT_SECONDS = 5


class Completer:
    """Keeps one thread idle while any future is pending, because a callback may wait for another future."""

    def __init__(self, session: int, complete: Callable[[int], None]) -> None:
        self._session = session
        self._complete = complete
        self._lock = threading.Lock()
        self._watched: set[int] = set()
        self._threads: set[threading.Thread] = set()
        self._idle = 0

    def watch(self, request: int) -> None:
        with self._lock:
            _native.check(_native.library().commjob_watch(request))
            self._watched.add(request)
            self._ensure_idle_thread()

    def forget(self, request: int) -> None:
        self._watched.discard(request)

    def join(self) -> None:
        """Call it once every call has completed. A thread that still runs at the interpreter's exit can crash it."""
        deadline = time.monotonic() + _JOIN_TIMEOUT_SECONDS
        with self._lock:
            others = self._threads - {threading.current_thread()}
        for thread in others:
            thread.join(max(0, deadline - time.monotonic()))

    def _ensure_idle_thread(self) -> None:
        if self._idle == 0 and self._watched and len(self._threads) < _MAX_THREADS:
            thread = threading.Thread(target=self._run, name="commjob-futures", daemon=True)
            thread.start()
            self._threads.add(thread)
            self._idle += 1

    def _run(self) -> None:
        request = ctypes.c_uint64()
        while True:
            code = _native.library().commjob_wait_watched(self._session, _IDLE_CHECK_MS, request)
            with self._lock:
                if code == _native.PENDING and self._watched:
                    continue
                self._idle -= 1
                if code != _native.OK:
                    self._threads.discard(threading.current_thread())
                    return
                self._watched.discard(request.value)
                self._ensure_idle_thread()
            self._complete(request.value)
            with self._lock:
                self._idle += 1
