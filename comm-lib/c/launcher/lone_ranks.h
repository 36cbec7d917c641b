// With launch PerPod the command starts the ranks. An MPI program that it starts without mpirun is a world of one rank.
#pragma once

#include "options.h"

// Prints a warning if the command names an MPI program, and nothing that starts one.
void lone_ranks_warn(const struct options *options);
