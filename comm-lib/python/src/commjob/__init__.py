"""Collectives and messages between the ranks of a CommJob, on NumPy arrays and any other buffer.

gradients = commjob.empty(1_000_000, "float32")
commjob.world().allreduce(gradients, op="avg")
"""

import sys as _sys

from commjob._calls import ANY_SOURCE, ANY_TAG, Calls
from commjob._cluster import Cluster, Pod
from commjob._communicator import Communicator
from commjob._default import cluster, empty, session, world
from commjob._elements import Op
from commjob._errors import Error, Reason
from commjob._group import Group
from commjob._one_sided import Region, RemoteRegion, Transfers
from commjob._request import Request, Status, wait_all, wait_any
from commjob._session import Session

__all__ = [
    "ANY_SOURCE",
    "ANY_TAG",
    "Calls",
    "Cluster",
    "Communicator",
    "Error",
    "Group",
    "Op",
    "Pod",
    "Reason",
    "Region",
    "RemoteRegion",
    "Request",
    "Session",
    "Status",
    "Transfers",
    "cluster",
    "empty",
    "session",
    "wait_all",
    "wait_any",
    "world",
]

# Registers the backend with a PyTorch that is already loaded and did not run the torch.backends entry point.
if "torch.distributed" in _sys.modules:
    __import__("commjob.torch")
