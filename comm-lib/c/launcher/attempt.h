// The processes of one attempt, from their start until they and all their children have exited.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "options.h"
#include "rank.h"
#include "sidecar.h"

struct attempt {
    const struct options *options;
    struct sidecar *sidecar;
    bool active;
    bool has_run;
    int grace_ms;
    int64_t term_at_ms; // 0 until a stop is asked for
    int64_t kill_at_ms; // 0 until SIGTERM is sent
    int exit_code;      // of the first process that failed, in the shell's convention
    char *failure;      // its termination message, or NULL
    int count;
    struct rank ranks[MAX_RANKS];
};

void attempt_start(struct attempt *attempt, const struct run_command *run);

// Schedules SIGTERM for the ranks after the delay, unless it is already due sooner.
void attempt_stop_after(struct attempt *attempt, int delay_ms);

// Sends the ranks the signal now, once. What a rank leaves behind gets SIGTERM, and all get SIGKILL when the grace
// period is over.
void attempt_terminate(struct attempt *attempt, int signal_number, int grace_ms);

void attempt_signal(struct attempt *attempt, int signal_number);

// Reaps, reports and sends the signals that are due. Returns the time until it must be called again, or -1.
int attempt_advance(struct attempt *attempt);
