#include "agent.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "link.h"
#include "request.h"
#include "support.h"
#include "wrappers.h"

enum { AGENT_FAILED = 255, MAX_HOST_BYTES = 253 };
enum { LINK_SLOT, SIGNALS_SLOT, INPUT_SLOT, SINK_SLOT, SLOTS };

static const int FORWARDED[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

struct agent {
    struct link link;
    int signals;
    bool wants_input; // the last input has been taken
    size_t written;   // of the first frame
};

static _Noreturn void give_up(const char *reason) {
    dprintf(STDERR_FILENO, "commjob-rsh: %s\n", reason);
    exit(AGENT_FAILED);
}

// Under the name ssh, whatever is not for one of the job's pods goes to the image's own ssh.
static _Noreturn void decline(char **argv, const char *reason) {
    if (strcmp(program_invocation_short_name, "ssh") == 0) {
        exec_wrapped(argv);
    }
    give_up(reason);
}

static void connect_to_pod(struct link *link, const struct request *request, char **argv) {
    if (request->host == NULL) {
        decline(argv, "usage: commjob-rsh HOST COMMAND...");
    }
    if (strlen(request->host) > MAX_HOST_BYTES || strchr(request->host, '\n') != NULL) {
        decline(argv, "the host's name is not valid");
    }
    char answer[MAX_LINK_LINE_BYTES];
    char *line = format("start %s", request->host);
    if (!link_open(link, line, answer)) {
        decline(argv, errno == ENOENT ? "commands can be started only in a job with launch Once, while its command runs"
                                      : format("the sidecar does not answer: %s", strerror(errno)));
    }
    free(line);
    char *text = answer;
    const char *verb = strsep(&text, " ");
    if (strcmp(verb, "unknown") == 0) {
        decline(argv, text);
    } else if (strcmp(verb, "ok") != 0) {
        give_up(text);
    }
}

static void check(const struct request *request) {
    if (request->unsupported != 0) {
        give_up(format("ssh's option -%c does not work between a job's pods", request->unsupported));
    }
    if (strlen(request->command) > MAX_COMMAND_BYTES) {
        give_up("the command is longer than 128 KiB");
    }
}

// A signal that the caller has set to be ignored, as nohup does, stays so.
static int catch_signals(void) {
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < sizeof FORWARDED / sizeof *FORWARDED; i++) {
        struct sigaction action;
        if (sigaction(FORWARDED[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) {
            sigaddset(&set, FORWARDED[i]);
        }
    }
    sigprocmask(SIG_BLOCK, &set, NULL);
    int signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    if (signals < 0) {
        give_up(format("cannot catch signals: %s", strerror(errno)));
    }
    return signals;
}

static void forward_signal(struct agent *agent) {
    struct signalfd_siginfo info;
    if (read(agent->signals, &info, sizeof info) == (ssize_t)sizeof info) {
        link_queue(&agent->link, FRAME_SIGNAL, &(uint8_t){(uint8_t)info.ssi_signo}, 1);
    }
}

static void forward_input(struct agent *agent) {
    char bytes[MAX_DATA_BYTES];
    ssize_t length = read(STDIN_FILENO, bytes, sizeof bytes);
    if (length >= 0 || errno != EAGAIN) {
        link_queue(&agent->link, FRAME_INPUT, bytes, length < 0 ? 0 : (size_t)length);
        agent->wants_input = false;
    }
}

// At most PIPE_BUF bytes, which a writable pipe takes without blocking. So a slow reader holds up no signal.
static void write_output(struct agent *agent, int sink, const struct frame *frame) {
    size_t left = frame->length - agent->written;
    ssize_t written = write(sink, frame->bytes + agent->written, left < PIPE_BUF ? left : PIPE_BUF);
    if (written < 0 && errno != EAGAIN) {
        give_up(format("cannot write the command's output: %s", strerror(errno)));
    }
    agent->written += written < 0 ? 0 : (size_t)written;
    if (agent->written == frame->length) {
        agent->written = 0;
        link_drop(&agent->link, frame);
    }
}

// The frame is the output that waits to be written, or NULL.
static void wait_and_handle(struct agent *agent, const struct frame *output) {
    short events = link_events(&agent->link, output == NULL);
    int sink = output != NULL && output->type == FRAME_ERROR ? STDERR_FILENO : STDOUT_FILENO;
    struct pollfd slots[SLOTS] = {
        [LINK_SLOT] = {.fd = events == 0 ? -1 : agent->link.socket, .events = events},
        [SIGNALS_SLOT] = {.fd = agent->link.unsent_bytes == 0 ? agent->signals : -1, .events = POLLIN},
        [INPUT_SLOT] = {.fd = agent->wants_input ? STDIN_FILENO : -1, .events = POLLIN},
        [SINK_SLOT] = {.fd = output == NULL ? -1 : sink, .events = POLLOUT},
    };
    if (poll(slots, SLOTS, -1) <= 0) {
        return;
    }
    link_transfer(&agent->link, slots[LINK_SLOT].revents);
    if (slots[SIGNALS_SLOT].revents != 0) {
        forward_signal(agent);
    }
    if (slots[INPUT_SLOT].revents != 0) {
        forward_input(agent);
    }
    if (output != NULL && slots[SINK_SLOT].revents != 0) {
        write_output(agent, sink, output);
    }
}

int agent_run(char **argv) {
    static struct agent agent;
    struct request request = request_parse(argv);
    connect_to_pod(&agent.link, &request, argv);
    check(&request);
    // As with ssh, no command means a shell that reads the input.
    const char *command = *request.command == '\0' ? "exec sh" : request.command;
    link_queue(&agent.link, FRAME_COMMAND, command, strlen(command));
    free(request.command);
    if (request.no_input) {
        link_queue(&agent.link, FRAME_INPUT, "", 0);
    }
    agent.wants_input = !request.no_input;
    agent.signals = catch_signals();

    for (;;) {
        struct frame frame;
        if (!link_peek(&agent.link, &frame)) {
            if (agent.link.socket < 0) {
                give_up(format("the connection to %s ended before its command did", request.host));
            }
            wait_and_handle(&agent, NULL);
        } else if (frame.type == FRAME_EXIT) {
            return (uint8_t)frame.bytes[0];
        } else if (frame.type == FRAME_TAKEN) {
            agent.wants_input = true;
            link_drop(&agent.link, &frame);
        } else {
            wait_and_handle(&agent, &frame);
        }
    }
}
