// Loads CommJob's MPI library in front of the image's MPI, in the jobs that have a use for it.
#pragma once

#include "options.h"

// Changes this process's environment.
void preload_prepare(const struct options *options);
