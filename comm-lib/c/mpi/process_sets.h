// Makes MPI groups of the job's process sets, such as commjob://role/worker.
//
// The MPI cannot do it: PMI has no process sets, and Open MPI 5.0 overruns a buffer with any that PMIx gives it.
#pragma once

#include "functions.h"

// Runs MPI_Group_from_session_pset.
int process_sets_make_group(const struct invocation *call);
