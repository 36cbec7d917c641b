// Runs a call between MPI's initialization and its finalization, and records what it waits for.
#pragma once

#include "functions.h"

int calls_run(const struct invocation *call);
