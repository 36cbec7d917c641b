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

from commjob import _monitor, _native
from commjob._cluster import Cluster, describe
from commjob._communicator import Communicator
from commjob._dispatcher import Dispatcher
from commjob._errors import Error, Reason, int32, invalid
from commjob._group import Group

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

_open: set[Session] = set()


def _closed() -> Error:
    return Error(Reason.CLOSED, "The session has been closed.")


def _when_collected(subject: object, action: Callable[..., object], *arguments: object) -> None:
    """The action does not run at exit, when the subject may still be in use."""
    weakref.finalize(subject, action, *arguments).atexit = False  # type: ignore[misc]


class _NativeSession:
    """Closing libcommjob's session unmaps the arena, so it is closed only when the last array has been collected."""

    def __init__(self, handle: int) -> None:
        self.handle = handle
        _when_collected(self, _native.library().commjob_close, handle)


def _free(address: int, _: _NativeSession) -> None:
    _native.library().commjob_free(address)


class Session:
    """Owns communicators and arena memory. A process may have several, and use each from any thread.

    It connects as the rank that the environment names, or as the given job rank, which must belong to this pod.
    """

    __module__ = "commjob"

    def __init__(self, rank: int | None = None) -> None:
        library = _native.library()
        handle = ctypes.c_uint64()
        if rank is None:
            _native.check(library.commjob_open(handle))
        else:
            _native.check(library.commjob_open_rank(int32(rank, "rank"), handle))
        self._native_session: _NativeSession | None = _NativeSession(handle.value)
        job = ctypes.POINTER(_native.Job)()
        _native.check(library.commjob_describe(handle, job))
        self._cluster = describe(job.contents)
        self._process_sets = tuple(map(_native.text, job.contents.process_sets[: job.contents.process_set_count]))
        self._dispatcher = Dispatcher(handle.value)
        self._world: Communicator | None = None
        self._world_lock = threading.Lock()
        _open.add(self)
        monitor = _monitor.start(self.rank)
        if monitor is not None:
            monitor.say("joined")

    @property
    def rank(self) -> int:
        return self._cluster.rank

    @property
    def size(self) -> int:
        return self._cluster.size

    @property
    def closed(self) -> bool:
        return self._native_session is None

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
        _native.check(self._dispatcher.library.commjob_process_set(self._require_open().handle, encoded, members))
        return Group(members.take())

    def communicator(self, group: Group, tag: str) -> Communicator:
        """Makes a communicator, without waiting for anyone. Only the group's members take part.

        Members' calls with the same group and tag (at most 255 bytes) are matched in the order they were made.
        """
        handle = ctypes.c_uint64()
        members, encoded = _native.Members.of(group.job_ranks), _native.c_string(tag, "tag")
        _native.check(
            self._dispatcher.library.commjob_comm_create(self._require_open().handle, members, encoded, handle)
        )
        return Communicator(self._dispatcher, handle.value, group, self.rank)

    def allocate(self, nbytes: int) -> memoryview:
        """Zeroed bytes in this rank's arena, which calls never copy. They are freed with their last reference."""
        if not 0 <= nbytes < 1 << 62:
            raise invalid(f"A buffer cannot have {nbytes} bytes.")
        native = self._require_open()
        address = ctypes.c_void_p()
        _native.check(self._dispatcher.library.commjob_alloc(native.handle, nbytes, address))
        memory = (ctypes.c_ubyte * nbytes).from_address(address.value or 0)
        _when_collected(memory, _free, address.value, native)
        return memoryview(memory).cast("B") if nbytes else memoryview(bytearray())

    def empty(self, shape: int | Sequence[int], dtype: DTypeLike = "float32") -> NDArray[Any]:
        """A NumPy array in this rank's arena; see allocate."""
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
        native, self._native_session = self._native_session, None
        if self in _open:
            _open.discard(self)
            self._dispatcher.close(_closed())
            del native
            self._dispatcher.completer.join()

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _require_open(self) -> _NativeSession:
        native = self._native_session
        if native is None:
            raise _closed()
        return native


@atexit.register
def _close_all() -> None:
    for session in _open.copy():
        session.close()


os.register_at_fork(after_in_child=_open.clear)
