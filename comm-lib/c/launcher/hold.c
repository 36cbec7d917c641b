#include "hold.h"

#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "support.h"

int hold_run(const char *directory) {
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTERM);
    sigprocmask(SIG_BLOCK, &stop, NULL);
    char *finished = format("%s/finished", directory);
    const struct timespec pause = {.tv_sec = 1};
    while (access(finished, F_OK) != 0 && sigtimedwait(&stop, NULL, &pause) != SIGTERM) {
    }
    free(finished);
    return EXIT_SUCCESS;
}
