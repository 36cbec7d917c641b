"""Every collective against NumPy, on each kind of buffer."""

from __future__ import annotations

import array
import ctypes
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import commjob
from commjob import Communicator

RANKS = range(3)
INTEGERS = ["int8", "uint8", "int16", "int32", "int64"]
FLOATS = ["float16", "float32", "float64"]
UFUNCS = {"sum": np.add, "product": np.multiply, "min": np.minimum, "max": np.maximum}
UFUNCS |= {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}

Place = Callable[[np.ndarray], np.ndarray]


def values(rank: int, count: int, dtype: Any = "float32") -> np.ndarray:
    return np.random.default_rng(rank).integers(0, 7, count).astype(dtype)


def placed(room: np.ndarray, content: np.ndarray) -> np.ndarray:
    room[...] = content
    return room


PLACES = {
    "ordinary": np.array,
    "arena": lambda content: placed(commjob.empty(len(content) + 3, content.dtype)[3:], content),
    "strided": lambda content: placed(np.empty(2 * len(content), content.dtype)[::-2], content),
}


class Waiting:
    """The async calls, each waited for."""

    def __init__(self, comm: Communicator) -> None:
        self.start = comm.start

    def __getattr__(self, name: str) -> Callable[..., bool]:
        return lambda *arguments, **options: getattr(self.start, name)(*arguments, **options).wait()


@pytest.fixture(params=["blocking", "async"])
def calls(request: pytest.FixtureRequest, comm: Communicator) -> Any:
    return comm if request.param == "blocking" else Waiting(comm)


@pytest.mark.parametrize("count", [0, 1, 100_003])
@pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)
def test_equal_blocks(comm: Communicator, calls: Any, place: Place, count: int) -> None:
    rank = comm.rank
    ones = [values(member, count) for member in RANKS]
    alls = [values(member, 3 * count) for member in RANKS]
    own_block = slice(rank * count, (rank + 1) * count)
    untouched = np.full(count, -1, "float32")

    def result(name: str, source: np.ndarray, length: int, **options: Any) -> np.ndarray:
        given, output = place(source), place(np.full(length, -1, "float32"))
        getattr(calls, name)(given, output, **options)
        assert_array_equal(given, source)
        return output

    calls.barrier()
    assert_array_equal(result("allreduce", ones[rank], count), sum(ones))
    assert_array_equal(result("reduce", ones[rank], count, root=2), sum(ones) if rank == 2 else untouched)
    assert_array_equal(result("scan", ones[rank], count), sum(ones[: rank + 1]))
    assert_array_equal(result("exclusive_scan", ones[rank], count), sum(ones[:rank]) if rank else untouched)
    assert_array_equal(result("allgather", ones[rank], 3 * count), np.concatenate(ones))
    gathered = result("gather", ones[rank], 3 * count, root=1)
    assert_array_equal(gathered, np.concatenate(ones if rank == 1 else [untouched] * 3))
    assert_array_equal(result("scatter", alls[rank], count, root=2), alls[2][own_block])
    assert_array_equal(result("reduce_scatter", alls[rank], count), sum(alls)[own_block])
    assert_array_equal(result("alltoall", alls[rank], 3 * count), np.concatenate([it[own_block] for it in alls]))

    calls.broadcast(buffer := place(ones[rank]), root=1)
    assert_array_equal(buffer, ones[1])
    calls.allreduce(buffer := place(ones[rank]), op="max")
    assert_array_equal(buffer, np.max(ones, axis=0))
    buffer = place(alls[rank])
    calls.allgather(buffer[own_block], buffer)
    assert_array_equal(buffer, np.concatenate([alls[it][it * count : (it + 1) * count] for it in RANKS]))


