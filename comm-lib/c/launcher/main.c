// commjob-launch wraps an app's command. It starts the pod's ranks when the sidecar says so, once for each attempt.
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "defaults.h"
#include "hold.h"
#include "launcher.h"
#include "local.h"
#include "options.h"
#include "support.h"

int main(int argc, char **argv) {
    open_standard_streams();
    if (argc == 3 && strcmp(argv[1], "--sweep") == 0) {
        return local_sweep(argv[2]);
    }
    if (argc == 3 && strcmp(argv[1], "--hold") == 0) {
        return hold_run(argv[2]);
    }
    if (argc > 2 && strcmp(argv[1], "--child") == 0) {
        local_detach(SIGKILL);
        unblock_signals();
        execv(argv[2], argv + 2);
        fail(argv[2]);
    }
    defaults_apply(argv);
    struct options options = options_parse(argc, argv);
    return launcher_run(&options);
}
