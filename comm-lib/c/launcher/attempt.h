// The processes of one attempt, from their start until the last of them and of their children is gone.
#ifndef COMMJOB_LAUNCHER_ATTEMPT_H
#define COMMJOB_LAUNCHER_ATTEMPT_H

#include <stdbool.h>
#include <stdint.h>

#include "link.h"
#include "options.h"
#include "rank.h"

struct attempt {
    const struct options *options;
    struct link *link;
    bool active;
    int grace_ms;
    int64_t term_at_ms; // 0 until a stop is asked for
    int64_t kill_at_ms; // 0 until SIGTERM is sent
    int exit_code;      // of the first process that failed, as a shell counts it
    char *failure;      // its termination message, or NULL
    int count;
    struct rank ranks[MAX_RANKS];
};

void attempt_start(struct attempt *attempt, int number, const char *master_address, int grace_ms);

// Has the ranks sent SIGTERM after the delay, unless that comes sooner anyway.
void attempt_stop_after(struct attempt *attempt, int delay_ms);

// Sends the signal now, once, and SIGKILL when the grace period is over.
void attempt_terminate(struct attempt *attempt, int signal_number, int grace_ms);

void attempt_signal(struct attempt *attempt, int signal_number);

// Reaps, reports and sends the signals that are due. Returns the time until it must be called again, or -1.
int attempt_advance(struct attempt *attempt);

#endif
