// The CommJob communicator behind an MPI communicator, and the session that holds it.
#pragma once

#include "functions.h"
#include "selection.h"
#include "session/operation.h"

struct offload {
    enum { OFFLOAD_UNTRIED, OFFLOAD_OPEN, OFFLOAD_REFUSED } state;
    enum placement placement;
    commjob_comm comm;
    word mpi_comm;
    int rank;
};

// A collective on the MPI communicator. Afterwards it is open at all ranks, or refused at all.
void offload_open(struct offload *offload, word mpi_comm, int rank, int size, const char *name);

// Runs a collective in the sidecar, and keeps the MPI's own messages moving meanwhile. Returns a COMMJOB_ code.
int offload_run(const struct offload *offload, const struct operation *operation);

void offload_close(struct offload *offload);

// Closes the session, if one was opened.
void offload_shut_down(void);
