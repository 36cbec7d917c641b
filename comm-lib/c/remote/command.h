// The far end of one remote command: a shell in a process group of its own, and its three pipes.
#pragma once

#include "link.h"

// Returns once the shell has exited, its output has ended, and the agent has been told. If the link is lost before
// that, the group gets SIGTERM, and SIGKILL after the grace period. All signals must be blocked.
void command_serve(struct link *link, int grace_ms);
