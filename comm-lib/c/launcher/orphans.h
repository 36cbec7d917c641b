// The processes that the launcher has adopted because their parents have exited.
#pragma once

#include <sys/types.h>

#include "rank.h"

// Sends SIGTERM, once, to each orphan whose rank has exited. Their own children follow when they are adopted in turn.
void orphans_terminate(const struct rank *ranks, int count);

void orphans_kill(void);

// Call it for every child that is reaped, since its id may be reused.
void orphans_forget(pid_t pid);
