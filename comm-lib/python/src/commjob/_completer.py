"""The threads that complete futures while nobody waits."""

from __future__ import annotations

import ctypes
import threading
import time
from collections.abc import Callable

from commjob import _native

_MOST_THREADS = 32
_NAP_MS = 200
_JOIN_SECONDS = 5


class Completer:
    """A callback may wait for another future, so while any is open, one thread is kept free."""

    def __init__(self, session: int, complete: Callable[[int], None]) -> None:
        self._session = session
        self._complete = complete
        self._lock = threading.Lock()
        self._watched: set[int] = set()
        self._threads: set[threading.Thread] = set()
        self._free = 0

    def watch(self, request: int) -> None:
        with self._lock:
            _native.check(_native.library().commjob_watch(request))
            self._watched.add(request)
            self._keep_one_free()

    def forget(self, request: int) -> None:
        self._watched.discard(request)

    def join(self) -> None:
        """Once every call has ended. A thread that ran on into the interpreter's exit could crash it."""
        deadline = time.monotonic() + _JOIN_SECONDS
        with self._lock:
            others = self._threads - {threading.current_thread()}
        for thread in others:
            thread.join(max(0, deadline - time.monotonic()))

    def _keep_one_free(self) -> None:
        if self._free == 0 and self._watched and len(self._threads) < _MOST_THREADS:
            thread = threading.Thread(target=self._run, name="commjob-futures", daemon=True)
            thread.start()
            self._threads.add(thread)
            self._free += 1

    def _run(self) -> None:
        request = ctypes.c_uint64()
        while True:
            code = _native.library().commjob_wait_watched(self._session, _NAP_MS, request)
            with self._lock:
                if code == _native.PENDING and self._watched:
                    continue
                self._free -= 1
                if code != _native.OK:
                    self._threads.discard(threading.current_thread())
                    return
                self._watched.discard(request.value)
                self._keep_one_free()
            self._complete(request.value)
            with self._lock:
                self._free += 1
