// One process that the launcher starts, with the process group that it leads.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "options.h"
#include "output.h"

struct rank {
    pid_t pid;
    bool exited;
    bool group_gone;
    bool reported;
    int status; // as from waitpid
    struct stream out;
    struct stream err;
};

// Returns 0, or the errno that kept the command from starting.
int rank_start(struct rank *rank, const struct options *options, int attempt, const char *master_address, int index);

void rank_signal(struct rank *rank, int signal_number);

// Whether the process has exited, and so has every other in its group.
bool rank_is_gone(struct rank *rank);

// Signals the launcher's children that are in no rank's group: orphans that had moved to a group of their own.
void rank_signal_orphans(const struct rank *ranks, int count, int signal_number);