@pytest.mark.parametrize("dtype", ["int32", "complex128"])
@pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)
def test_listed_blocks_keep_their_gaps(comm: Communicator, calls: Any, place: Place, dtype: str) -> None:
    rank = comm.rank
    blocks = {"counts": [2, 0, 3], "offsets": [6, 0, 1]}
    parts = [np.array(part, dtype) for part in ([1, 2], [], [3, 4, 5])]
    whole, blank = np.array([-1, 3, 4, 5, -1, -1, 1, 2, -1], dtype), np.full(9, -1, dtype)

    calls.allgather(place(parts[rank]), output := place(blank), **blocks)
    assert_array_equal(output, whole)
    calls.gather(place(parts[rank]), output := place(blank), root=1, **blocks)
    assert_array_equal(output, whole if rank == 1 else blank)
    calls.scatter(place(whole) if rank == 2 else None, output := place(0 * parts[rank]), root=2, **blocks)
    assert_array_equal(output, parts[rank])
    calls.reduce_scatter(place(whole), output := place(0 * parts[rank]), **blocks)
    assert_array_equal(output, 3 * parts[rank])

    sent = np.repeat([10 * rank + peer for peer in RANKS], [1, 2, 3]).astype(dtype)
    output = place(np.zeros(3 * (rank + 1), dtype))
    calls.alltoall(place(sent), output, input_counts=[1, 2, 3], output_counts=[rank + 1] * 3)
    assert_array_equal(output, np.repeat([10 * peer + rank for peer in RANKS], rank + 1))


def test_each_dtype_with_each_of_its_reductions(comm: Communicator) -> None:
    families = [
        (INTEGERS, list(UFUNCS)),
        (FLOATS, ["sum", "product", "min", "max"]),
        (["bool"], ["min", "max", "and", "or", "xor"]),
        (["uint16", "uint32", "uint64"], ["sum", "product", "and", "or", "xor"]),
        (["complex64", "complex128"], ["sum"]),
    ]
    for dtype, op in [(dtype, op) for dtypes, ops in families for dtype in dtypes for op in ops]:
        scale = 1 - 2j if "complex" in dtype else 1 if dtype in FLOATS else 5461
        inputs = [(values(rank, 37, "int64") * scale).astype(dtype) for rank in RANKS]
        comm.allreduce(inputs[comm.rank], output := np.empty(37, dtype), op=op)
        assert_array_equal(output, functools.reduce(UFUNCS[op], inputs), f"{op} of {dtype}")
    comm.allreduce(mean := np.array(3.0 * comm.rank), op="avg")
    assert mean == 3


@pytest.mark.parametrize("dtype", ["U3", "datetime64[s]", ">i4", "longdouble", [("Oh", "u1"), ("b", "f8")]], ids=str)
def test_other_dtypes_are_moved(comm: Communicator, dtype: Any) -> None:
    output = np.zeros(30, dtype)[::2]
    comm.allgather(values(comm.rank, 5, "int64").astype(dtype), output)
    assert_array_equal(output, np.concatenate([values(rank, 5, "int64").astype(dtype) for rank in RANKS]))


def test_ranks_may_differ_in_memory_order(comm: Communicator) -> None:
    matrix = np.arange(12.0).reshape(3, 4)
    comm.allreduce(own := np.array(matrix, order="F" if comm.rank == 1 else "C"))
    assert_array_equal(own, 3 * matrix)


def test_buffers_that_are_not_arrays(comm: Communicator) -> None:
    comm.allgather(b"%d!" % comm.rank, text := bytearray(6))
    assert text == b"0!1!2!"
    comm.allreduce(numbers := array.array("d", [comm.rank, 1]))
    assert numbers.tolist() == [3, 3]
    comm.allreduce(native := (ctypes.c_int32 * 2)(comm.rank, 2))
    assert list(native) == [3, 6]
    comm.allreduce(memoryview(spaced := bytearray([1, 2, 3, 4]))[::2])
    assert list(spaced) == [3, 2, 9, 4]


def test_an_array_larger_than_the_arena(comm: Communicator, calls: Any) -> None:
    count = 5_000_011
    calls.allreduce(data := np.arange(count, dtype="int32") + comm.rank)
    assert_array_equal(data, 3 * np.arange(count) + 3)
