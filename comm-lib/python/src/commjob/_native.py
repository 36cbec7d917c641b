"""libcommjob's structures and functions. ctypes releases the GIL during each call."""

from __future__ import annotations

import ctypes
import functools
import os
import platform
from collections.abc import Sequence
from ctypes import POINTER, c_char_p, c_int, c_int64, c_size_t, c_uint64, c_void_p
from typing import Any

from commjob._errors import Error, Reason

OK = 0
PENDING = -1

# The library returns from a wait this often, so that Python can handle Ctrl-C.
SIGNAL_CHECK_MS = 100

_PATH = os.path.join(os.path.dirname(os.path.abspath(__file__)), "libcommjob.so.0")


class Message(ctypes.Structure):
    """commjob_status"""

    _fields_ = (("source", c_int), ("tag", c_int), ("type", c_int), ("count", c_int64))


class Result(ctypes.Structure):
    """struct binding_result"""

    _fields_ = (("request", c_uint64), ("message", Message))


class Members(ctypes.Structure):
    """commjob_group"""

    _fields_ = (("size", c_int), ("job_ranks", POINTER(c_int)))

    @classmethod
    def of(cls, job_ranks: Sequence[int]) -> Members:
        return cls(len(job_ranks), (c_int * len(job_ranks))(*job_ranks))

    def take(self) -> list[int]:
        """Reads and frees a group that the library made."""
        job_ranks: list[int] = self.job_ranks[: self.size]
        library().commjob_group_free(self)
        return job_ranks


class Remote(ctypes.Structure):
    """commjob_remote"""

    _fields_ = (("comm", c_uint64), ("id", c_int64), ("owner", c_int), ("type", c_int), ("count", c_int64))


class Pod(ctypes.Structure):
    """commjob_pod"""

    _fields_ = (
        ("first_rank", c_int),
        ("ranks", c_int),
        ("name", c_char_p),
        ("role", c_char_p),
        ("node", c_char_p),
        ("address", c_char_p),
    )


class Job(ctypes.Structure):
    """commjob_job"""

    _fields_ = (
        ("rank", c_int),
        ("size", c_int),
        ("local_rank", c_int),
        ("attempt", c_int),
        ("pod_count", c_int),
        ("process_set_count", c_int),
        ("pods", POINTER(POINTER(Pod))),
        ("process_sets", POINTER(c_char_p)),
    )


_HANDLE = c_uint64
_ARGUMENTS: dict[str, list[Any]] = {
    "open": [POINTER(_HANDLE)],
    "open_rank": [c_int, POINTER(_HANDLE)],
    "close": [_HANDLE],
    "describe": [_HANDLE, POINTER(POINTER(Job))],
    "alloc": [_HANDLE, c_size_t, POINTER(c_void_p)],
    "free": [c_void_p],
    "process_set": [_HANDLE, c_char_p, POINTER(Members)],
    "group_free": [POINTER(Members)],
    "comm_create": [_HANDLE, Members, c_char_p, POINTER(_HANDLE)],
    "comm_close": [_HANDLE],
    "comm_set_timeout": [_HANDLE, c_int64],
    "wait": [_HANDLE, c_int64, POINTER(Message)],
    "wait_any": [c_int, POINTER(_HANDLE), c_int64, POINTER(c_int)],
    "cancel": [_HANDLE, POINTER(c_int)],
    "watch": [_HANDLE],
    "wait_watched": [_HANDLE, c_int64, POINTER(_HANDLE)],
    "request_free": [_HANDLE],
    "expose": [_HANDLE, c_void_p, c_int64, c_int, POINTER(c_int64)],
    "attach": [_HANDLE, c_int64, POINTER(Remote)],
    "binding_monitor": [c_int, c_int, c_int],
    "binding_run": [c_char_p, POINTER(Result)],
    "binding_derive": [_HANDLE, Members, POINTER(_HANDLE)],
}


@functools.cache
def library() -> ctypes.CDLL:
    """Loads libcommjob on first use, so that it cannot break a program that never opens a session."""
    try:
        loaded = ctypes.CDLL(_PATH)
    except OSError as error:
        raise Error(
            Reason.NO_SIDECAR,
            f"This Python ({platform.system()} on {platform.machine()}) cannot load libcommjob, which needs Linux on "
            f"x86_64 with glibc 2.17 or later, or musl: {error}.",
        ) from None
    for name, arguments in _ARGUMENTS.items():
        getattr(loaded, "commjob_" + name).argtypes = arguments
    loaded.commjob_error_message.restype = c_char_p
    return loaded


def text(encoded: bytes) -> str:
    return encoded.decode(errors="replace")


def failure(code: int) -> Error:
    """The error of this thread's last call."""
    return Error(Reason(code), text(library().commjob_error_message()))


def check(code: int) -> None:
    if code != OK:
        raise failure(code)


def c_string(value: str, name: str) -> bytes:
    if "\0" in value:
        raise Error(Reason.INVALID_ARGUMENT, f"The {name} {value!r} has a NUL character.")
    return value.encode()
