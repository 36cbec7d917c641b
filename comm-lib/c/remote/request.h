// The agent's command line, which is ssh's: [OPTION...] [USER@]HOST [OPTION...] WORD...
#pragma once

#include <stdbool.h>

struct request {
    const char *host; // or NULL
    char *command;    // the words, joined by spaces; empty if there are none
    bool no_input;    // -n
    char unsupported; // an option that cannot be honoured, or 0
};

// Options about keys, ports, users and terminals mean nothing here, and are skipped.
struct request request_parse(char **argv);
