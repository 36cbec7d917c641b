"""Puts packed tensors on a communicator."""

from __future__ import annotations

import datetime as dt
from collections.abc import Sequence
from typing import Any

from commjob import _orders
from commjob._communicator import Communicator, timeout_ms
from commjob._errors import Error, int32, invalid
from commjob._native import PATIENCE_MS
from commjob._orders import Kind
from commjob._request import Request
from commjob.torch._tensors import Packed, element_of, op_code
from commjob.torch._work import with_remedy

_UNSET = dt.timedelta(0)
_FIRST_SWEEP_AT = 64


class Channel:
    def __init__(self, communicator: Communicator) -> None:
        self.communicator = communicator
        self._link = communicator._link
        self._handle = communicator._handle
        self._started: list[Request] = []
        self._sweep_at = _FIRST_SWEEP_AT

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
        """Returns no request if the options ask for a blocking call, which takes fewer steps."""
        typed = source or target
        code = op = source_table = target_table = 0
        if typed is not None:
            if target is not None and target.dtype is not typed.dtype:
                raise invalid(f"The input holds {typed.dtype} but the output {target.dtype}.")
            _, code, parts, _ = element_of(typed.dtype)
            if kind in _orders.REDUCING:
                op = op_code(options.reduceOp, typed.dtype)
            if source_counts is not None or target_counts is not None:
                size = self.communicator.size
                tables = [None if c is None else _orders.table(size, parts, c) for c in (source_counts, target_counts)]
                source_table, target_table = map(_orders.address, tables)
        blocking = not getattr(options, "asyncOp", True)
        timeout = options.timeout
        order = _orders.pack(
            self._handle,
            PATIENCE_MS if blocking else 0,
            1,
            _orders.COLLECTIVE,
            kind,
            code,
            op,
            root,
            0,
            0,
            timeout_ms(timeout.total_seconds()) if timeout > _UNSET else 0,
            source.address if source else 0,
            source.nbytes if source else 0,
            source_table,
            target.address if target else 0,
            target.nbytes if target else 0,
            target_table,
        )
        if blocking:
            try:
                self._link.run(order)
            except Error as error:
                raise with_remedy(error) from None
            if target is not None:
                target.copy_back()
            return []
        request = self._link.start(order, (source, target), target.copy_back if target else None)
        self._started.append(request)
        if len(self._started) >= self._sweep_at:
            self.unfinished_collectives()
        return [request]

    def send(self, source: Packed, peer: int, tag: int) -> Request:
        return self._link.start(self._message(_orders.SEND, source, peer, tag), source, None)

    def receive(self, target: Packed, peer: int, tag: int) -> Request:
        request = self._link.start(self._message(_orders.RECEIVE, target, peer, tag), target, target.copy_back)
        request._received = element_of(target.dtype)
        return request

    def unfinished_collectives(self) -> list[Request]:
        self._started = [request for request in self._started if not request._ended]
        self._sweep_at = max(_FIRST_SWEEP_AT, 2 * len(self._started))
        return self._started.copy()

    def _message(self, kind: int, packed: Packed, peer: int, tag: int) -> bytes:
        if tag < 0:
            raise invalid(f"A tag cannot be {tag}.")
        head = (kind, 0, element_of(packed.dtype).code, 0, int32(peer, "rank"), int32(tag, "tag"), 0, 0)
        fields = (packed.address, packed.nbytes, 0)
        return _orders.pack(
            self._handle, 0, 1, *head, *((*fields, 0, 0, 0) if kind == _orders.SEND else (0, 0, 0, *fields))
        )
