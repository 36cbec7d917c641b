"""The exception that calls raise, and its reasons."""

from __future__ import annotations

import enum


class Reason(enum.IntEnum):
    """The kind of failure. Later releases may add more."""

    INVALID_ARGUMENT = 1
    """The call was refused at this rank and had no effect."""
    NO_SIDECAR = 2
    """No sidecar answers, or it has gone."""
    OUT_OF_MEMORY = 3
    """The arena is full."""
    MISMATCH = 4
    """Two ranks made calls that do not match."""
    TRUNCATED = 5
    """A message was longer than the buffer that matched it, and is dropped."""
    TIMEOUT = 6
    """A call on the communicator waited too long."""
    PEER_GONE = 7
    """A rank that the call needs has exited or closed the communicator."""
    ABORTED = 8
    """The job's attempt has ended."""
    CANCELLED = 9
    """The receive was cancelled."""
    CLOSED = 10
    """The session or communicator was closed or inherited through fork(), or the region was revoked."""
    LIMIT = 11
    """A stated limit was reached."""


class Error(RuntimeError):
    """A call failed. The message names the cause; ranks in it are ranks of the job."""

    __module__ = "commjob"

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason

    def __reduce__(self) -> tuple[type[Error], tuple[Reason, str]]:
        return type(self), (self.reason, str(self))


def invalid(message: str) -> Error:
    return Error(Reason.INVALID_ARGUMENT, message)


def int32(value: int, name: str) -> int:
    """Checks the range, because ctypes would silently wrap the value around."""
    if not -(1 << 31) <= value < 1 << 31:
        raise invalid(f"The {name} {value} does not fit into 32 bits.")
    return int(value)
