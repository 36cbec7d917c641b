"""Checks collectives through mpi4py, which loads MPI privately and prefers the functions with large counts."""

from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
rank, size = world.Get_rank(), world.Get_size()

total = array("d", [rank + 1] * 1000)
world.Allreduce(MPI.IN_PLACE, total)
assert set(total) == {size * (size + 1) / 2}

own = array("i", [rank] * (rank + 1))
counts = list(range(1, size + 1))
expected = array("i", [other for other in range(size) for _ in range(other + 1)])
gathered = array("i", [-1] * len(expected))
world.Allgatherv(own, (gathered, counts))
assert gathered == expected

# These two are always passed on, to an MPI that may have only int counts.
gathered = array("i", [-1] * len(expected))
world.Igatherv(own, (gathered, counts) if rank == 0 else None).Wait()
assert rank != 0 or gathered == expected
assert world.sendrecv(rank, (rank + 1) % size) == (rank - 1) % size

pair = MPI.INT.Create_contiguous(2).Commit()
shared = array("i", [rank, rank])
world.Bcast((shared, 1, pair), root=1)
assert shared == array("i", [1, 1])
assert world.allgather({"rank": rank}) == [{"rank": other} for other in range(size)]
print(f"rank {rank} of {size} passed\n", end="")
