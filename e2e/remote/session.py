"""Prints the rank that mpirun gave this process, and the rank of its CommJob session."""

import array
import os
import sys

import commjob

given = os.environ.get("OMPI_COMM_WORLD_RANK") or os.environ["PMI_RANK"]
with commjob.Session() as session:
    total = array.array("q", [session.rank])
    session.world().allreduce(total)
    sys.stdout.write(f"MPI rank {given} has session {session.rank} of {session.size}: sum {total[0]}\n")
