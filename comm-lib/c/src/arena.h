// The leases of arena space that this process has mapped.
#pragma once

#include "session.h"

// Takes memory as it lies: in this rank's arena, or else to be streamed.
int arena_bind(const struct session *session, const void *memory, int64_t bytes, struct operand *operand);

void arena_unmap_all(struct session *session);
