#include "local.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "support.h"

enum { MAX_SWEEP_TRIES = 50, SWEEP_PAUSE_MS = 100 };

void local_detach(int death_signal) {
    // Not setsid: Linux may schedule each session as a group, and a rank's yield would then not reach its sidecar.
    setpgid(0, 0);
    int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
    if (terminal >= 0) {
        ioctl(terminal, TIOCNOTTY);
        close(terminal);
    }
    prctl(PR_SET_PDEATHSIG, death_signal);
    // The parent may have died before the request above.
    int parent = 0;
    if (parse_count(getenv("COMMJOB_RUN_PID"), &parent) && getppid() != parent) {
        _exit(EXIT_FAILURE);
    }
}

int local_sweep(const char *directory) {
    setsid();
    char ignored = 0;
    while (read(STDIN_FILENO, &ignored, 1) > 0) {
    }
    // A sidecar that is just being killed may still add a file.
    for (int tries = 0; tries < MAX_SWEEP_TRIES; tries++) {
        remove_tree(directory);
        if (access(directory, F_OK) != 0) {
            return EXIT_SUCCESS;
        }
        poll(NULL, 0, SWEEP_PAUSE_MS);
    }
    return EXIT_FAILURE;
}
