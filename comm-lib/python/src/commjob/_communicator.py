"""Communicators: a group of ranks, and the calls among them."""

from __future__ import annotations

import ctypes
import math
from array import array

from commjob import _native, _operations
from commjob._buffers import Buffer
from commjob._calls import ANY_SOURCE, ANY_TAG, BlockingCalls
from commjob._dispatcher import Dispatcher
from commjob._errors import int32, invalid
from commjob._group import Group
from commjob._one_sided import Region, RemoteRegion
from commjob._request import Status, status_of

_MAX_TIMEOUT_SECONDS = 1e9


def timeout_ms(seconds: float) -> int:
    if not seconds > 0:
        raise invalid(f"A timeout must be positive, not {seconds} s.")
    return math.ceil(1000 * min(seconds, _MAX_TIMEOUT_SECONDS))


class Communicator(BlockingCalls):
    """A group of ranks whose calls match only each other. Its methods block; those of `start` return a Request.

    After a mismatch, a timeout, or the loss of a rank that a collective needs, every call on it fails with the same
    error. Other communicators are not affected.
    """

    __module__ = "commjob"

    def __init__(self, dispatcher: Dispatcher, handle: int, group: Group, job_rank: int) -> None:
        super().__init__(dispatcher, handle, group.job_ranks.index(job_rank), len(group))
        self._group = group
        dispatcher.communicators.add(handle)

    @property
    def rank(self) -> int:
        return self._rank

    @property
    def size(self) -> int:
        return self._size

    @property
    def group(self) -> Group:
        return self._group

    def set_timeout(self, seconds: float) -> None:
        """Sets how long this rank's later calls may wait without progress, in place of the job's collectiveTimeout."""
        _native.check(self._dispatcher.library.commjob_comm_set_timeout(self._handle, timeout_ms(seconds)))

    def probe(self, source: int = ANY_SOURCE, *, tag: int = ANY_TAG) -> Status:
        """Waits for a message that matches source and tag, and leaves it to be received."""
        return self._probe(source, tag, 0)

    def try_probe(self, source: int = ANY_SOURCE, *, tag: int = ANY_TAG) -> Status | None:
        """Like probe, but returns None if no such message has arrived."""
        status = self._probe(source, tag, _operations.FLAG_NO_WAIT)
        return status if status.source >= 0 else None

    def duplicate(self) -> Communicator:
        """A collective: makes a communicator of the same group."""
        self.barrier()
        return self._derive(self._group)

    def split(self, color: int, key: int = 0) -> Communicator:
        """A collective: makes a communicator of the ranks that give the same color, ordered by key and then by rank."""
        given = array("i", [0, 0]) * self._size
        self.allgather(array("i", [int32(color, "color"), int32(key, "key")]), given)
        members = [rank for rank in range(self._size) if given[2 * rank] == color]
        return self._derive(self._group.include(sorted(members, key=lambda rank: given[2 * rank + 1])))

    def expose(self, buffer: Buffer) -> Region:
        """Lets this communicator's ranks put to and get from a contiguous array of the arena."""
        return Region(self, buffer)

    def attach(self, handle: int) -> RemoteRegion:
        """Opens a region by its handle. The owner's sidecar answers, so the owner may be busy."""
        return RemoteRegion(self, handle)

    def close(self) -> None:
        """Closes without waiting. Unmatched receives are cancelled; other calls fail, at the other ranks too."""
        self._dispatcher.communicators.discard(self._handle)
        self._dispatcher.library.commjob_comm_close(self._handle)

    def __enter__(self) -> Communicator:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _probe(self, source: int, tag: int, flags: int) -> Status:
        operation = self._pack((_operations.PROBE, 0, 0, 0, source, tag, flags, *[0] * 7))
        return status_of(self._dispatcher.run(operation).message, None)

    def _derive(self, group: Group) -> Communicator:
        handle = ctypes.c_uint64()
        members = _native.Members.of(group.job_ranks)
        _native.check(self._dispatcher.library.commjob_binding_derive(self._handle, members, handle))
        return Communicator(self._dispatcher, handle.value, group, self._group.job_rank(self._rank))
