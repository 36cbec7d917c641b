// One process that the launcher starts, with the process group that it leads.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "options.h"
#include "stream.h"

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
int rank_start(struct rank *rank, const struct options *options, const struct run_command *run, int index);

// Signals the process alone, as a container runtime does.
void rank_signal(const struct rank *rank, int signal_number);

void rank_signal_group(struct rank *rank, int signal_number);

// Whether the process has exited, and so has every other in its group.
bool rank_is_gone(struct rank *rank);
