"""Runs a communicator's calls on packed tensors."""

from __future__ import annotations

import datetime as dt
from collections.abc import Sequence
from typing import Any

from commjob import _operations
from commjob._communicator import Communicator, timeout_ms
from commjob._errors import Error, Reason, int32, invalid
from commjob._native import SIGNAL_CHECK_MS, Message
from commjob._operations import COLLECTIVE, RECEIVE, SEND, Kind, side, transfer
from commjob._request import Request, status_of
from commjob.torch._tensors import Packed, element_of, op_code
from commjob.torch._work import with_timeout_hint

_UNSET = dt.timedelta(0)
_MIN_REAP_THRESHOLD = 64


class TensorCalls:
    def __init__(self, communicator: Communicator) -> None:
        self.communicator = communicator
        self._dispatcher = communicator._dispatcher
        self._handle = communicator._handle
        self._started: list[Request] = []
        self._reap_threshold = _MIN_REAP_THRESHOLD

    def collective(
        self,
        kind: Kind,
        source: Packed | None,
        target: Packed | None,
        options: Any,
        *,
        root: int = 0,
        source_counts: Sequence[int] | None = None,
        target_counts: Sequence[int] | None = None,
    ) -> list[Request]:
        """Returns no request if the options ask for a blocking call, which has less overhead."""
        typed = source or target
        code = op = 0
        source_table = target_table = None
        if typed is not None:
            if target is not None and target.dtype is not typed.dtype:
                raise invalid(f"The input holds {typed.dtype} but the output {target.dtype}.")
            _, code, components, _ = element_of(typed.dtype)
            if kind in _operations.REDUCING:
                op = op_code(options.reduceOp, typed.dtype)
            if source_counts is not None:
                source_table = _operations.table(self.communicator.size, components, source_counts)
            if target_counts is not None:
                target_table = _operations.table(self.communicator.size, components, target_counts)
        blocking = not getattr(options, "asyncOp", True)
        timeout = options.timeout
        head = (COLLECTIVE, kind, code, op, root, 0, 0, timeout_ms(timeout.total_seconds()) if timeout > _UNSET else 0)
        sides = side(source, source_table) + side(target, target_table)
        operation = _operations.pack(self._handle, SIGNAL_CHECK_MS if blocking else 0, 1, *head, *sides)
        if blocking:
            try:
                self._dispatcher.run(operation)
            except Error as error:
                raise with_timeout_hint(error) from None
            if target is not None:
                target.copy_back()
            return []
        request = self._dispatcher.start(operation, (source, target), target.copy_back if target else None)
        self._started.append(request)
        if len(self._started) >= self._reap_threshold:
            self.pending_collectives()
        return [request]

    def send(self, source: Packed, peer: int, tag: int) -> Request:
        return self._dispatcher.start(self._message(SEND, source, peer, tag), source, None)

    def receive(self, target: Packed, peer: int, tag: int) -> Request:
        element = element_of(target.dtype)
        received = Message()

        def finish() -> None:
            # PyTorch has no way to tell its caller the count, so a shorter message would pass unseen.
            message = status_of(received, element)
            if message.size != target.memory.numel():
                raise Error(
                    Reason.MISMATCH,
                    f"Rank {message.source} of the group sent {message.size} elements with tag {message.tag}, "
                    f"but the tensor that receives them has {target.memory.numel()}.",
                )
            target.copy_back()

        request = self._dispatcher.start(self._message(RECEIVE, target, peer, tag), target, finish, received)
        request._received = element
        return request

    def pending_collectives(self) -> list[Request]:
        self._started = [request for request in self._started if not request._completed]
        self._reap_threshold = max(_MIN_REAP_THRESHOLD, 2 * len(self._started))
        return self._started.copy()

    def _message(self, kind: int, packed: Packed, peer: int, tag: int) -> bytes:
        if tag < 0:
            raise invalid(f"A tag cannot be {tag}.")
        fields = transfer(kind, element_of(packed.dtype).code, packed, int32(peer, "rank"), int32(tag, "tag"))
        return _operations.pack(self._handle, 0, 1, *fields)
