"""A rank's connection to its sidecar."""

from __future__ import annotations

import atexit
import ctypes
import importlib
import math
import operator
import os
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from commjob import _native
from commjob._cluster import Cluster, describe
from commjob._communicator import Communicator
from commjob._errors import Error, Reason, int32, invalid
from commjob._group import Group
from commjob._link import Link

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

_open: set[Session] = set()


def _closed() -> Error:
    return Error(Reason.CLOSED, "The session has been closed.")


def _when_collected(subject: object, action: Callable[..., object], *arguments: object) -> None:
    """Never at exit, when the subject may still be in use."""
    weakref.finalize(subject, action, *arguments).atexit = False  # type: ignore[misc]


class _Attachment:
    """Closing the library's session unmaps its memory, so that waits for the last array."""

    def __init__(self, handle: int) -> None:
        self.handle = handle
        _when_collected(self, _native.library().commjob_close, handle)


def _free(address: int, _: _Attachment) -> None:
    _native.library().commjob_free(address)


class Session:
    """Owns communicators and arena memory. A process may have several, and use each from any thread.

    It attaches as the rank that the environment names, or as the given rank of the job, which must be of this pod.
    """

    __module__ = "commjob"

    def __init__(self, rank: int | None = None) -> None:
        library = _native.library()
        handle = ctypes.c_uint64()
        if rank is None:
            _native.check(library.commjob_open(handle))
        else:
            _native.check(library.commjob_open_rank(int32(rank, "rank"), handle))
        self._attachment: _Attachment | None = _Attachment(handle.value)
        job = ctypes.POINTER(_native.Job)()
        _native.check(library.commjob_describe(handle, job))
        self._cluster = describe(job.contents)
        self._process_sets = tuple(map(_native.text, job.contents.process_sets[: job.contents.process_set_count]))
        self._link = Link(handle.value)
        self._world: Communicator | None = None
        self._world_lock = threading.Lock()
        _open.add(self)

    @property
    def rank(self) -> int:
        return self._cluster.rank

    @property
    def size(self) -> int:
        return self._cluster.size

    @property
    def closed(self) -> bool:
        return self._attachment is None

    def cluster(self) -> Cluster:
        return self._cluster

    def world(self) -> Communicator:
        """The communicator of all ranks. The first call makes it, with the tag "world"."""
        with self._world_lock:
            if self._world is None:
                self._world = self.communicator(self.process_set("mpi://WORLD"), "world")
            return self._world

    def process_sets(self) -> tuple[str, ...]:
        """The names that process_set knows."""
        return self._process_sets

    def process_set(self, name: str) -> Group:
        """The group called mpi://WORLD, mpi://SELF, commjob://pod, commjob://node or commjob://role/NAME."""
        members = _native.Members()
        encoded = _native.c_string(name, "name")
        _native.check(self._link.library.commjob_process_set(self._attached().handle, encoded, members))
        return Group(members.take())

    def communicator(self, group: Group, tag: str) -> Communicator:
        """Makes a communicator, without waiting for anyone. Only the group's members take part.

        Each member's first with this group and tag (at most 255 bytes) meets the others' first, and so on.
        """
        handle = ctypes.c_uint64()
        members, encoded = _native.Members.of(group.job_ranks), _native.c_string(tag, "tag")
        _native.check(self._link.library.commjob_comm_create(self._attached().handle, members, encoded, handle))
        return Communicator(self._link, handle.value, group, self.rank)

    def allocate(self, nbytes: int) -> memoryview:
        """Zeroed bytes in this rank's arena, which calls never copy. They are freed with their last reference."""
        if not 0 <= nbytes < 1 << 62:
            raise invalid(f"A buffer cannot have {nbytes} bytes.")
        attachment = self._attached()
        address = ctypes.c_void_p()
        _native.check(self._link.library.commjob_alloc(attachment.handle, nbytes, address))
        memory = (ctypes.c_ubyte * nbytes).from_address(address.value or 0)
        _when_collected(memory, _free, address.value, attachment)
        return memoryview(memory).cast("B") if nbytes else memoryview(bytearray())

    def empty(self, shape: int | Sequence[int], dtype: DTypeLike = "float32") -> NDArray[Any]:
        """A NumPy array on such memory."""
        numpy = importlib.import_module("numpy")
        lengths = [operator.index(length) for length in numpy.atleast_1d(shape).tolist()]
        element = numpy.dtype(dtype)
        if element.hasobject or min(lengths, default=0) < 0:
            raise invalid(f"The arena cannot hold an array of shape {shape} and dtype {element}.")
        memory = self.allocate(math.prod(lengths) * element.itemsize)
        array: NDArray[Any] = numpy.ndarray(lengths, element, memory)
        return array

    def close(self) -> None:
        """Closes its communicators, without waiting for other ranks. Its arrays stay valid until they are dropped."""
        attachment, self._attachment = self._attachment, None
        if self in _open:
            _open.discard(self)
            self._link.close(_closed())
            del attachment
            self._link.completer.join()

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _attached(self) -> _Attachment:
        attachment = self._attachment
        if attachment is None:
            raise _closed()
        return attachment


@atexit.register
def _close_all() -> None:
    for session in _open.copy():
        session.close()


os.register_at_fork(after_in_child=_open.clear)
