"""Regions, and the transfers to and from them."""

from __future__ import annotations

import contextlib
import ctypes
import struct
from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Generic, TypeVar

from commjob import _native, _operations
from commjob._buffers import Buffer, Operand
from commjob._calls import BlockingCalls, Calls
from commjob._elements import TYPES
from commjob._errors import invalid
from commjob._request import Request

_Done = TypeVar("_Done")
Pieces = Iterable[Sequence[int]]


@contextlib.contextmanager
def _integer_check() -> Iterator[None]:
    try:
        yield
    except (OverflowError, TypeError, struct.error):
        raise invalid("Handles, offsets and counts must be whole numbers of 64 bits, and tags of 32.") from None


def _run_region_call(calls: Calls[_Done, Any], kind: int, number: int) -> _Done:
    operation = _operations.pack_one_sided(calls._handle, calls._wait_ms, 1, kind, *[0] * 13, number, 0, 0)
    # These calls wait for earlier gets, whose results must then be in the caller's buffers.
    return calls._run(operation, None, calls._dispatcher.finish_copying_gets)


def _table(operand: Operand, offset: int, pieces: Pieces | None) -> array[int]:
    components = operand.element.components
    if pieces is None:
        return array("q", [0, offset * components, operand.count])
    table = array("q")
    for piece in pieces:
        if len(piece) != 3:
            raise invalid(f"A piece is a buffer offset, a region offset and a count, not {piece}.")
        table.extend((piece[0] * components, (offset + piece[1]) * components, piece[2] * components))
    return table


class Region:
    """Arena memory that a communicator's ranks may put to and get from. Its owner takes no part in that."""

    __module__ = "commjob"

    def __init__(self, communicator: BlockingCalls, buffer: Buffer) -> None:
        operand = Operand(buffer, written=True)
        if operand.is_copy:
            raise invalid("Only a contiguous array can be exposed.")
        handle = ctypes.c_int64()
        expose = _native.library().commjob_expose
        _native.check(expose(communicator._handle, operand.address, operand.count, operand.element.code, handle))
        self._communicator = communicator
        self._operand: Operand | None = operand
        self._handle = handle.value

    @property
    def handle(self) -> int:
        """Other ranks pass this to Communicator.attach. It fits an int64, and is valid for this attempt only."""
        return self._handle

    def close(self) -> None:
        """Revokes the region, and waits for the transfers in flight. After that, no transfer accesses the memory."""
        operand, self._operand = self._operand, None
        if operand is not None and not self._communicator.closed:
            _run_region_call(self._communicator, _operations.REVOKE, self._handle)

    def __enter__(self) -> Region:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Transfers(Generic[_Done]):
    """Offsets are in elements, and buffers must have the region's dtype. A transfer out of range moves nothing.

    `pieces` limits a transfer to at most 2,048 ranges of (buffer offset, region offset from `offset`, count).
    `notify` sends the owner an empty message with that tag, after this and all earlier transfers.
    Transfers complete in order but run concurrently. If two access the same elements, wait for the first.
    """

    __module__ = "commjob"

    def __init__(self, calls: Calls[_Done, Any], attachment: int) -> None:
        self._calls = calls
        self._attachment = attachment

    def put(self, buffer: Buffer, offset: int = 0, *, pieces: Pieces | None = None, notify: int | None = None) -> _Done:
        """Writes the buffer into the region. It completes when the data is there."""
        return self._transfer(_operations.PUT, Operand(buffer, written=False), offset, pieces, notify)

    def get(self, buffer: Buffer, offset: int = 0, *, pieces: Pieces | None = None, notify: int | None = None) -> _Done:
        """Fills the buffer from the region."""
        return self._transfer(_operations.GET, Operand(buffer, written=True), offset, pieces, notify)

    def flush(self) -> _Done:
        """Completes after all earlier transfers. It fails with the first async failure since the last flush."""
        return _run_region_call(self._calls, _operations.FLUSH, self._attachment)

    def _transfer(self, kind: int, operand: Operand, offset: int, pieces: Pieces | None, notify: int | None) -> _Done:
        calls, flags = self._calls, 0 if notify is None else _operations.FLAG_NOTIFY
        fields = _operations.transfer(kind, operand.element.code, operand, 0, notify or 0, flags)
        with _integer_check():
            table = _table(operand, offset, pieces)
            region = (self._attachment, table.buffer_info()[0], len(table) // 3)
            operation = _operations.pack_one_sided(calls._handle, calls._wait_ms, 1, *fields, *region)
        copies_back = kind == _operations.GET and operand.is_copy
        started = calls._run(operation, operand, operand.copy_back if copies_back else None)
        if copies_back and isinstance(started, Request):
            started._is_copying_get = True
        return started


class RemoteRegion(Transfers[None]):
    """Access to a Region. Its methods block, and those of `start` give a Request."""

    __module__ = "commjob"

    def __init__(self, communicator: BlockingCalls, handle: int) -> None:
        with _integer_check():
            (checked,) = array("q", [handle])
        self._remote = _native.Remote()
        _native.check(_native.library().commjob_attach(communicator._handle, checked, self._remote))
        super().__init__(communicator, self._remote.id)
        self._communicator = communicator
        self._closed = False

    @property
    def owner(self) -> int:
        """The rank, in the communicator, that has exposed it."""
        return int(self._remote.owner)

    @property
    def dtype(self) -> str:
        return TYPES[int(self._remote.type)]

    @property
    def size(self) -> int:
        """In elements."""
        return int(self._remote.count)

    @property
    def start(self) -> Transfers[Request]:
        return Transfers(self._communicator.start, self._attachment)

    def close(self) -> None:
        """Flushes, and detaches from the region."""
        closed, self._closed = self._closed, True
        if not closed and not self._communicator.closed:
            _run_region_call(self._communicator, _operations.DETACH, self._attachment)

    def __enter__(self) -> RemoteRegion:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
