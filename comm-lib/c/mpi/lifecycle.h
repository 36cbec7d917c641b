// Starts the library's work when MPI is initialized, in either of its two ways, and ends it at the last finalization.
#pragma once

#include <stdatomic.h>

#include "functions.h"

// While it is false, every other call is only passed on.
extern atomic_bool lifecycle_active;

int lifecycle_initialize(const struct invocation *call);
int lifecycle_finalize(const struct invocation *call);
