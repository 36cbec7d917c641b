#include "server.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "command.h"
#include "link.h"
#include "support.h"

int server_run(int grace_ms) {
    static struct link link;
    // The job's signals are for its command, which may need the remote commands while it saves or cleans up.
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    if (signal(SIGCHLD, SIG_IGN) == SIG_ERR) {
        fail("cannot ignore SIGCHLD");
    }
    char answer[MAX_LINK_LINE_BYTES];
    while (link_open(&link, "serve", answer)) {
        pid_t child = fork();
        if (child < 0) {
            fail("cannot start a process");
        }
        if (child == 0) {
            command_serve(&link, grace_ms);
            _exit(EXIT_SUCCESS);
        }
        close(link.socket);
    }
    bool ended_by_sidecar = errno == ECONNRESET || errno == ENOENT || errno == ECONNREFUSED || errno == EPIPE;
    if (!ended_by_sidecar) {
        fail("cannot connect to the sidecar");
    }
    return EXIT_SUCCESS;
}
