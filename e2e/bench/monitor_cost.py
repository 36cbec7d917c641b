"""The CPU time of a rank's monitor thread over the wall time of a DDP loop on Gloo.

The thread holds the GIL for no longer than it runs, so this bounds its cost. Timing steps could not resolve so little.
"""

import sys
import threading
import time

import torch
import torch.distributed as dist

SECONDS = 20
TARGET = 0.005

dist.init_process_group("gloo")
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(512, 512))
(monitor,) = sys._current_frames().keys() - {thread.ident for thread in threading.enumerate()}
clock = time.pthread_getcpuclockid(monitor)

started, used_before, steps = time.monotonic(), time.clock_gettime(clock), 0
finished = torch.zeros(1)
while not finished:
    model(torch.ones(64, 512)).sum().backward()
    steps += 1
    finished.fill_(time.monotonic() - started > SECONDS)
    dist.all_reduce(finished)
share = (time.clock_gettime(clock) - used_before) / (time.monotonic() - started)
print(f"rank {dist.get_rank()}: {steps} steps, and the monitor took {share:.2%} of their time")
dist.destroy_process_group()
raise SystemExit(share > TARGET)
