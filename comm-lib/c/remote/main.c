// commjob-rsh starts a command in another pod of a job with launch Once, as rsh or ssh would on another host.
//
//   mpirun ─▶ agent ─▶ its sidecar ─▶ coordinator ─▶ the other sidecar ─▶ server ─▶ sh -c COMMAND
//
// The agent and the server are both this program. Links to it stand in for ssh, horovodrun and deepspeed.
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "agent.h"
#include "server.h"
#include "support.h"
#include "wrappers.h"

int main(int argc, char **argv) {
    int grace_ms = 0;
    if (strcmp(program_invocation_short_name, "horovodrun") == 0) {
        wrap_horovodrun(argv);
    }
    if (strcmp(program_invocation_short_name, "deepspeed") == 0) {
        wrap_deepspeed(argv);
    }
    open_standard_streams();
    if (argc == 3 && strcmp(argv[1], "--serve") == 0 && parse_count(argv[2], &grace_ms)) {
        return server_run(grace_ms);
    }
    return agent_run(argv);
}
