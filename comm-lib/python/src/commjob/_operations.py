"""Packs libcommjob's struct operation for commjob_binding_run(). The codes are those of io.commjob.channel."""

from __future__ import annotations

import enum
import struct
from array import array
from collections.abc import Sequence
from typing import Protocol

from commjob._errors import invalid

COLLECTIVE = 6
SEND = 7
RECEIVE = 8
PROBE = 9
REVOKE = 15
PUT = 17
GET = 18
FLUSH = 19
DETACH = 20
FLAG_NO_WAIT = 8
FLAG_NOTIFY = 32

_HEAD = "Qii"  # communicator, wait in ms, number of operations
_OPERATION = "6iqq6q"  # type, kind, element, op, peer, tag, flags, timeout in ms; twice address, bytes, table
_REGION = "3q"  # region or attachment, address and number of pieces
_NO_REGION = "24x"

pack = struct.Struct(_HEAD + _OPERATION + _NO_REGION).pack
pack_pair = struct.Struct(_HEAD + 2 * (_OPERATION + _NO_REGION)).pack
pack_one_sided = struct.Struct(_HEAD + _OPERATION + _REGION).pack


class Kind(enum.IntEnum):
    BARRIER = 0
    BROADCAST = 1
    REDUCE = 2
    ALLREDUCE = 3
    GATHER = 4
    GATHERV = 5
    SCATTER = 6
    SCATTERV = 7
    ALLGATHER = 8
    ALLGATHERV = 9
    REDUCESCATTER = 10
    REDUCESCATTERV = 11
    ALLTOALL = 12
    ALLTOALLV = 13
    SCAN = 14
    EXSCAN = 15


REDUCING = frozenset({Kind.REDUCE, Kind.ALLREDUCE, Kind.REDUCESCATTER, Kind.REDUCESCATTERV, Kind.SCAN, Kind.EXSCAN})


def table(ranks: int, components: int, counts: Sequence[int], offsets: Sequence[int] | None = None) -> array[int]:
    """A count and an offset for each rank, converted to elements of the sidecar's type."""
    if len(counts) != ranks or (offsets is not None and len(offsets) != ranks):
        given = f"{len(counts)} counts" + ("" if offsets is None else f" and {len(offsets)} offsets")
        raise invalid(f"There are {given}, but the communicator has {ranks} ranks.")
    entries = array("q")
    end = 0
    for rank, count in enumerate(counts):
        offset = end if offsets is None else offsets[rank]
        end = offset + count
        if count < 0 or offset < 0 or end >= (1 << 62) // components:
            raise invalid(f"The block of rank {rank} cannot have count {count} and offset {offset}.")
        entries.extend((count * components, offset * components))
    return entries


class Memory(Protocol):
    address: int
    nbytes: int


def side(memory: Memory | None, blocks: array[int] | None = None) -> tuple[int, int, int]:
    """The fields of an input or an output. The caller keeps the table of blocks alive until it is submitted."""
    if memory is None:
        return 0, 0, 0
    return memory.address, memory.nbytes, 0 if blocks is None else blocks.buffer_info()[0]


def transfer(kind: int, code: int, memory: Memory, peer: int, tag: int, flags: int = 0) -> tuple[int, ...]:
    """The fields of a send, receive, put or get."""
    source, target = (memory, None) if kind in (SEND, PUT) else (None, memory)
    return (kind, 0, code, 0, peer, tag, flags, 0, *side(source), *side(target))
