"""Sessions, groups, arena memory and fork()."""

import gc
import os
import pickle
import sys
import threading
from pathlib import Path

import numpy as np
from checks import eventually, fails

import commjob
from commjob import Communicator, Group


def test_the_package_does_not_import_torch() -> None:
    assert "torch" not in sys.modules


def test_cluster() -> None:
    cluster = commjob.cluster()
    assert (cluster.rank, cluster.local_rank) == (int(os.environ["RANK"]), int(os.environ["LOCAL_RANK"]))
    assert (cluster.size, cluster.attempt) == (3, 0)
    assert cluster.roles == {"pair": [0, 1], "single": [2]}
    assert list(cluster.nodes.values()) == [[0, 1, 2]]
    assert [cluster.pod_of(rank).name for rank in range(3)] == ["test-pair-0", "test-pair-0", "test-single-0"]
    assert cluster.rank in cluster.pod.ranks
    assert cluster.pod.address.startswith("127.")


def test_process_sets() -> None:
    session = commjob.session()
    assert {name: list(session.process_set(name)) for name in session.process_sets()} == {
        "mpi://WORLD": [0, 1, 2],
        "mpi://SELF": [session.rank],
        "commjob://pod": [0, 1] if session.rank < 2 else [2],
        "commjob://node": [0, 1, 2],
        "commjob://role/pair": [0, 1],
        "commjob://role/single": [2],
    }
    with fails("INVALID_ARGUMENT", 'no process set "nope"; this job has mpi://WORLD, .*role/single'):
        session.process_set("nope")


def test_group_algebra() -> None:
    a, b = Group([4, 1, 3]), Group([3, 0, 4])
    assert (a.union(b), a.intersection(b), a.difference(b)) == (Group([4, 1, 3, 0]), Group([4, 3]), Group([1]))
    assert (a.include([2, 0]), a.exclude([0])) == (Group([3, 4]), Group([1, 3]))
    assert (a.rank_of(3), a.rank_of(0)) == (2, None)
    with fails("INVALID_ARGUMENT", "twice"):
        a.include([0, 0])
    with fails("INVALID_ARGUMENT", "out of range"):
        a.include([-1])


def test_a_communicator_involves_only_its_members() -> None:
    with commjob.Session() as session:
        if session.rank != 1:
            ends = session.communicator(Group([2, 0]), "ends")
            ends.allgather(np.array([session.rank]), order := np.zeros(2, "int64"))
            assert order.tolist() == [2, 0]


def test_split(comm: Communicator) -> None:
    with comm.split(comm.rank % 2, -comm.rank) as half:
        assert half.group == Group([1] if comm.rank == 1 else [2, 0])
        half.allreduce(total := np.array(comm.rank))
        assert total == sum(half.group)


def test_arena_memory_is_freed_with_its_last_view() -> None:
    for _ in range(4):
        view = commjob.empty((10, 1 << 20), "uint8")[3]
        with fails("OUT_OF_MEMORY", "raise sharedMemory"):
            commjob.empty(10 << 20, "uint8")
        del view
    assert (commjob.empty(()).shape, commjob.empty((0, 2)).shape) == ((), (0, 2))


def test_closing_cancels_calls_and_keeps_arrays_valid() -> None:
    session = commjob.Session()
    alone = session.communicator(session.process_set("mpi://SELF"), "alone")
    kept = session.empty(1000)
    kept[:] = 7
    future = alone.start.receive(kept).future()
    session.close()
    assert future.exception(120).reason is commjob.Reason.CANCELLED
    assert not commjob.empty(1000).any()
    assert (kept == 7).all()
    with fails("CLOSED"):
        alone.barrier()
    with fails("CLOSED"):
        session.empty(1)


def test_sessions_leave_nothing_behind() -> None:
    def cycle() -> None:
        with commjob.Session() as session:
            alone = session.communicator(session.process_set("mpi://SELF"), "cycle")
            alone.start.allreduce(np.ones(20_000), session.empty(20_000, "float64")).future().result(120)

    def resources() -> tuple[int, int, int]:
        mappings = Path("/proc/self/maps").read_text().count("/attempt-")
        return len(os.listdir("/proc/self/fd")), mappings, len(os.listdir("/proc/self/task"))

    eventually(lambda: threading.active_count() == 1)
    gc.collect()
    before = resources()
    for _ in range(30):
        cycle()
    assert resources()[:2] == before[:2]
    eventually(lambda: resources()[2] <= before[2])


def test_a_forked_child_is_refused_and_does_no_harm(comm: Communicator) -> None:
    data = commjob.empty(4)
    data[:] = 1
    pending = comm.start.receive(bytearray(1), comm.rank)
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            comm.allreduce(data)
        except commjob.Error as error:
            del data
            os.write(writer, pickle.dumps((error, commjob.cluster().rank)))
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, "rb") as answer:
        error, rank = pickle.load(answer)
    os.waitpid(child, 0)
    assert (error.reason, rank) == (commjob.Reason.CLOSED, comm.rank)
    assert "after fork()" in str(error)
    comm.send(b"x", comm.rank)
    pending.wait()
    comm.allreduce(data)
    assert (data == 3).all()
