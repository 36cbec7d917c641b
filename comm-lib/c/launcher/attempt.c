#include "attempt.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "once.h"
#include "orphans.h"
#include "pmi.h"
#include "support.h"

enum {
    STOPPING_TICK_MS = 20,
    ORPHAN_GRACE_MS = 2000, // for children that outlive ranks which ended by themselves
    SIGNAL_EXIT_BASE = 128,
    NOT_FOUND_EXIT = 127,
    NOT_EXECUTABLE_EXIT = 126,
};

static void report_unstartable(struct attempt *attempt, int error) {
    bool is_server = once_is_server(attempt->options, attempt->count);
    const char *program = is_server ? "commjob-rsh" : attempt->options->command[0];
    bool searched = error == ENOENT && strchr(program, '/') == NULL;
    attempt->exit_code = error == ENOENT ? NOT_FOUND_EXIT : NOT_EXECUTABLE_EXIT;
    attempt->failure = format("cannot run \"%.200s\": %s", program,
                              searched ? "there is no such command on the PATH" : strerror(error));
    sidecar_send(attempt->sidecar, "unstartable", attempt->failure);
}

void attempt_start(struct attempt *attempt, const struct run_command *run) {
    free(attempt->failure);
    attempt->failure = NULL;
    attempt->exit_code = 0;
    attempt->term_at_ms = 0;
    attempt->kill_at_ms = 0;
    attempt->grace_ms = run->grace_ms;
    if (attempt->has_run && !attempt->options->local && !attempt->options->checking) {
        char *line = format("commjob: attempt %d starts here\n", run->attempt);
        output_add(attempt, STDERR_FILENO, line, strlen(line), LINE_ENDED);
        free(line);
    }
    attempt->active = true;
    if (!attempt->options->checking) {
        attempt->has_run = true;
        pmi_begin(attempt->options);
    }
    int wanted = attempt->options->per_pod ? 1 : attempt->options->ranks;
    if (attempt->options->once) {
        wanted = once_process_count(attempt->options);
    }
    for (attempt->count = 0; attempt->count < wanted; attempt->count++) {
        int index = attempt->count;
        int error = rank_start(&attempt->ranks[index], attempt->options, run, index);
        sidecar_send(attempt->sidecar, "pong", NULL); // starting many ranks may take longer than the sidecar waits
        if (error != 0) {
            report_unstartable(attempt, error);
            attempt_stop_after(attempt, 0);
            return;
        }
    }
}

void attempt_stop_after(struct attempt *attempt, int delay_ms) {
    int64_t at_ms = now_ms() + delay_ms;
    if (attempt->term_at_ms == 0 || at_ms < attempt->term_at_ms) {
        attempt->term_at_ms = at_ms;
    }
}

void attempt_signal(struct attempt *attempt, int signal_number) {
    for (int i = 0; i < attempt->count; i++) {
        rank_signal(&attempt->ranks[i], signal_number);
    }
}

static void signal_groups(struct attempt *attempt, int signal_number) {
    for (int i = 0; i < attempt->count; i++) {
        rank_signal_group(&attempt->ranks[i], signal_number);
    }
}

void attempt_terminate(struct attempt *attempt, int signal_number, int grace_ms) {
    int64_t at_ms = now_ms() + grace_ms;
    if (attempt->kill_at_ms == 0) {
        attempt_signal(attempt, signal_number);
        signal_groups(attempt, SIGCONT); // a stopped process cannot act on the signal
    }
    if (attempt->kill_at_ms == 0 || at_ms < attempt->kill_at_ms) {
        attempt->kill_at_ms = at_ms;
    }
}

// Returns whether any child is left.
static bool reap(struct attempt *attempt) {
    for (;;) {
        int status = 0;
        pid_t pid = waitpid(-1, &status, WNOHANG);
        if (pid <= 0) {
            return pid == 0;
        }
        orphans_forget(pid);
        for (int i = 0; i < attempt->count; i++) {
            if (attempt->ranks[i].pid == pid && !attempt->ranks[i].exited) {
                attempt->ranks[i].exited = true;
                attempt->ranks[i].status = status;
            }
        }
    }
}

static void report_exit(struct attempt *attempt, int index) {
    struct rank *rank = &attempt->ranks[index];
    rank->reported = true;
    stream_drain(&rank->out);
    stream_drain(&rank->err);
    bool killed = WIFSIGNALED(rank->status);
    int number = killed ? WTERMSIG(rank->status) : WEXITSTATUS(rank->status);
    if (number == 0 && index > 0 && once_is_server(attempt->options, index)) {
        return; // the command's exit stands for this pod
    }
    const char *tail = number == 0 ? "" : stream_tail(&rank->err);
    char *words = format("exited %d %s %d", attempt->options->per_pod ? -1 : index, killed ? "signal" : "code", number);
    sidecar_send(attempt->sidecar, words, tail);
    free(words);
    if (number != 0 && attempt->failure == NULL) {
        attempt->exit_code = killed ? SIGNAL_EXIT_BASE + number : number;
        char *who = attempt->options->once || attempt->options->checking
                        ? format("the command")
                        : format("rank %d", attempt->options->first_rank + index);
        attempt->failure =
            format("%s %s %d\n%s", who, killed ? "was killed by signal" : "exited with code", number, tail);
        free(who);
    }
}

// Returns whether every exit is reported.
static bool report_exits(struct attempt *attempt) {
    bool all = true;
    for (int i = 0; i < attempt->count; i++) {
        struct rank *rank = &attempt->ranks[i];
        // SIGTERM ends a wrapping shell at once, while its child may still be checkpointing with collectives.
        bool gone = rank_is_gone(rank);
        if (!rank->reported && rank->exited && (gone || attempt->kill_at_ms == 0)) {
            report_exit(attempt, i);
        }
        all = all && rank->reported;
    }
    return all;
}

static void finish(struct attempt *attempt) {
    for (int i = 0; i < attempt->count; i++) {
        stream_drain(&attempt->ranks[i].out);
        stream_drain(&attempt->ranks[i].err);
        stream_close(&attempt->ranks[i].out);
        stream_close(&attempt->ranks[i].err);
    }
    attempt->count = 0;
    attempt->active = false;
    pmi_end(attempt->options);
    sidecar_send(attempt->sidecar, "idle", NULL);
}

int attempt_advance(struct attempt *attempt) {
    bool children = reap(attempt);
    if (!attempt->active) {
        return -1;
    }
    bool all_reported = report_exits(attempt);
    if (all_reported && !children) {
        finish(attempt);
        return -1;
    }
    int64_t now = now_ms();
    if (attempt->kill_at_ms != 0) {
        if (now >= attempt->kill_at_ms) {
            signal_groups(attempt, SIGKILL);
            orphans_kill();
        } else {
            orphans_terminate(attempt->ranks, attempt->count);
        }
    } else if (all_reported) {
        attempt_terminate(attempt, SIGTERM, ORPHAN_GRACE_MS);
    } else if (attempt->term_at_ms == 0) {
        return -1;
    } else if (now >= attempt->term_at_ms) {
        attempt_terminate(attempt, SIGTERM, attempt->grace_ms);
    }
    return STOPPING_TICK_MS;
}
