// The variables that the launcher adds to the pod's.
#pragma once

#include "options.h"

// Changes this process's environment, so it is called between fork and exec.
void environment_prepare(const struct options *options, int attempt, const char *master_address, int local_rank);
