// What the environment asks of the library. The launcher sets the first; users may set the others.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct settings {
    bool collectives;  // COMMJOB_MPI_COLLECTIVES
    bool record_calls; // COMMJOB_MPI_RECORD
    int64_t min_bytes; // COMMJOB_MPI_MIN_BYTES, or -1
};

extern struct settings settings;

// Ends the process if a value is invalid.
void settings_read(void);
