"""Writes this rank's record of another library's calls. RankRecord.java draws the file."""

from __future__ import annotations

import fcntl
import mmap
import os
import struct
from collections.abc import Sequence
from typing import NamedTuple

JOB_SIZE_AT = 4
CLAIM_LOCK_AT = 0
ALIVE_LOCK_AT = 1
CONTENT_AT = 64
CONTENT_CALLS = 2
RANK_AT = 68
FINISHED_COUNT_AT = 72
COLLECTIVE_NS_AT = 80
OPERATIONS_AT = 128
OPERATIONS = 256
OPERATION_BYTES = 32
GROUPS_AT = OPERATIONS_AT + OPERATIONS * OPERATION_BYTES
GROUPS = 128
GROUP_BYTES = 128
PENDING_AT = GROUPS_AT + GROUPS * GROUP_BYTES
PENDING = 16
PENDING_BYTES = 128
FINISHED_AT = PENDING_AT + PENDING * PENDING_BYTES
FINISHED = 256
FINISHED_BYTES = 64
BYTES = FINISHED_AT + FINISHED * FINISHED_BYTES
KIND_OTHER = 0
KIND_COLLECTIVE = 1
KIND_SEND = 2
KIND_RECEIVE = 3

_GROUP = struct.Struct("<qqi4x104s")
_CALL = struct.Struct("<qqqqqHHhhh2xi")


class Group(NamedTuple):
    id: int
    entered: int
    size: int
    name: str


class Call(NamedTuple):
    """Times are those of time.monotonic_ns()."""

    operation: str
    kind: int
    group: int
    sequence: int
    start_ns: int
    end_ns: int = 0
    nbytes: int = 0
    peer: int | None = None


class Record:
    """Raises OSError if the file is missing, or if another process or the MPI library writes it."""

    def __init__(self, path: str, rank: int) -> None:
        # Closing any descriptor of the file would release the locks, so this one stays open.
        descriptor = os.open(path, os.O_RDWR)
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, CLAIM_LOCK_AT)
        with open("/proc/self/maps") as maps:
            if any(line.rstrip().endswith(os.path.realpath(path)) for line in maps):
                raise BlockingIOError(path)
        fcntl.lockf(descriptor, fcntl.LOCK_EX, 1, ALIVE_LOCK_AT)
        self._file = mmap.mmap(descriptor, BYTES)
        self._operations: dict[str, int] = {}
        self._file[CONTENT_AT:] = bytes(BYTES - CONTENT_AT)
        self.set_rank(rank)
        struct.pack_into("<i", self._file, CONTENT_AT, CONTENT_CALLS)

    def set_rank(self, rank: int) -> None:
        self._write(RANK_AT, struct.pack("<i", rank))

    def set_collective_ns(self, total: int) -> None:
        self._write(COLLECTIVE_NS_AT, struct.pack("<q", total))

    def set_groups(self, groups: Sequence[Group]) -> None:
        """Keeps the first ones if there are too many."""
        slots = b"".join(_GROUP.pack(it.id, it.entered, it.size, it.name.encode()) for it in groups[:GROUPS])
        self._write(GROUPS_AT, slots.ljust(GROUPS * GROUP_BYTES, b"\0"))

    def set_pending(self, calls: Sequence[Call]) -> None:
        self._write(PENDING_AT, self._slots(calls[:PENDING], PENDING_BYTES).ljust(PENDING * PENDING_BYTES, b"\0"))

    def set_finished(self, calls: Sequence[Call]) -> None:
        self._write(FINISHED_AT, self._slots(calls[-FINISHED:], FINISHED_BYTES))
        self._write(FINISHED_COUNT_AT, struct.pack("<q", min(len(calls), FINISHED)))

    def _slots(self, calls: Sequence[Call], slot_bytes: int) -> bytes:
        return b"".join(self._pack(call).ljust(slot_bytes, b"\0") for call in calls)

    def _pack(self, call: Call) -> bytes:
        number = self._number_of(call.operation)
        fields = (call.start_ns, call.end_ns, call.group, call.sequence, call.nbytes, number, number, call.kind)
        return _CALL.pack(*fields, 0, call.peer is not None, call.peer or 0)

    def _number_of(self, operation: str) -> int:
        if operation not in self._operations and len(self._operations) < OPERATIONS:
            self._write(OPERATIONS_AT + len(self._operations) * OPERATION_BYTES, operation.encode()[:OPERATION_BYTES])
            self._operations[operation] = len(self._operations)
        return self._operations.get(operation, OPERATIONS)

    def _write(self, at: int, content: bytes) -> None:
        """In one copy: struct.pack_into would first clear the place, and the sidecar may read at any time."""
        self._file[at : at + len(content)] = content
