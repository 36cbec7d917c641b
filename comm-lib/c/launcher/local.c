#include "local.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "support.h"

enum { MAX_SWEEP_TRIES = 50, SWEEP_PAUSE_MS = 100, MAX_OPEN_DIRECTORIES = 16 };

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

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status;
    (void)type;
    (void)place;
    return remove(path) == 0 || errno == ENOENT ? 0 : -1;
}

int local_sweep(const char *directory) {
    setsid();
    char ignored = 0;
    while (read(STDIN_FILENO, &ignored, 1) > 0) {
    }
    // A sidecar that is just being killed may still add a file.
    for (int tries = 0; tries < MAX_SWEEP_TRIES; tries++) {
        nftw(directory, remove_entry, MAX_OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
        if (access(directory, F_OK) != 0) {
            return EXIT_SUCCESS;
        }
        poll(NULL, 0, SWEEP_PAUSE_MS);
    }
    return EXIT_FAILURE;
}
