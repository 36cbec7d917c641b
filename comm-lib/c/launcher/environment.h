// The variables that the launcher adds to the pod's.
#pragma once

#include "options.h"

// Changes this process's environment, so it is called between fork and exec.
void environment_prepare(const struct options *options, const struct run_command *run, int local_rank);
