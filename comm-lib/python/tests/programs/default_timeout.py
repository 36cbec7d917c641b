"""One rank, whose receives nobody answers. The job's timeout is short."""

import datetime as dt

import torch
import torch.distributed as dist

import commjob

THIRTY_MINUTES = dt.timedelta(minutes=30)

dist.init_process_group("commjob", timeout=THIRTY_MINUTES)
groups = [dist.group.WORLD, dist.new_group(timeout=THIRTY_MINUTES), dist.new_group()]
*explicit, default = [dist.irecv(torch.zeros(1), group=group) for group in groups]
try:
    default.wait()
except commjob.Error as error:
    # The oldest call times out first, so the others would have failed by now.
    if error.reason is commjob.Reason.TIMEOUT and not any(work.is_completed() for work in explicit):
        print("only the default timed out")
