"""Exits with every kind of call still in flight."""

import atexit
import sys
import threading

import torch
import torch.distributed as dist

import commjob

dist.init_process_group("commjob")
world = commjob.world()
kept = commjob.empty(1000)
atexit.register(kept.sum)


def keep_busy() -> None:
    alone = commjob.session().communicator(commjob.Group([world.rank]), "busy")
    try:
        while True:
            alone.allreduce(bytearray(1 << 20), op="or")
            kept[:] = 1
    except commjob.Error:
        pass


threading.Thread(target=keep_busy, daemon=True).start()
world.start.receive(kept).future()
dist.irecv(torch.zeros(1_000_000), tag=1).get_future().then(lambda done: done.wait())
dist.barrier()
dist.all_reduce(torch.zeros(4_000_000), async_op=True).get_future()
print("leaving")
sys.exit(0)
