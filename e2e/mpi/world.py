"""Prints the same line as world.c."""

import sys

from mpi4py import MPI

world = MPI.COMM_WORLD
total = world.allreduce(world.rank)
node = world.Split_type(MPI.COMM_TYPE_SHARED)
sys.stdout.write(f"rank {world.rank} of {world.size}: sum {total}, {node.size} on this node\n")
