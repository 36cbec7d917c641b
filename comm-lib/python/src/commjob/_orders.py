"""Packs calls for commjob_binding_run(). The codes are those of io.commjob.channel."""

from __future__ import annotations

import enum
import struct
from array import array
from collections.abc import Sequence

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

_HEAD = "Qii"  # communicator, patience in ms, orders
_ORDER = "6iqq6q"  # type, kind, element, op, peer, tag, flags, time-out in ms; address, bytes and table, in and out
_REGION = "3q"  # region or attachment, address and number of pieces
_NO_REGION = "24x"

pack = struct.Struct(_HEAD + _ORDER + _NO_REGION).pack
pack_pair = struct.Struct(_HEAD + 2 * (_ORDER + _NO_REGION)).pack
pack_one_sided = struct.Struct(_HEAD + _ORDER + _REGION).pack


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


def table(ranks: int, parts: int, counts: Sequence[int], offsets: Sequence[int] | None = None) -> array[int]:
    """A count and an offset for each rank, where one element of the caller's is so many parts on the wire."""
    if len(counts) != ranks or (offsets is not None and len(offsets) != ranks):
        given = f"{len(counts)} counts" + ("" if offsets is None else f" and {len(offsets)} offsets")
        raise invalid(f"There are {given}, but the communicator has {ranks} ranks.")
    entries = array("q")
    end = 0
    for rank, count in enumerate(counts):
        offset = end if offsets is None else offsets[rank]
        end = offset + count
        if count < 0 or offset < 0 or end >= (1 << 62) // parts:
            raise invalid(f"The block of rank {rank} cannot have count {count} and offset {offset}.")
        entries.extend((count * parts, offset * parts))
    return entries


def address(entries: array[int] | None) -> int:
    return 0 if entries is None else entries.buffer_info()[0]
