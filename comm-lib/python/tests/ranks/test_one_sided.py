"""Each rank exposes a region, and transfers to and from the next rank's."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pytest
from checks import fails
from numpy.testing import assert_array_equal

import commjob
from commjob import Communicator

SIZE = 200_003


class Ring(NamedTuple):
    own: np.ndarray
    region: commjob.Region
    remote: commjob.RemoteRegion


@pytest.fixture
def ring(comm: Communicator) -> Iterator[Ring]:
    own = commjob.empty(SIZE, "int32")
    with comm.expose(own) as region:
        comm.allgather(np.array(region.handle), handles := np.empty(3, "int64"))
        with comm.attach(handles[(comm.rank + 1) % 3]) as remote:
            yield Ring(own, region, remote)
        comm.barrier()


def test_put_flush_get(comm: Communicator, ring: Ring) -> None:
    assert (ring.remote.owner, ring.remote.dtype, ring.remote.size) == ((comm.rank + 1) % 3, "int32", SIZE)
    data = np.arange(SIZE - 1, dtype="int32")
    request = ring.remote.start.put(data + comm.rank, 1)
    ring.remote.flush()
    assert request.test()
    ring.remote.get(few := np.zeros(6, "int32")[::2], 5)
    assert_array_equal(few, data[4:7] + comm.rank)
    comm.barrier()
    assert_array_equal(ring.own, [0, *(data + (comm.rank - 1) % 3)])


def test_a_flush_completes_a_strided_get(ring: Ring) -> None:
    ring.remote.start.get(spaced := np.ones(6, "int32")[::2])
    ring.remote.flush()
    assert not spaced.any()


def test_batches_with_a_notification(comm: Communicator, ring: Ring) -> None:
    pieces = [(0, 0, 1), (2, 3, 2)]
    ring.remote.put(np.array([1, 2, 3, 4], "int32"), 10, pieces=pieces, notify=0)
    assert comm.receive(bytearray(), tag=0).source == (comm.rank - 1) % 3
    assert ring.own[10:16].tolist() == [1, 0, 0, 3, 4, 0]
    ring.remote.start.get(back := np.full(4, -1, "int32"), 10, pieces=pieces).wait()
    assert back.tolist() == [1, -1, 3, 4]


def test_a_bad_transfer_writes_nothing(comm: Communicator, ring: Ring) -> None:
    two = np.ones(2, "int32")
    with fails("INVALID_ARGUMENT", "arena"):
        comm.expose(two)
    with fails("INVALID_ARGUMENT", "contiguous"):
        comm.expose(ring.own[::2])
    with fails("INVALID_ARGUMENT", "float32"):
        ring.remote.put(np.ones(2, "float32"))
    with fails("INVALID_ARGUMENT", "64 bits"):
        ring.remote.put(two, 1 << 64)
    with fails("INVALID_ARGUMENT", "2048 pieces"):
        ring.remote.put(two, pieces=[(0, 0, 1)] * 2049)
    ring.remote.start.put(two, SIZE - 1)
    with fails("INVALID_ARGUMENT"):
        ring.remote.flush()
    comm.barrier()
    ring.region.close()
    comm.barrier()
    with fails("CLOSED", "revoked"):
        ring.remote.put(two)
    comm.barrier()
    assert not ring.own.any()
