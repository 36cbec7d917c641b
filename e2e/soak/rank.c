// rank TRIGGERS: repeats a self-checking allreduce until the folder holds a file "stop". It prints what ScriptedRank
// would, and obeys the same files. Once all ranks have summed the number in the file "probe", each attempt says so.
#define _GNU_SOURCE
#include <commjob.h>
#include <limits.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { STOP, PROBE, FIRST_VALUE };
enum { MAX_VALUES = 1 << 16, TIMEOUT_MS = 8000, PAUSE_MS = 20 };

static long rank;
static long attempt;

static long variable(const char *name) {
    const char *value = getenv(name);
    return value == NULL ? 0 : strtol(value, NULL, 10);
}

static long long epoch_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (now.tv_sec * 1000LL) + (now.tv_nsec / 1000000);
}

static void check(int result) {
    if (result != COMMJOB_OK) {
        dprintf(STDERR_FILENO, "rank %ld of attempt %ld failed at %lld: %s\n", rank, attempt, epoch_ms(),
                commjob_error_message());
        exit(EXIT_FAILURE);
    }
}

// Returns -1 if there is no such file.
static long read_trigger(const char *name) {
    FILE *file = fopen(name, "re");
    if (file == NULL) {
        return -1;
    }
    char text[32] = "";
    long number = fgets(text, sizeof text, file) == NULL ? 0 : strtol(text, NULL, 10);
    (void)fclose(file);
    return number;
}

static void sum(commjob_comm world, int64_t *values, long count, long step) {
    const long ranks = variable("WORLD_SIZE");
    for (long i = FIRST_VALUE; i < count; i++) {
        values[i] = (rank + 1) * (step + i);
    }
    check(commjob_allreduce(world, values, values, count, COMMJOB_INT64, COMMJOB_SUM, NULL));
    for (long i = FIRST_VALUE; i < count; i++) {
        if (values[i] != ranks * (ranks + 1) / 2 * (step + i)) {
            dprintf(STDERR_FILENO, "WRONG RESULT at element %ld of step %ld\n", i, step);
            exit(EXIT_FAILURE);
        }
    }
}

int main(int argc, char **argv) {
    if (argc != 2 || chdir(argv[1]) != 0) {
        dprintf(STDERR_FILENO, "usage: rank TRIGGERS\n");
        return EXIT_FAILURE;
    }
    rank = variable("RANK");
    attempt = variable("COMMJOB_ATTEMPT");
    char exit_trigger[NAME_MAX];
    (void)snprintf(exit_trigger, sizeof exit_trigger, "exit-%ld-%ld", attempt, rank);
    commjob_session session;
    commjob_comm world;
    check(commjob_open(&session));
    check(commjob_world(session, &world));
    check(commjob_comm_set_timeout(world, TIMEOUT_MS));

    static int64_t values[MAX_VALUES];
    int64_t passed = 0;
    for (long step = 0; values[STOP] == 0; step++) {
        const long exit_code = read_trigger(exit_trigger);
        if (exit_code >= 0) {
            return (int)exit_code;
        }
        values[STOP] = read_trigger("stop") >= 0;
        values[PROBE] = rank == 0 ? read_trigger("probe") : 0;
        sum(world, values, step % 8 == 1 ? MAX_VALUES : 16, step);
        if (step == 0) {
            dprintf(STDOUT_FILENO, "rank %ld of attempt %ld is ready at %lld as process %d\n", rank, attempt,
                    epoch_ms(), getpid());
        }
        if (values[PROBE] > passed) {
            passed = values[PROBE];
            // The others may have entered the sum before the probe was written, but not this.
            check(commjob_barrier(world, NULL));
            dprintf(STDOUT_FILENO, "attempt %ld passed probe %lld\n", attempt, (long long)passed);
        }
        poll(NULL, 0, PAUSE_MS);
    }
    check(commjob_close(session));
    return EXIT_SUCCESS;
}
