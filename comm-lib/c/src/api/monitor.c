// The part of a Python rank's monitor that needs no GIL. It is private to the Python package, as binding.c is.
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "channel.h"

enum { GIL_TIMEOUT_MS = 400 };

static struct {
    int sidecar;
    int python;
    int dump_signal;
} monitor;

static void say(const char *line) {
    (void)send(monitor.sidecar, line, strlen(line), MSG_NOSIGNAL);
}

// Python's thread acknowledges a request as soon as it has the GIL, and then answers it.
static bool python_takes(char request) {
    char late[16];
    while (recv(monitor.python, late, sizeof late, MSG_DONTWAIT) > 0) {
    }
    (void)send(monitor.python, &request, 1, MSG_DONTWAIT | MSG_NOSIGNAL);
    return poll(&(struct pollfd){.fd = monitor.python, .events = POLLIN}, 1, GIL_TIMEOUT_MS) != 0;
}

// faulthandler writes the stacks from the signal's handler. Only this thread gets the signal, so no call is
// interrupted.
static void dump_without_gil(void) {
    struct sigaction action;
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, monitor.dump_signal);
    if (sigaction(monitor.dump_signal, NULL, &action) == 0 && action.sa_handler != SIG_DFL) {
        pthread_kill(pthread_self(), monitor.dump_signal);
        pthread_sigmask(SIG_UNBLOCK, &only, NULL);
        pthread_sigmask(SIG_BLOCK, &only, NULL);
    }
}

static void *listen_for_requests(void *unused) {
    char request = 0;
    while (recv(monitor.sidecar, &request, 1, 0) > 0) {
        if (!python_takes(request)) {
            if (request == MONITOR_PROTOCOL_ASK_STACK) {
                dump_without_gil();
            }
            say("busy\nend\n");
        }
    }
    return unused;
}

#pragma GCC visibility push(default)

// Starts the thread, once in a process. Both descriptors are stream sockets. Returns an errno.
// NOLINTNEXTLINE(misc-use-internal-linkage)
int commjob_binding_monitor(int sidecar, int python, int dump_signal) {
    monitor.sidecar = sidecar;
    monitor.python = python;
    monitor.dump_signal = dump_signal;
    sigset_t all;
    sigset_t before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int error = pthread_create(&thread, NULL, listen_for_requests, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error != 0 ? error : pthread_detach(thread);
}

#pragma GCC visibility pop
