"""Finds the address and element type of anything that has the buffer protocol."""

from __future__ import annotations

import ctypes
import functools
import re
from ctypes import POINTER, c_char, c_int, c_ssize_t, c_void_p, py_object
from typing import Any

from commjob._elements import Element, element
from commjob._errors import invalid

# collections.abc.Buffer needs Python 3.12.
Buffer = Any

_FAMILIES = {
    **dict.fromkeys("bhilqn", "int"),
    **dict.fromkeys("BHILQNc", "uint"),
    **dict.fromkeys("efdg", "float"),
    **dict.fromkeys(("Zf", "Zd", "Zg", "F", "D"), "complex"),
}
_ANY_LAYOUT = 0x11C  # PyBUF_FULL_RO


class _PyBuffer(ctypes.Structure):
    """Py_buffer, which is part of the stable ABI."""

    _fields_ = (("address", c_void_p), ("rest", c_void_p * 9))


def _python_function(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *arguments)((name, ctypes.pythonapi))


@functools.cache
def _buffer_api() -> tuple[Any, Any, Any]:
    return (
        _python_function("PyObject_GetBuffer", c_int, py_object, POINTER(_PyBuffer), c_int),
        _python_function("PyBuffer_Release", None, POINTER(_PyBuffer)),
        _python_function("PyBuffer_FromContiguous", c_int, POINTER(_PyBuffer), c_void_p, c_ssize_t, c_char),
    )


def _address(view: memoryview) -> int:
    if not view.nbytes:
        return 0
    if not view.readonly:
        return ctypes.addressof(c_char.from_buffer(view))
    get, release, _ = _buffer_api()
    export = _PyBuffer()
    get(view, export, _ANY_LAYOUT)
    address: int = export.address
    release(export)
    return address


def _unpack(packed: memoryview, view: memoryview) -> None:
    get, release, from_contiguous = _buffer_api()
    export = _PyBuffer()
    get(view, export, _ANY_LAYOUT)
    try:
        from_contiguous(export, _address(packed), packed.nbytes, b"C")
    finally:
        release(export)


@functools.cache
def _element_of(code: str, size: int) -> Element:
    if "O" in re.sub(":[^:]*:", "", code):
        raise invalid("A buffer of Python objects (dtype object) cannot be sent to another process: pickle them first.")
    plain = code.lstrip("@=<")
    if plain in _FAMILIES:
        return element(f"{_FAMILIES[plain]}{8 * size}", size)
    return element("bool" if plain == "?" else f"the format {code!r}", size)


def _is_array(buffer: Buffer) -> bool:
    return hasattr(buffer, "__array_function__")


def _view(buffer: Buffer, role: str) -> tuple[Buffer, memoryview, Element]:
    try:
        view = memoryview(buffer)
    except (TypeError, ValueError):
        if not _is_array(buffer):
            hint = " For a tensor, give tensor.numpy()." if hasattr(buffer, "numpy") else ""
            raise invalid(
                f"The {role} must be an array or another buffer, not {type(buffer).__name__}.{hint}"
            ) from None
        # NumPy exports no dates, and no dtype from another package, such as bfloat16.
        dtype = buffer.dtype
        if dtype.hasobject:
            raise invalid(f"The {role} has dtype {dtype}, which cannot be sent to another process.") from None
        raw = buffer.view(f"V{dtype.itemsize}")
        return raw, memoryview(raw), element(dtype.name, dtype.itemsize)
    return buffer, view, _element_of(view.format, view.itemsize)


class Operand:
    """A buffer as contiguous bytes in C order. While it exists, the buffer cannot be freed or resized."""

    __slots__ = ("_buffer", "_copy", "_view", "address", "element", "nbytes")

    def __init__(self, buffer: Buffer, *, written: bool) -> None:
        self._buffer, view, self.element = _view(buffer, "output" if written else "input")
        if written and view.readonly:
            raise invalid(f"The output, a {type(buffer).__name__} of {view.nbytes} bytes, is read-only.")
        self._view = view
        self._copy = None
        if not view.c_contiguous:
            self._copy = view = memoryview(self._buffer.copy("C") if _is_array(buffer) else bytearray(view))
        self.address = _address(view)
        self.nbytes = view.nbytes

    @property
    def is_copy(self) -> bool:
        return self._copy is not None

    @property
    def count(self) -> int:
        """In elements of the type that the sidecar sees."""
        return self.nbytes // self._view.itemsize * self.element.components if self.nbytes else 0

    def copy_back(self) -> None:
        """Updates a non-contiguous output from its copy, once the call has succeeded."""
        if self._copy is None:
            return
        if _is_array(self._buffer):
            self._buffer[...] = self._copy.obj
        else:
            _unpack(self._copy, self._view)
