"""Bad input raises an exception that names the cause."""

from collections.abc import Callable

import numpy as np
import pytest
from checks import fails

import commjob
from commjob import Communicator

DATA = np.zeros(6, "float32")
REFUSED: dict[str, Callable[[Communicator], object]] = {
    "bytes of 3 bytes, is read-only": lambda comm: comm.allreduce(b"abc"),
    "ndarray of 24 bytes, is read-only": lambda comm: comm.receive(np.broadcast_to(DATA, 6)),
    "must be an array or another buffer, not list": lambda comm: comm.allreduce([1, 2]),
    "output must be an array or another buffer, not NoneType": lambda comm: comm.allgather(DATA, None),
    "dtype object": lambda comm: comm.broadcast(np.array([None])),
    "no reduction 'mean'; there are sum, ": lambda comm: comm.allreduce(DATA, op="mean"),
    "xor makes no sense for float32": lambda comm: comm.allreduce(DATA, op="xor"),
    "max is not supported for complex64": lambda comm: comm.allreduce(np.zeros(1, "complex64"), op="max"),
    "min is not supported for uint32": lambda comm: comm.allreduce(np.zeros(1, "uint32"), op="min"),
    "sum is not supported for the format '>f'": lambda comm: comm.allreduce(np.zeros(1, ">f4")),
    "input holds float32 but the output int32": lambda comm: comm.allreduce(DATA, np.zeros(6, "int32")),
    "output must be 3 times as long": lambda comm: comm.allgather(DATA, np.zeros(7, "float32")),
    "overlap": lambda comm: comm.allreduce(DATA[:4], DATA[2:]),
    "send-receive overlap": lambda comm: comm.send_receive(DATA[:4], 0, DATA[2:]),
    "root 3 is out of range": lambda comm: comm.broadcast(DATA, root=3),
    "Rank 5 is out of range": lambda comm: comm.send_receive(b"", 5, DATA),
    "32 bits": lambda comm: comm.send(DATA, 0, tag=1 << 32),
    "2 counts, but the communicator has 3": lambda comm: comm.allgather(b"", bytearray(), counts=[0, 0]),
    "rank 1 cannot have count -1": lambda comm: comm.allgather(b"", bytearray(), counts=[0, -1, 0]),
    "timeout must be positive": lambda comm: comm.set_timeout(0),
    "no request": lambda _: commjob.wait_any([]),
    "shape -1": lambda _: commjob.empty(-1),
    "is not of this pod": lambda _: commjob.Session(7),
    "at most 255 bytes": lambda comm: commjob.session().communicator(comm.group, "x" * 256),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refused_call_has_no_effect(comm: Communicator, cause: str) -> None:
    with fails("INVALID_ARGUMENT", cause):
        REFUSED[cause](comm)
    comm.allreduce(ones := np.ones(1))
    assert ones == 3


@pytest.mark.parametrize("count", [4, 400_000])
def test_ranks_that_differ_in_length(comm: Communicator, count: int) -> None:
    with fails("MISMATCH", f"{count + 1}"):
        comm.allreduce(np.zeros(count + (comm.rank == 2)))


def test_a_rank_that_never_calls(comm: Communicator) -> None:
    comm.set_timeout(0.3)
    if comm.rank != 2:
        with fails("TIMEOUT", "rank"):
            comm.barrier()
