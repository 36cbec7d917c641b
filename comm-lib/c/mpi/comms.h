// What the library knows of each of the program's communicators. An MPI attribute holds it, and so frees it in time.
#pragma once

#include "offload.h"

// The same in every record, so that ranks can wait in MPI_Init for one that has no record yet.
#define COMM_WORLD_ID UINT64_C(1)

struct comm {
    word handle;
    int rank;
    int size;
    bool is_inter;
    int peer_count;   // The size of the remote group, if there is one.
    int *world_ranks; // Of the peers; negative for a process of another world. NULL if not known.

    uint64_t id; // The same at all members, and 0 for an inter-communicator.
    int slot;    // In the record.
    int64_t collectives;
    char name[RANK_RECORD_GROUP_NAME_BYTES];

    struct offload offload;
    struct comm *next;
};

// Call these after MPI's first initialization, and before its last finalization.
void comms_open(void);
void comms_close(void);

// Returns NULL for MPI_COMM_NULL.
struct comm *comms_find(word handle);

// Notes a communicator that the parent's last collective has made.
void comms_add_child(const struct comm *parent, word handle);

void comms_rename(struct comm *comm, const char *name);

// Counts a collective, and returns its sequence number.
int64_t comms_enter_collective(struct comm *comm);

// Negative if it is not known.
static inline int comms_world_rank(const struct comm *comm, int rank) {
    return comm->world_ranks != NULL && rank >= 0 && rank < comm->peer_count ? comm->world_ranks[rank] : -1;
}
