#include "launcher.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "attempt.h"
#include "local.h"
#include "output.h"
#include "sidecar.h"
#include "support.h"

enum {
    RECONNECT_MS = 20,
    SIDECAR_LOST_DELAY_MS = 1000, // ranks get this long to report the loss of their sidecar before SIGTERM
    PARENT_DIED_GRACE_MS = 1000,
    FLUSH_TIMEOUT_MS = 30000,
    SIGNAL_EXIT_BASE = 128,
    PARENT_DIED = SIGPWR,
};

enum { SIGNALS_SLOT, SIDECAR_SLOT, SINK_SLOT, FIRST_STREAM_SLOT };
enum { SLOTS = FIRST_STREAM_SLOT + (2 * MAX_RANKS) };

struct launcher {
    int signals;
    int terminated_by; // a signal's number, or 0
    bool finishing;
    const struct options *given;
    struct options options; // as they are for the processes that run now
    struct sidecar sidecar;
    struct attempt attempt;
};

static int catch_signals(void) {
    sigset_t set;
    sigfillset(&set);
    sigprocmask(SIG_BLOCK, &set, NULL);
    int signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    if (signals < 0 || signal(SIGCHLD, SIG_DFL) == SIG_ERR) {
        fail("cannot catch signals");
    }
    return signals;
}

static void terminate(struct launcher *launcher, int signal_number, int grace_ms) {
    if (launcher->terminated_by == 0) {
        launcher->terminated_by = signal_number;
        sidecar_send(&launcher->sidecar, "terminating", NULL); // before any exit, so that no rank is blamed
    }
    attempt_terminate(&launcher->attempt, signal_number, grace_ms);
}

static void handle_signals(struct launcher *launcher) {
    struct signalfd_siginfo info;
    while (read(launcher->signals, &info, sizeof info) == (ssize_t)sizeof info) {
        int number = (int)info.ssi_signo;
        if (number == SIGTERM || number == SIGINT) {
            terminate(launcher, number, launcher->attempt.grace_ms);
        } else if (number == PARENT_DIED && launcher->attempt.options->local) {
            terminate(launcher, SIGTERM, PARENT_DIED_GRACE_MS);
        } else if (number != SIGCHLD && number != SIGPIPE) {
            attempt_signal(&launcher->attempt, number);
        }
    }
}

// The rest of the line is MASTER_ADDRESS GRACE_MS [FIRST_RANK POD_INDEX].
static void start(struct launcher *launcher, int attempt, bool checking, char *rest) {
    struct run_command run = {.attempt = attempt, .master_address = strsep(&rest, " ")};
    if (!parse_count(strsep(&rest, " "), &run.grace_ms) || launcher->attempt.active || launcher->terminated_by != 0) {
        return;
    }
    struct options *options = &launcher->options;
    *options = *launcher->given;
    int pod_index = 0;
    if (parse_count(strsep(&rest, " "), &options->first_rank) && parse_count(rest, &pod_index)) {
        options->first_pod = pod_index == 0;
    }
    if (checking) {
        options->checking = true;
        options->per_pod = true;
        options->once = false;
        options->command = options->check;
    }
    attempt_start(&launcher->attempt, &run);
}

static void handle_command(struct launcher *launcher, char *line) {
    const char *verb = strsep(&line, " ");
    if (strcmp(verb, "warn") == 0 && line != NULL) {
        char *text = format("commjob: %s\n", line);
        output_add(launcher, STDERR_FILENO, text, strlen(text), LINE_ENDED);
        free(text);
        return;
    }
    int number = 0;
    bool numbered = parse_count(strsep(&line, " "), &number);
    bool checking = strcmp(verb, "check") == 0;
    if ((checking || strcmp(verb, "run") == 0) && numbered) {
        start(launcher, number, checking, line);
    } else if (strcmp(verb, "stop") == 0 && numbered) {
        attempt_stop_after(&launcher->attempt, number);
    } else if (strcmp(verb, "ping") == 0) {
        sidecar_send(&launcher->sidecar, "pong", NULL);
    } else if (strcmp(verb, "finish") == 0) {
        launcher->finishing = true;
        attempt_stop_after(&launcher->attempt, 0);
    }
}

