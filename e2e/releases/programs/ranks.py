"""Checks collectives, messages and a put, then prints where its package and library came from.

It uses only the API of 0.1.0.
"""

from pathlib import Path

import numpy as np

import commjob

world = commjob.world()
rank, size = world.rank, world.size
following, previous = (rank + 1) % size, (rank - 1) % size

# Ordinary buffers travel with the call up to 64 KiB, and slice by slice beyond that.
for count in 3, 100_000:
    base = np.arange(count, dtype="int32")

    arena = commjob.empty(count, "int32")
    world.allreduce(base + rank, arena)
    assert np.array_equal(arena, size * base + sum(range(size))), "allreduce"

    shared = base + rank
    world.start.broadcast(shared, root=1).wait()
    assert np.array_equal(shared, base + 1), "broadcast"

    gathered = np.full((size, count), -1, "int32")
    world.allgather(base + rank, gathered)
    assert np.array_equal(gathered, [base + other for other in range(size)]), "allgather"

    received = np.full(count, -1, "int32")
    send = world.start.send(base + rank, following, tag=7)
    status = world.receive(received, tag=7)
    send.wait()
    assert np.array_equal(received, base + previous), "receive"
    assert (status.source, status.tag) == (previous, 7), status

    table = commjob.empty(count + 1, "int32")
    table[:] = -1
    with world.expose(table) as region:
        handles = np.empty(size, "int64")
        world.allgather(np.array(region.handle), handles)
        with world.attach(handles[following]) as remote:
            remote.put(base + rank, 1)
        world.barrier()
        assert np.array_equal(table, np.append(-1, base + previous)), "put"

world.barrier()
maps = Path("/proc/self/maps").read_text().splitlines()
libraries = {line[line.index("/") :] for line in maps if "/libcommjob.so" in line}
print(f"rank {rank} passed with {commjob.__file__} and {', '.join(libraries)}")
