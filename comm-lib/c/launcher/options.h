#pragma once

#include <stdbool.h>

enum { MAX_RANKS = 256 };

#define DEFAULT_FLAG "--default="

// The command line, which LauncherConfig.java writes.
struct options {
    const char *directory;
    const char *master_name;     // pod 0's host name
    const char *termination_log; // or NULL
    int first_rank;
    int ranks;
    bool per_pod; // one process, which starts the ranks itself
    bool local;   // under commjob run
    bool prefix;  // from COMMJOB_PREFIX_OUTPUT
    char **command;
};

// Exits with a usage message if the command line is wrong.
struct options options_parse(int argc, char **argv);

// What the sidecar says of the attempt that is to start.
struct run_command {
    int attempt;
    const char *master_address;
    int grace_ms;
};
