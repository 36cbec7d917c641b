#ifndef COMMJOB_LAUNCHER_LAUNCHER_H
#define COMMJOB_LAUNCHER_LAUNCHER_H

#include "options.h"

// Obeys the sidecar and signals until the pod is finished or terminated. Returns the exit code.
int launcher_run(const struct options *options);

#endif
