"""A group's message space."""

from __future__ import annotations

import ctypes
import math
from array import array
from collections.abc import Callable

from commjob import _native, _orders
from commjob._buffers import Buffer, Operand
from commjob._calls import ANY_SOURCE, ANY_TAG, Calls
from commjob._errors import int32, invalid
from commjob._group import Group
from commjob._link import Link
from commjob._one_sided import Region, RemoteRegion
from commjob._request import Request, Status, status_of

_LONGEST_TIMEOUT_SECONDS = 1e9


def timeout_ms(seconds: float) -> int:
    if not seconds > 0:
        raise invalid(f"A time-out must be positive, not {seconds} s.")
    return math.ceil(1000 * min(seconds, _LONGEST_TIMEOUT_SECONDS))


class _Starter(Calls[Request, Request]):
    _patience_ms = 0

    def _run(self, order: bytes, buffers: object, finish: Callable[[], None] | None) -> Request:
        return self._link.start(order, buffers, finish)

    def _receive(self, order: bytes, buffers: object, target: Operand) -> Request:
        request = self._link.start(order, buffers, target.copy_back)
        request._received = target.element
        return request


class Communicator(Calls[None, Status]):
    """A group of ranks with a message space of its own. Its methods block, and those of `start` give a Request.

    After a mismatch, a time-out, or the loss of a rank that a collective needs, every call on it fails with the same
    error. Other communicators go on.
    """

    __module__ = "commjob"
    _patience_ms = _native.PATIENCE_MS

    def __init__(self, link: Link, handle: int, group: Group, job_rank: int) -> None:
        super().__init__(link, handle, group.job_ranks.index(job_rank), len(group))
        self._group = group
        self._starter = _Starter(link, handle, self._rank, self._size)
        link.communicators.add(handle)

    @property
    def rank(self) -> int:
        return self._rank

    @property
    def size(self) -> int:
        return self._size

    @property
    def group(self) -> Group:
        return self._group

    @property
    def closed(self) -> bool:
        return self._handle not in self._link.communicators

    @property
    def start(self) -> Calls[Request, Request]:
        """The async form of each call: `request = world.start.allreduce(array)`."""
        return self._starter

    def set_timeout(self, seconds: float) -> None:
        """Sets how long this rank's later calls may wait without progress, in place of the job's collectiveTimeout."""
        _native.check(self._link.library.commjob_comm_set_timeout(self._handle, timeout_ms(seconds)))

    def probe(self, source: int = ANY_SOURCE, *, tag: int = ANY_TAG) -> Status:
        """Waits for a message that fits source and tag, and leaves it to be received."""
        return self._probe(source, tag, 0)

    def try_probe(self, source: int = ANY_SOURCE, *, tag: int = ANY_TAG) -> Status | None:
        """The same, but None if no such message has come."""
        status = self._probe(source, tag, _orders.FLAG_NO_WAIT)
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
        """Opens a region by its handle. It asks the owner's sidecar, not the owner."""
        return RemoteRegion(self, handle)

    def close(self) -> None:
        """Leaves without waiting. Unmatched receives are cancelled; other calls fail, at the other ranks too."""
        self._link.communicators.discard(self._handle)
        self._link.library.commjob_comm_close(self._handle)

    def __enter__(self) -> Communicator:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, order: bytes, buffers: object, finish: Callable[[], None] | None) -> None:
        self._link.run(order)
        if finish is not None:
            finish()

    def _receive(self, order: bytes, buffers: object, target: Operand) -> Status:
        message = self._link.run(order).message
        target.copy_back()
        return status_of(message, target.element)

    def _probe(self, source: int, tag: int, flags: int) -> Status:
        order = self._pack((_orders.PROBE, 0, 0, 0, source, tag, flags, *[0] * 7))
        return status_of(self._link.run(order).message, None)

    def _derive(self, group: Group) -> Communicator:
        handle = ctypes.c_uint64()
        members = _native.Members.of(group.job_ranks)
        _native.check(self._link.library.commjob_binding_derive(self._handle, members, handle))
        return Communicator(self._link, handle.value, group, self._group.job_rank(self._rank))
