"""The options of a collective, from whichever of PyTorch's overloads was called."""

from __future__ import annotations

import datetime as dt
from typing import Any

from torch.distributed import ReduceOp


class Options:
    """The fields that PyTorch's option classes share."""

    def __init__(self, *, blocking: bool = False, timeout: dt.timedelta = dt.timedelta(0)) -> None:
        self.asyncOp = not blocking
        self.timeout = timeout
        self.reduceOp = ReduceOp(ReduceOp.SUM)
        self.rootRank = 0


def options_of(rest: tuple[Any, ...], named: dict[str, Any]) -> Any:
    """After the tensors come either options, or some of a root, a reduction and a timeout."""
    if len(rest) == 1 and not named and hasattr(rest[0], "timeout"):
        return rest[0]
    if "opts" in named:
        return named["opts"]
    options = Options()
    for given in (*rest, *named.values()):
        if isinstance(given, ReduceOp.RedOpType):
            options.reduceOp = ReduceOp(given)
        elif isinstance(given, ReduceOp):
            options.reduceOp = given
        elif isinstance(given, dt.timedelta):
            options.timeout = given
        elif isinstance(given, int):
            options.rootRank = given
        elif given is not None:
            raise TypeError(f"A collective takes no {type(given).__name__} after its tensors.")
    return options
