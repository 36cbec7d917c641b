"""Point-to-point, requests, futures and signals."""

import concurrent.futures
import gc
import signal
import threading
import weakref

import numpy as np
import pytest
from checks import eventually, fails
from numpy.testing import assert_array_equal

import commjob
from commjob import Communicator, Status

LARGE = 300_000
TIMEOUT_SECONDS = 120


@pytest.mark.parametrize("count", [0, 5, LARGE])
def test_a_ring_of_send_receives(comm: Communicator, count: int) -> None:
    before, after = (comm.rank - 1) % 3, (comm.rank + 1) % 3
    output = np.full(2 * count + 4, -1)[::2]
    status = comm.send_receive(np.full(count, comm.rank), after, output, send_tag=7)
    assert status == Status(before, 7, "int64", count)
    assert_array_equal(output, [before] * count + [-1, -1])


def test_probes_and_any_source(comm: Communicator) -> None:
    assert comm.try_probe(tag=99) is None
    if comm.rank > 0:
        comm.send(np.full(comm.rank, 1.5), 0, tag=comm.rank)
        return
    assert comm.probe(2) == comm.try_probe(tag=2) == Status(2, 2, "float64", 2)
    assert {comm.receive(np.empty(9)) for _ in range(2)} == {Status(rank, rank, "float64", rank) for rank in (1, 2)}


def test_a_long_message_is_an_error_and_does_not_overrun(comm: Communicator) -> None:
    comm.start.send(b"too long", comm.rank)
    room = bytearray(8)
    with fails("TRUNCATED"):
        comm.receive(memoryview(room)[:4])
    assert room[4:] == bytes(4)


def test_waits_and_cancel(comm: Communicator) -> None:
    first, second = (comm.start.receive(bytearray(1), tag=tag) for tag in (1, 2))
    assert not first.test()
    assert not first.wait(0.01)
    assert commjob.wait_any([first, second], 0.01) is None
    comm.send(b"x", comm.rank, tag=2)
    assert commjob.wait_any([first, second]) == commjob.wait_any([first, second]) == 1
    assert not commjob.wait_all([second, first], 0.01)
    assert (first.cancel(), second.cancel()) == (True, False)
    with fails("CANCELLED"):
        commjob.wait_all([second, first])
    assert second.status() == Status(comm.rank, 2, "uint8", 1)


def test_dropped_requests_complete_and_are_freed(comm: Communicator) -> None:
    first = np.arange(LARGE)
    watched = weakref.ref(first)
    comm.start.send(first, (comm.rank + 1) % 3)
    del first
    gc.collect()
    comm.barrier()
    comm.receive(output := np.empty(LARGE, "int64"))
    assert_array_equal(output, np.arange(LARGE))
    comm.barrier()
    for _ in range(300):
        comm.start.send(b"x", comm.rank)
        comm.receive(bytearray(1), comm.rank)
    assert watched() is None


def test_a_call_progresses_without_a_wait(comm: Communicator) -> None:
    request = comm.start.allreduce(data := np.ones(LARGE))
    eventually(lambda: data.min() == 3)
    request.wait()


def test_a_callback_may_wait_for_another_future(comm: Communicator) -> None:
    data = np.ones(LARGE)[::2]
    done = concurrent.futures.Future()
    trigger = comm.start.receive(bytearray(1), comm.rank)
    trigger.future().add_done_callback(
        lambda _: done.set_result(comm.start.allreduce(data).future().result(TIMEOUT_SECONDS))
    )
    comm.send(b"x", comm.rank)
    assert done.result(TIMEOUT_SECONDS).test()
    assert (data == 3).all()


def test_a_future_carries_the_error(comm: Communicator) -> None:
    with fails("MISMATCH"):
        comm.start.allreduce(np.ones(comm.rank + 1)).future().result(TIMEOUT_SECONDS)


def test_threads_run_while_one_waits(comm: Communicator) -> None:
    def work(own: Communicator, count: int) -> None:
        for step in range(30):
            own.allreduce(data := np.full(count, step))
            assert (data == 3 * step).all()

    with concurrent.futures.ThreadPoolExecutor(5) as pool:
        blocked = pool.submit(comm.receive, bytearray(1), comm.rank)
        for job in [pool.submit(work, comm.duplicate(), count) for count in (1, 100, 9000, 40_000)]:
            job.result(TIMEOUT_SECONDS)
        comm.send(b"x", comm.rank)
        assert blocked.result(TIMEOUT_SECONDS).size == 1


@pytest.mark.parametrize("count", [1, LARGE])
def test_ctrl_c_ends_a_wait_and_frees_its_buffer(comm: Communicator, count: int) -> None:
    abandoned = np.zeros(count)

    def interrupted_receive() -> None:
        threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
        comm.receive(abandoned, comm.rank)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        interrupted_receive()
    signal.signal(signal.SIGINT, before)
    comm.send_receive(np.ones(count), comm.rank, output := np.zeros(count), comm.rank)
    assert output.all()
    assert not abandoned.any()