static void handle_sidecar(struct launcher *launcher) {
    if (!sidecar_read(&launcher->sidecar)) {
        attempt_stop_after(&launcher->attempt, SIDECAR_LOST_DELAY_MS);
    }
    char line[SIDECAR_LINE_BYTES];
    while (sidecar_next_line(&launcher->sidecar, line)) {
        handle_command(launcher, line);
    }
}

static struct stream *stream_at(struct attempt *attempt, int index) {
    struct rank *rank = &attempt->ranks[index / 2];
    return index % 2 == 0 ? &rank->out : &rank->err;
}

static void wait_and_handle(struct launcher *launcher, int timeout_ms) {
    struct pollfd slots[SLOTS] = {
        [SIGNALS_SLOT] = {.fd = launcher->signals, .events = POLLIN},
        [SIDECAR_SLOT] = {.fd = launcher->sidecar.socket, .events = POLLIN},
    };
    int streams = 2 * launcher->attempt.count;
    for (int i = 0; i < streams; i++) {
        timeout_ms = sooner(timeout_ms, stream_advance(stream_at(&launcher->attempt, i)));
    }
    timeout_ms = sooner(timeout_ms, output_advance());
    slots[SINK_SLOT] = (struct pollfd){.fd = output_next_sink(), .events = POLLOUT};
    for (int i = 0; i < streams; i++) {
        const struct stream *stream = stream_at(&launcher->attempt, i);
        slots[FIRST_STREAM_SLOT + i] =
            (struct pollfd){.fd = output_accepts(stream, stream->sink) ? stream->source : -1, .events = POLLIN};
    }
    if (poll(slots, (nfds_t)FIRST_STREAM_SLOT + (nfds_t)streams, timeout_ms) <= 0) {
        return;
    }
    for (int i = 0; i < streams; i++) {
        if (slots[FIRST_STREAM_SLOT + i].revents != 0) {
            stream_read(stream_at(&launcher->attempt, i));
        }
    }
    if (slots[SINK_SLOT].revents != 0) {
        output_write();
    }
    if (slots[SIGNALS_SLOT].revents != 0) {
        handle_signals(launcher);
    }
    if (slots[SIDECAR_SLOT].revents != 0) {
        handle_sidecar(launcher);
    }
}

static void flush_output(void) {
    while (output_next_sink() >= 0) {
        struct pollfd sink = {.fd = output_next_sink(), .events = POLLOUT};
        if (poll(&sink, 1, FLUSH_TIMEOUT_MS) <= 0) {
            return;
        }
        output_write();
    }
}

static void write_termination_message(const char *path, const char *message) {
    int file = path == NULL || message == NULL ? -1 : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (file >= 0) {
        dprintf(file, "%s\n", message);
        close(file);
    }
}

int launcher_run(const struct options *options) {
    static struct launcher launcher;
    launcher.signals = catch_signals();
    launcher.sidecar.socket = -1;
    launcher.given = options;
    launcher.options = *options;
    launcher.attempt.options = &launcher.options;
    launcher.attempt.sidecar = &launcher.sidecar;
    if (options->local) {
        local_detach(PARENT_DIED);
    }
    prctl(PR_SET_CHILD_SUBREAPER, 1); // adopts the ranks' orphans, so that they can be terminated too

    for (;;) {
        int timeout_ms = attempt_advance(&launcher.attempt);
        if (!launcher.attempt.active) {
            if (launcher.finishing || launcher.terminated_by != 0) {
                break;
            }
            // Connects only while no rank runs, so that a restarted sidecar never sees ranks of an earlier attempt.
            if (launcher.sidecar.socket < 0) {
                sidecar_connect(&launcher.sidecar, options->directory);
            }
            timeout_ms = launcher.sidecar.socket < 0 ? RECONNECT_MS : -1;
        }
        wait_and_handle(&launcher, timeout_ms);
    }
    close(launcher.sidecar.socket); // a slow reader must not make it look frozen
    flush_output();
    write_termination_message(options->termination_log, launcher.attempt.failure);
    if (launcher.attempt.exit_code == 0 && launcher.terminated_by != 0) {
        return SIGNAL_EXIT_BASE + launcher.terminated_by;
    }
    return launcher.attempt.exit_code;
}
