"""The thread that tells the sidecar where this rank stands. MonitorProtocol.java has the lines that it sends.

It must never change or break the app, so it ends in silence when it cannot go on.
"""

from __future__ import annotations

import _thread
import atexit
import contextlib
import faulthandler
import os
import random
import signal
import socket
import sys
import threading
import time
import traceback
from collections.abc import Iterable
from types import FrameType, TracebackType
from typing import Protocol

from commjob import _native
from commjob._errors import Error

_ASK_STACK = b"s"
_MAX_FRAMES = 100
_SAMPLE_SECONDS = 0.1
# The samples take at most this share of a core.
_SAMPLE_SHARE = 0.002
_SEND_SECONDS = 2.0
# The launcher passes on only the first 16 real-time signals.
_DUMP_SIGNAL_BELOW_MAX = 3
_LOCAL_RANKS = ("LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "HOROVOD_LOCAL_RANK")


class Source(Protocol):
    """Something that the thread reads. Its methods never run at the same time."""

    def sample(self) -> None:
        """Called several times a second, so it must be cheap."""

    def refresh(self) -> None:
        """Called when the sidecar is about to report, and at exit."""


def attempt_directory() -> str:
    pod = os.environ.get("COMMJOB_DIR") or os.environ.get("COMMJOB_FIRST_POD_DIR") or "/commjob"
    return os.path.join(pod, "attempt-" + os.environ["COMMJOB_ATTEMPT"])


def first_rank() -> int:
    return int(os.environ.get("COMMJOB_FIRST_RANK", "0"))


def rank_from_environment() -> int | None:
    local = next((os.environ[name] for name in _LOCAL_RANKS if name in os.environ), "")
    return first_rank() + int(local) if local.isdigit() else None


def _format(frames: Iterable[tuple[FrameType, int]]) -> str:
    """The frames come innermost first."""
    lines = [f'  File "{it.f_code.co_filename}", line {line} in {it.f_code.co_name}' for it, line in frames]
    return "".join(line.replace("\n", " ") + "\n" for line in ["Thread", *lines[:_MAX_FRAMES]])


def _stacks() -> str:
    frames = sys._current_frames()
    del frames[threading.get_ident()]
    main = threading.main_thread().ident
    return "".join(_format(traceback.walk_stack(frames[it])) for it in sorted(frames, key=lambda it: it == main))


class Monitor:
    def __init__(self, rank: int) -> None:
        self.sources: list[Source] = []
        self._lock = threading.RLock()
        self._stopped = False
        self._sidecar = socket.socket(socket.AF_UNIX)
        self._requests, self._listener = socket.socketpair()
        try:
            self._sidecar.settimeout(_SEND_SECONDS)
            self._sidecar.connect(os.path.join(attempt_directory(), "monitor.sock"))
            self._sidecar.settimeout(None)
            self._listen()
        except BaseException:
            self.close()
            raise
        self.say(f"rank {rank}")
        self._keep_last_stack()
        # Unknown to the threading module, since an app may count or join the threads that it lists.
        _thread.start_new_thread(self._run, ())
        atexit.register(self._stop)

    def say(self, lines: str) -> None:
        """Never waits: if the sidecar reads nothing, the lines are lost."""
        with contextlib.suppress(OSError):
            self._sidecar.send((lines + "\n").encode(errors="replace"), socket.MSG_DONTWAIT | socket.MSG_NOSIGNAL)

    def close(self) -> None:
        self._stopped = True
        for end in (self._sidecar, self._requests, self._listener):
            end.close()

    def _listen(self) -> None:
        dump_signal = signal.SIGRTMAX - _DUMP_SIGNAL_BELOW_MAX
        _native.library().commjob_binding_monitor(self._sidecar.fileno(), self._listener.fileno(), dump_signal)
        faulthandler.register(dump_signal, self._sidecar.fileno())

    def _keep_last_stack(self) -> None:
        previous = sys.excepthook

        def hook(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
            self.say(_format(reversed(list(traceback.walk_tb(trace)))) + "last")
            previous(kind, error, trace)

        sys.excepthook = hook

    def _run(self) -> None:
        # The app may seed the module's generator, and must get the same numbers from it.
        jitter = random.Random()
        pause = _SAMPLE_SECONDS
        with contextlib.suppress(OSError):
            while not self._stopped:
                # At random times, so that samples do not fall into step with the training loop.
                request = self._next_request(pause * jitter.uniform(0.5, 1.5))
                started = time.thread_time()
                self._read_sources(refresh=bool(request))
                if request:
                    self.say((_stacks() if _ASK_STACK in request else "") + "end")
                else:
                    pause = 0.9 * pause + 0.1 * max(_SAMPLE_SECONDS, (time.thread_time() - started) / _SAMPLE_SHARE)

    def _next_request(self, seconds: float) -> bytes:
        self._requests.settimeout(seconds)
        try:
            request = self._requests.recv(64)
        except socket.timeout:
            return b""
        self._requests.send(b".", socket.MSG_NOSIGNAL)
        return request

    def _read_sources(self, *, refresh: bool) -> None:
        with self._lock:
            for source in [] if self._stopped else self.sources.copy():
                try:
                    source.sample()
                    if refresh:
                        source.refresh()
                except Exception as error:  # noqa: BLE001
                    self.sources.remove(source)
                    sys.stderr.write(f"commjob: this rank's calls are no longer watched, because of {error!r}\n")

    def _stop(self) -> None:
        """The thread must not be inside PyTorch while the interpreter shuts down."""
        if self._stopped:
            return
        with self._lock, contextlib.suppress(OSError):
            self._read_sources(refresh=True)
            self._stopped = True
            self._sidecar.shutdown(socket.SHUT_RDWR)


class _Process:
    def __init__(self) -> None:
        self.monitor: Monitor | None = None
        self.lock = threading.Lock()

    def forget(self) -> None:
        """If a forked child kept the socket open, a dead rank would look stopped."""
        if self.monitor is not None:
            self.monitor.close()
        self.monitor = None
        self.lock = threading.Lock()


_process = _Process()
os.register_at_fork(after_in_child=_process.forget)


def start(rank: int) -> Monitor | None:
    """The process's monitor, which now speaks for this rank. None if it is turned off or has no sidecar."""
    if os.environ.get("COMMJOB_MONITOR", "").lower() == "false" or "COMMJOB_ATTEMPT" not in os.environ:
        return None
    with _process.lock:
        if _process.monitor is None:
            with contextlib.suppress(OSError, Error, RuntimeError):
                _process.monitor = Monitor(rank)
        else:
            _process.monitor.say(f"rank {rank}")
        return _process.monitor
