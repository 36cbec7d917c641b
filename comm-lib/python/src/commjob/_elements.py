"""Maps the dtypes of NumPy and PyTorch to the sidecar's element types and reductions."""

from __future__ import annotations

import functools
from typing import Literal, NamedTuple

from commjob._errors import invalid

Op = Literal["sum", "product", "min", "max", "avg", "and", "or", "xor"]

# In the order of their codes.
OPS: tuple[Op, ...] = ("sum", "product", "min", "max", "avg", "and", "or", "xor")
TYPES = ("int8", "uint8", "int16", "int32", "int64", "bool", "float16", "bfloat16", "float32", "float64")

_ALL_OPS: dict[str, int] = {op: code for code, op in enumerate(OPS)}
_SIGNED = {"uint16": "int16", "uint32": "int32", "uint64": "int64"}
_REAL = {"complex32": "float16", "complex64": "float32", "complex128": "float64"}


class Element(NamedTuple):
    """A dtype. Each element is sent as `components` elements of the sidecar's type `code`: two for a complex one."""

    name: str
    code: int
    components: int
    ops: dict[str, int]

    def op_code(self, op: str) -> int:
        code = self.ops.get(op)
        if code is not None:
            return code
        if op not in OPS:
            raise invalid(f"There is no reduction {op!r}; there are {', '.join(OPS)}.")
        raise invalid(f"The reduction {op} is not supported for {self.name}.")


def _only(*ops: Op) -> dict[str, int]:
    return {op: _ALL_OPS[op] for op in ops}


@functools.cache
def element(name: str, size: int) -> Element:
    """A dtype that the sidecar lacks is reduced as another type where that gives the same bits, or sent as bytes."""
    if name in TYPES:
        return Element(name, TYPES.index(name), 1, _ALL_OPS)
    if name in _SIGNED:
        return Element(name, TYPES.index(_SIGNED[name]), 1, _only("sum", "product", "and", "or", "xor"))
    if name in _REAL:
        return Element(name, TYPES.index(_REAL[name]), 2, _only("sum", "avg"))
    return Element(name, TYPES.index("uint8"), max(1, size), {})
