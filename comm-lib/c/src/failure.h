// The text of each thread's last error.
#pragma once

// Notes why a function fails, and returns the code.
#define FAIL(code, ...) (failure_note(__VA_ARGS__), (code))
#define INVALID(...) FAIL(COMMJOB_INVALID_ARGUMENT, __VA_ARGS__)
#define NO_MEMORY() FAIL(COMMJOB_OUT_OF_MEMORY, "This process is out of memory.")
#define MISSING(what) INVALID("The pointer to %s is NULL.", what)

// Returns from the calling function unless the result is COMMJOB_OK.
#define TRY(result)                                                                                                    \
    do {                                                                                                               \
        int tried = (result);                                                                                          \
        if (tried != COMMJOB_OK) {                                                                                     \
            return tried;                                                                                              \
        }                                                                                                              \
    } while (0)

void failure_note(const char *pattern, ...) __attribute__((format(printf, 1, 2)));

// The code for one that the sidecar sent, which may be newer than this library.
int failure_code(int sent);
