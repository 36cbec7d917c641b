"""The calls of a communicator, written once for its blocking and its async form."""

from __future__ import annotations

import abc
import struct
from array import array
from collections.abc import Callable, Sequence
from typing import Generic, Optional, TypeVar

from commjob import _operations
from commjob._buffers import Buffer, Operand
from commjob._dispatcher import Dispatcher
from commjob._elements import Op
from commjob._errors import invalid
from commjob._native import SIGNAL_CHECK_MS
from commjob._operations import RECEIVE, SEND, Kind, side, transfer
from commjob._request import Request, Status, status_of

ANY_SOURCE = -1
ANY_TAG = -1

_UNUSED = object()

_Done = TypeVar("_Done")
_Received = TypeVar("_Received")
_Numbers = Optional[Sequence[int]]
_Blocks = Optional[tuple[Sequence[int], _Numbers]]


def _blocks(counts: _Numbers, offsets: _Numbers) -> _Blocks:
    if counts is None and offsets is not None:
        raise invalid("Offsets need counts.")
    return None if counts is None else (counts, offsets)


class Calls(abc.ABC, Generic[_Done, _Received]):
    """Ranks here are the communicator's, and counts and offsets are in elements.

    All ranks must make the same collective calls in the same order. A reduction without an output works in place. So
    does a call whose smaller buffer is exactly this rank's block of the larger; any other overlap is refused. A buffer
    that only the root uses may be None at other ranks. Counts, which all ranks must pass, set the length of each
    rank's block. Without offsets, the blocks are contiguous.
    """

    __module__ = "commjob"
    _wait_ms: int

    def __init__(self, dispatcher: Dispatcher, handle: int, rank: int, size: int) -> None:
        self._dispatcher = dispatcher
        self._handle = handle
        self._rank = rank
        self._size = size

    def barrier(self) -> _Done:
        """Completes once every rank has called it."""
        return self._run(self._pack((_operations.COLLECTIVE, Kind.BARRIER, *[0] * 12)), None, None)

    def broadcast(self, buffer: Buffer, *, root: int = 0) -> _Done:
        """Copies the root's buffer into every other rank's."""
        sides = (buffer, _UNUSED) if root == self._rank else (_UNUSED, buffer)
        return self._collective(Kind.BROADCAST, *sides, root=root)

    def reduce(self, input: Buffer, output: Buffer = None, *, op: Op = "sum", root: int = 0) -> _Done:
        """Combines all inputs into the root's output."""
        output = self._at_root(root, input if output is None else output)
        return self._collective(Kind.REDUCE, input, output, op=op, root=root)

    def allreduce(self, input: Buffer, output: Buffer = None, *, op: Op = "sum") -> _Done:
        """Combines all inputs into every output."""
        return self._collective(Kind.ALLREDUCE, input, input if output is None else output, op=op)

    def gather(
        self, input: Buffer, output: Buffer, *, root: int = 0, counts: _Numbers = None, offsets: _Numbers = None
    ) -> _Done:
        """Puts each rank's input into its block of the root's output."""
        kind = Kind.GATHER if counts is None else Kind.GATHERV
        return self._collective(
            kind, input, self._at_root(root, output), root=root, output_blocks=_blocks(counts, offsets)
        )

    def scatter(
        self, input: Buffer, output: Buffer, *, root: int = 0, counts: _Numbers = None, offsets: _Numbers = None
    ) -> _Done:
        """Gives each rank its block of the root's input."""
        kind = Kind.SCATTER if counts is None else Kind.SCATTERV
        return self._collective(
            kind, self._at_root(root, input), output, root=root, input_blocks=_blocks(counts, offsets)
        )

    def allgather(self, input: Buffer, output: Buffer, *, counts: _Numbers = None, offsets: _Numbers = None) -> _Done:
        """Puts each rank's input into its block of every output."""
        kind = Kind.ALLGATHER if counts is None else Kind.ALLGATHERV
        return self._collective(kind, input, output, output_blocks=_blocks(counts, offsets))

    def reduce_scatter(
        self, input: Buffer, output: Buffer, *, op: Op = "sum", counts: _Numbers = None, offsets: _Numbers = None
    ) -> _Done:
        """Combines all inputs, and gives each rank its block of the result."""
        kind = Kind.REDUCESCATTER if counts is None else Kind.REDUCESCATTERV
        return self._collective(kind, input, output, op=op, input_blocks=_blocks(counts, offsets))

    def alltoall(
        self,
        input: Buffer,
        output: Buffer,
        *,
        input_counts: _Numbers = None,
        output_counts: _Numbers = None,
        input_offsets: _Numbers = None,
        output_offsets: _Numbers = None,
    ) -> _Done:
        """Block j of rank i's input becomes block i of rank j's output."""
        return self._collective(
            Kind.ALLTOALL if input_counts is None and output_counts is None else Kind.ALLTOALLV,
            input,
            output,
            input_blocks=_blocks(input_counts, input_offsets),
            output_blocks=_blocks(output_counts, output_offsets),
        )

    def scan(self, input: Buffer, output: Buffer = None, *, op: Op = "sum") -> _Done:
        """Combines the inputs of ranks 0 to this one."""
        return self._collective(Kind.SCAN, input, input if output is None else output, op=op)

    def exclusive_scan(self, input: Buffer, output: Buffer = None, *, op: Op = "sum") -> _Done:
        """Combines the inputs of the ranks below this one. Rank 0's output stays as it is."""
        return self._collective(Kind.EXSCAN, input, input if output is None else output, op=op)

    def send(self, buffer: Buffer, destination: int, *, tag: int = 0) -> _Done:
        """Sends with a tag of 0 or more. It may wait for the matching receive; a small message usually does not."""
        source = Operand(buffer, written=False)
        return self._run(self._pack(transfer(SEND, source.element.code, source, destination, tag)), source, None)

    def receive(self, buffer: Buffer, source: int = ANY_SOURCE, *, tag: int = ANY_TAG) -> _Received:
        """Receives the oldest message that matches source and tag. Unless empty, it must have the buffer's dtype."""
        target = Operand(buffer, written=True)
        return self._receive(self._pack(transfer(RECEIVE, target.element.code, target, source, tag)), target, target)

    def send_receive(
        self,
        input: Buffer,
        destination: int,
        output: Buffer,
        source: int = ANY_SOURCE,
        *,
        send_tag: int = 0,
        receive_tag: int = ANY_TAG,
    ) -> _Received:
        """Sends and receives at once, so that a ring of such calls cannot deadlock."""
        sent, target = Operand(input, written=False), Operand(output, written=True)
        receiving = transfer(RECEIVE, target.element.code, target, source, receive_tag)
        operation = self._pack(receiving, transfer(SEND, sent.element.code, sent, destination, send_tag))
        return self._receive(operation, (sent, target), target)

    @abc.abstractmethod
    def _run(self, operation: bytes, buffers: object, finish: Callable[[], None] | None) -> _Done: ...

    @abc.abstractmethod
    def _receive(self, operation: bytes, buffers: object, target: Operand) -> _Received: ...

    def _at_root(self, root: int, buffer: Buffer) -> Buffer:
        return buffer if root == self._rank else _UNUSED

    def _pack(self, operation: tuple[int, ...], second: tuple[int, ...] | None = None) -> bytes:
        try:
            if second is None:
                return _operations.pack(self._handle, self._wait_ms, 1, *operation)
            return _operations.pack_pair(self._handle, self._wait_ms, 2, *operation, *second)
        except struct.error:
            raise invalid("A rank or a tag must be a whole number of 32 bits.") from None

    def _table(self, operand: Operand | None, blocks: _Blocks) -> array[int] | None:
        if operand is None or blocks is None:
            return None
        return _operations.table(self._size, operand.element.components, *blocks)

    def _collective(
        self,
        kind: Kind,
        input: Buffer,
        output: Buffer,
        *,
        op: Op = "sum",
        root: int = 0,
        input_blocks: _Blocks = None,
        output_blocks: _Blocks = None,
    ) -> _Done:
        target = None if output is _UNUSED else Operand(output, written=True)
        source = target if input is output else None if input is _UNUSED else Operand(input, written=False)
        elements = [operand.element for operand in (source, target) if operand is not None]
        if elements[0] != elements[-1]:
            raise invalid(f"The input holds {elements[0].name} but the output {elements[-1].name}.")
        op_code = elements[0].op_code(op) if kind in _operations.REDUCING else 0
        tables = self._table(source, input_blocks), self._table(target, output_blocks)
        head = (_operations.COLLECTIVE, kind, elements[0].code, op_code, root, 0, 0, 0)
        operation = self._pack((*head, *side(source, tables[0]), *side(target, tables[1])))
        return self._run(operation, (source, target), None if target is None else target.copy_back)


