"""Reads the dumps of one of PyTorch's flight recorders: NCCL's, or Gloo's.

A dump of the counters takes microseconds, and shows whether a group has a call in flight. A dump of the entries takes
tens of milliseconds, and shows which call that is.
"""

from __future__ import annotations

import dataclasses
import json
import math
import re
import time
from collections.abc import Callable, Sequence
from typing import Any

from commjob import _record
from commjob._record import Call

# Of these, every member has the same input.
_EQUAL_INPUTS = re.compile(r"all_?reduce|broadcast|reduce|_all_gather_base|_reduce_scatter_base")
_MESSAGE = re.compile(r"(send|recv) \d+(?:->|<-)(\d+)")
_ITEM_BYTES = {"Double": 8, "Long": 8, "ComplexFloat": 8, "ComplexDouble": 16, "Float": 4, "Int": 4}
_ITEM_BYTES |= {"Half": 2, "BFloat16": 2, "Short": 2}
_FIRST_NAMING_PAUSE_NS = 200_000_000


@dataclasses.dataclass
class Group:
    """A process group's part in one library."""

    id: int
    label: str
    ranks: Sequence[int]
    entered: int = 0


@dataclasses.dataclass
class _Counters:
    enqueued: int = 0
    completed: int = 0
    # Since when it has had a call in flight, and has completed none.
    waiting_since_ns: int = 0
    group: Group | None = None


class FlightRecorder:
    def __init__(self, library: str, dump: Callable[[bool, bool], bytes]) -> None:
        self._library = library
        self._dump = dump
        # By PyTorch's name for each, which all ranks share.
        self.groups: dict[str, Group] = {}
        self.finished: list[Call] = []
        self._pending: list[Call] = []
        # By an id that only this process knows. The entries link the two.
        self._counters: dict[str, _Counters] = {}
        self._last_dump = b""
        self._entries_are_current = True
        self._next_naming_ns = 0
        self._naming_pause_ns = _FIRST_NAMING_PAUSE_NS

    def sample(self) -> bool:
        """Reads the counters, and returns whether they have changed."""
        dump = self._dump(False, False)
        if dump == self._last_dump:
            return False
        self._last_dump = dump
        self._entries_are_current = False
        now = time.monotonic_ns()
        self._read_counters(json.loads(dump), now)
        if now >= self._next_naming_ns and any(it.group is None for it in self._counters.values()):
            self._naming_pause_ns *= 2
            self._next_naming_ns = now + self._naming_pause_ns
            self.refresh()
        return True

    def refresh(self) -> None:
        """Reads the entries, unless nothing has happened since the last time."""
        if self._entries_are_current:
            return
        self._entries_are_current = True
        dump = json.loads(self._dump(True, False))
        self._read_counters(dump, time.monotonic_ns())
        entries = dump.get("entries", [])
        batches_done = {_batch_of(it) for it in entries if _is_done(it) and _name_of(it) == "coalesced"}
        self.finished, self._pending = [], []
        clock_offset = time.time_ns() - time.monotonic_ns()
        for entry in entries:
            counters = self._counters.setdefault(str(entry["pg_id"]), _Counters())
            counters.group = counters.group or self.groups.get(entry["process_group"][0])
            if counters.group is not None:
                self._add(entry, counters, counters.group, clock_offset, done=_batch_of(entry) in batches_done)
        # Gloo's threads may finish out of order, and its counters then differ although no call is left.
        waiting = {call.group for call in self._pending}
        for counters in self._counters.values():
            if counters.group is not None and counters.group.id not in waiting:
                counters.waiting_since_ns = 0

    def is_waiting(self) -> bool:
        return any(counters.waiting_since_ns for counters in self._counters.values())

    def pending(self) -> list[Call]:
        if self._entries_are_current:
            return self._pending
        return [
            Call(
                f"a call of {self._library}", _record.KIND_OTHER, it.group.id if it.group else 0, 0, it.waiting_since_ns
            )
            for it in self._counters.values()
            if it.waiting_since_ns
        ]

    def _read_counters(self, dump: Any, now: int) -> None:
        for local_id, status in dump.get("pg_status", {}).items():
            counters = self._counters.setdefault(local_id, _Counters())
            enqueued, completed = int(status["last_enqueued_collective"]), int(status["last_completed_collective"])
            if (enqueued, completed) == (counters.enqueued, counters.completed):
                continue
            # NCCL's messages have numbers of their own, so the counters may also go down.
            if enqueued == completed:
                counters.waiting_since_ns = 0
            elif completed != counters.completed or not counters.waiting_since_ns:
                counters.waiting_since_ns = now
            if counters.group is not None:
                counters.group.entered += max(0, enqueued - counters.enqueued)
            counters.enqueued, counters.completed = enqueued, completed

    def _add(self, entry: Any, counters: _Counters, group: Group, clock_offset: int, *, done: bool) -> None:
        name, sequence = _name_of(entry), entry["collective_seq_id"]
        group.entered = sequence
        start = entry["time_created_ns"] - clock_offset
        call = Call(f"{self._library}:{name}", _record.KIND_COLLECTIVE, group.id, sequence, start)
        if message := _MESSAGE.fullmatch(name):
            kind = _record.KIND_SEND if message[1] == "send" else _record.KIND_RECEIVE
            peer = group.ranks[int(message[2])] if int(message[2]) < len(group.ranks) else None
            call = Call(f"{self._library}:{message[1]}", kind, group.id, 0, start, peer=peer)
        elif entry.get("is_p2p"):
            return  # it only closes a batch of messages
        elif _EQUAL_INPUTS.fullmatch(name):
            call = call._replace(nbytes=_input_bytes(entry))
        if done or _is_done(entry):
            end = entry.get("time_discovered_completed_ns")
            self.finished.append(call._replace(end_ns=end - clock_offset if end else start))
        else:
            # The CPU enqueues NCCL's calls long before their turn.
            self._pending.append(call._replace(start_ns=max(start, counters.waiting_since_ns)))


def _name_of(entry: Any) -> str:
    return str(entry["profiling_name"]).partition(":")[2]


def _is_done(entry: Any) -> bool:
    return bool(entry.get("retired")) or entry.get("state") == "completed"


def _batch_of(entry: Any) -> tuple[object, ...]:
    """The messages of a batch have no state of their own, but share their numbers with the entry that closes it."""
    return entry["pg_id"], entry["collective_seq_id"], entry.get("p2p_seq_id"), entry.get("is_p2p")


def _input_bytes(entry: Any) -> int:
    pairs = zip(entry.get("input_sizes", []), entry.get("input_dtypes", []))
    return sum(math.prod(shape) * _ITEM_BYTES.get(dtype, 1) for shape, dtype in pairs)
