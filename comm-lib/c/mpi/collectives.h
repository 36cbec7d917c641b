// Runs a collective in the sidecar or in the image's MPI. Every rank of a correct program makes the same choice, since
// it depends on sizes in bytes and never on how a rank lays out its data.
#pragma once

#include "buffers.h"

// With buffers NULL, the call is passed on. Returns an MPI error code.
int collectives_run(const struct invocation *call, struct comm *comm, const struct buffers *buffers);
