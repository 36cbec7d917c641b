#pragma once

#include <stdbool.h>

enum { MAX_RANKS = 256 };

#define DEFAULT_FLAG "--default="
#define CHECK_FLAG "--check="

// The command line, which LauncherConfig.java writes.
struct options {
    const char *directory;
    const char *master_name;     // the host name of rank 0's pod
    const char *termination_log; // or NULL
    int first_rank;
    int ranks;
    bool per_pod;         // one process, which starts the ranks itself
    bool once;            // launch Once, which implies per_pod: only the first pod runs the command
    bool first_pod;       // with launch Once
    bool mpi_collectives; // an MPI program's collectives go through the sidecar
    bool local;           // under commjob run
    bool checking;        // the command is the node check
    bool prefix;          // from COMMJOB_PREFIX_OUTPUT
    char **check;         // the node check's command, which may have no word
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