class AsyncCalls(Calls[Request, Request]):
    _wait_ms = 0

    def _run(self, operation: bytes, buffers: object, finish: Callable[[], None] | None) -> Request:
        return self._dispatcher.start(operation, buffers, finish)

    def _receive(self, operation: bytes, buffers: object, target: Operand) -> Request:
        request = self._dispatcher.start(operation, buffers, target.copy_back)
        request._received = target.element
        return request


class BlockingCalls(Calls[None, Status]):
    _wait_ms = SIGNAL_CHECK_MS

    def __init__(self, dispatcher: Dispatcher, handle: int, rank: int, size: int) -> None:
        super().__init__(dispatcher, handle, rank, size)
        self._async_calls = AsyncCalls(dispatcher, handle, rank, size)

    @property
    def closed(self) -> bool:
        return self._handle not in self._dispatcher.communicators

    @property
    def start(self) -> Calls[Request, Request]:
        """The async form of each call: `request = world.start.allreduce(array)`."""
        return self._async_calls

    def _run(self, operation: bytes, buffers: object, finish: Callable[[], None] | None) -> None:
        self._dispatcher.run(operation)
        if finish is not None:
            finish()

    def _receive(self, operation: bytes, buffers: object, target: Operand) -> Status:
        message = self._dispatcher.run(operation).message
        target.copy_back()
        return status_of(message, target.element)
