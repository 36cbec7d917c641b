// Each thread's last error message.
#pragma once

#include "commjob.h"

// Sets the message, and evaluates to the code.
#define FAIL(code, ...) (error_set(__VA_ARGS__), (code))
#define INVALID(...) FAIL(COMMJOB_INVALID_ARGUMENT, __VA_ARGS__)
#define NO_MEMORY() FAIL(COMMJOB_OUT_OF_MEMORY, "This process is out of memory.")
#define NULL_ARGUMENT(what) INVALID("The pointer to %s is NULL.", what)

// Returns from the calling function unless the result is COMMJOB_OK.
#define TRY(result)                                                                                                    \
    do {                                                                                                               \
        int tried = (result);                                                                                          \
        if (tried != COMMJOB_OK) {                                                                                     \
            return tried;                                                                                              \
        }                                                                                                              \
    } while (0)

void error_set(const char *pattern, ...) __attribute__((format(printf, 1, 2)));

// A newer sidecar may send a code that this library does not know, which becomes COMMJOB_ABORTED.
int error_from_sidecar(int sent);
