"""Does through Slurm's client of PMI-2 what an MPI library does as it starts, and prints what world.c prints."""

import ctypes

MAX_VALUE = 1024
pmi = ctypes.CDLL("libpmi2.so.0")


def check(result: int) -> None:
    if result != 0:
        raise SystemExit(f"PMI-2 has returned {result}")


spawned, size, rank, application, found, length = (ctypes.c_int() for _ in range(6))
check(pmi.PMI2_Init(ctypes.byref(spawned), ctypes.byref(size), ctypes.byref(rank), ctypes.byref(application)))
job = ctypes.create_string_buffer(MAX_VALUE)
check(pmi.PMI2_Job_GetId(job, MAX_VALUE))

# A semicolon ends a field on the wire, so it must survive its escape.
check(pmi.PMI2_KVS_Put(b"address-%d" % rank.value, b"%d;end" % rank.value))
check(pmi.PMI2_Info_PutNodeAttr(b"here-%d" % rank.value, b"yes"))
check(pmi.PMI2_KVS_Fence())

value = ctypes.create_string_buffer(MAX_VALUE)
total = 0
neighbours = 0
for other in range(size.value):
    check(pmi.PMI2_KVS_Get(job, other, b"address-%d" % other, value, MAX_VALUE, ctypes.byref(length)))
    total += int(value.value.removesuffix(b";end"))
    check(pmi.PMI2_Info_GetNodeAttr(b"here-%d" % other, value, MAX_VALUE, ctypes.byref(found), 0))
    neighbours += found.value

print(f"rank {rank.value} of {size.value}: sum {total}, {neighbours} on this node")
check(pmi.PMI2_Finalize())
