// Points a rank's MPI library at the sidecar, which is its process manager.
#pragma once

#include "options.h"

// Before an attempt's ranks start, and after its last process has gone.
void pmi_begin(const struct options *options);
void pmi_end(const struct options *options);

// In the rank's process, before it runs the command.
void pmi_set_variables(const struct options *options, int local_rank);
