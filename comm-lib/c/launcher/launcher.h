// The launcher's event loop.
#pragma once

#include "options.h"

// Handles the sidecar's commands and signals until the pod is finished or terminated. Returns the exit code.
int launcher_run(const struct options *options);
