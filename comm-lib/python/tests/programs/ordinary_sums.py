"""Ranks add up ordinary memory themselves, and the sidecar adds up arenas. Both must give the same bits."""

import numpy as np

import commjob

MIB = 1 << 20


def awkward(rank: int, count: int, dtype: str) -> np.ndarray:
    """Sums that depend on their order, subnormal numbers, infinities, and NaNs with a sign."""
    random = np.random.default_rng(rank)
    values = (random.standard_normal(count) * 10.0 ** random.integers(-44, 6, count)).astype(dtype)
    values[random.integers(0, count, 30)] = [np.inf, -np.inf, -np.nan] * 10
    return values


def from_arena(comm: commjob.Communicator, values: np.ndarray, op: str) -> bytes:
    shared = commjob.empty(len(values), values.dtype)
    shared[:] = values
    comm.allreduce(shared, op=op)
    return shared.tobytes()


def compare(comm: commjob.Communicator, size: int, dtype: str, op: str) -> None:
    values = awkward(comm.rank, size // np.dtype(dtype).itemsize + 3, dtype)
    expected = from_arena(comm, values, op)
    unaligned = np.zeros(len(values) + 1, dtype)[1:]
    comm.allreduce(values, unaligned, op=op)
    assert unaligned.tobytes() == expected, (size, dtype, op)
    comm.allreduce(values, op=op)
    assert values.tobytes() == expected, (size, dtype, op)


def compare_with_full_staging(comm: commjob.Communicator) -> None:
    values = awkward(comm.rank, MIB // 4, "float32")
    expected = from_arena(comm, values, "sum")
    others = [comm.duplicate() for _ in range(10)]
    results = [values.copy() for _ in others]
    commjob.wait_all([other.start.allreduce(result) for other, result in zip(others, results)])
    assert all(result.tobytes() == expected for result in results)


session = commjob.session()
for communicator in commjob.world(), session.communicator(session.process_set("commjob://pod"), "pod"):
    for size in 100_000, 300_000, 9 * MIB:
        compare(communicator, size, "float32", "sum")
        compare(communicator, size, "float64", "avg")
    compare_with_full_staging(communicator)
print("the same bits")
