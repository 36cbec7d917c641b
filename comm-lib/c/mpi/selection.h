// Chooses between the sidecar and the image's MPI. It uses only what is the same at all ranks of a call, and no timing,
// so that a reduction gives the same bits in every run.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// How a communicator's ranks are spread over pods.
enum placement { ONE_POD, SHARED_PODS, ONE_RANK_PER_POD, PLACEMENT_UNKNOWN };

// The bytes are those of the largest buffer of any rank, or 0 if not every rank knows them. For an unknown placement,
// it returns whether there is any that the sidecar would serve.
bool selection_prefers_sidecar(int kind, int64_t bytes, enum placement placement);
