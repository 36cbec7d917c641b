"""Regions, and the transfers to and from them."""

from __future__ import annotations

import contextlib
import ctypes
import struct
from array import array
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from commjob import _native, _orders
from commjob._buffers import Buffer, Operand
from commjob._calls import Calls
from commjob._elements import TYPES
from commjob._errors import invalid
from commjob._request import Request

if TYPE_CHECKING:
    from commjob._communicator import Communicator

_Done = TypeVar("_Done")
Pieces = Iterable[Sequence[int]]


@contextlib.contextmanager
def _whole_numbers() -> Iterator[None]:
    try:
        yield
    except (OverflowError, TypeError, struct.error):
        raise invalid("Handles, offsets and counts must be whole numbers of 64 bits, and tags of 32.") from None


def _run_naming(calls: Calls[_Done, Any], kind: int, number: int) -> _Done:
    order = _orders.pack_one_sided(calls._handle, calls._patience_ms, 1, kind, *[0] * 13, number, 0, 0)
    # The gets that have ended by then may have a copy to spread.
    return calls._run(order, None, calls._link.collect_copies)


def _table(operand: Operand, offset: int, pieces: Pieces | None) -> array[int]:
    parts = operand.element.parts
    if pieces is None:
        return array("q", [0, offset * parts, operand.count])
    table = array("q")
    for piece in pieces:
        if len(piece) != 3:
            raise invalid(f"A piece is a buffer offset, a region offset and a count, not {piece}.")
        table.extend((piece[0] * parts, (offset + piece[1]) * parts, piece[2] * parts))
    return table


class Region:
    """Arena memory that a communicator's ranks may put to and get from, while its owner does something else."""

    __module__ = "commjob"

    def __init__(self, communicator: Communicator, buffer: Buffer) -> None:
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
        """What other ranks give to Communicator.attach. It fits an int64, and is good for this attempt only."""
        return self._handle

    def close(self) -> None:
        """Revokes it, and waits for the transfers that had begun. From then on nothing touches the memory."""
        operand, self._operand = self._operand, None
        if operand is not None and not self._communicator.closed:
            _run_naming(self._communicator, _orders.REVOKE, self._handle)

    def __enter__(self) -> Region:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Transfers(Generic[_Done]):
    """Offsets are in elements, and buffers must be of the region's dtype. One that is out of range moves nothing.

    With pieces, at most 2,048 of (buffer offset, region offset, count), only those move; their region offsets count
    from offset. With notify, the owner is sent an empty message with that tag after this and all earlier transfers.
    Transfers end in order but move side by side: of two that touch the same elements, wait for the first.
    """

    __module__ = "commjob"

    def __init__(self, calls: Calls[_Done, Any], attachment: int) -> None:
        self._calls = calls
        self._attachment = attachment

    def put(self, buffer: Buffer, offset: int = 0, *, pieces: Pieces | None = None, notify: int | None = None) -> _Done:
        """Writes the buffer into the region. It has ended when the data is there."""
        return self._transfer(_orders.PUT, Operand(buffer, written=False), offset, pieces, notify)

    def get(self, buffer: Buffer, offset: int = 0, *, pieces: Pieces | None = None, notify: int | None = None) -> _Done:
        """Fills the buffer from the region."""
        return self._transfer(_orders.GET, Operand(buffer, written=True), offset, pieces, notify)

    def flush(self) -> _Done:
        """Ends after all earlier transfers, with the first failure among the async ones since the last flush."""
        return _run_naming(self._calls, _orders.FLUSH, self._attachment)

    def _transfer(self, kind: int, operand: Operand, offset: int, pieces: Pieces | None, notify: int | None) -> _Done:
        calls, memory = self._calls, (operand.address, operand.nbytes, 0)
        sides = (*memory, 0, 0, 0) if kind == _orders.PUT else (0, 0, 0, *memory)
        head = (kind, 0, operand.element.code, 0, 0, notify or 0, 0 if notify is None else _orders.FLAG_NOTIFY, 0)
        with _whole_numbers():
            table = _table(operand, offset, pieces)
            region = (self._attachment, _orders.address(table), len(table) // 3)
            order = _orders.pack_one_sided(calls._handle, calls._patience_ms, 1, *head, *sides, *region)
        spreads = kind == _orders.GET and operand.is_copy
        started = calls._run(order, operand, operand.copy_back if spreads else None)
        if spreads and isinstance(started, Request):
            started._is_copying_get = True
        return started


class RemoteRegion(Transfers[None]):
    """Access to a Region. Its methods block, and those of `start` give a Request."""

    __module__ = "commjob"

    def __init__(self, communicator: Communicator, handle: int) -> None:
        with _whole_numbers():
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
        """Flushes, and gives up the access."""
        closed, self._closed = self._closed, True
        if not closed and not self._communicator.closed:
            _run_naming(self._communicator, _orders.DETACH, self._attachment)

    def __enter__(self) -> RemoteRegion:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
