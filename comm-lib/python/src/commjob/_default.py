"""The default session, which opens on first use and lasts until the process exits."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from commjob._cluster import Cluster
from commjob._communicator import Communicator
from commjob._errors import invalid
from commjob._session import Session

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray


class _Default:
    def __init__(self) -> None:
        self.rank: int | None = None
        self.forget()

    def forget(self) -> None:
        self.lock = threading.Lock()
        self.session: Session | None = None


_default = _Default()
os.register_at_fork(after_in_child=_default.forget)


def session_as(rank: int | None) -> Session:
    """PyTorch may know the rank where the environment does not, as in a child of mp.spawn."""
    with _default.lock:
        if _default.session is None or _default.session.closed:
            _default.session = Session(_default.rank if rank is None else rank)
        if rank is not None:
            if rank != _default.session.rank:
                raise invalid(f"This process is rank {_default.session.rank} of the job, so it cannot be rank {rank}.")
            _default.rank = rank
        return _default.session


def session() -> Session:
    """The process's default session, opened on first use."""
    return session_as(None)


def world() -> Communicator:
    """The default session's communicator of all ranks."""
    return session().world()


def empty(shape: int | Sequence[int], dtype: DTypeLike = "float32") -> NDArray[Any]:
    """A NumPy array in this rank's arena, which calls never copy."""
    return session().empty(shape, dtype)


def cluster() -> Cluster:
    """This rank's place in the job, and every pod's role, node, address and ranks."""
    current = _default.session
    if current is not None:
        return current.cluster()
    # Closed at once: a worker process that exited with a session open would be reported as a lost rank.
    with Session(_default.rank) as temporary:
        return temporary.cluster()
